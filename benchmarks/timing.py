"""Clocks, and the inputs that the suites share."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
from src.fit_segmenter.clips import SENTENCES, pvqd_sessions
from threadpoolctl import threadpool_limits

from voxpath.audio.read import read
from voxpath.audio.sound import resample
from voxpath.corpora.pvqd import Pvqd
from voxpath.corpora.svd import Svd
from voxpath.corpora.voiced import Voiced

ROOT = Path(__file__).resolve().parents[1]
VOXPATH = (sys.executable, "-m", "voxpath")
_RATE = 44_100


def recordings(corpus, utterance="a_n"):
    visits = {"svd": Svd, "voiced": Voiced}[corpus]().list_visits([utterance]).visits
    return [visit.recordings[utterance] for visit in visits if visit.recordings]


def marked_sessions(every):
    """By PVQD session: its marked /a/, its joined sentences and their rate."""
    sessions = pvqd_sessions(Path(os.environ["VOXPATH_DATA"]))
    whole = [(path, marks) for _, path, marks in sessions if {"a", *SENTENCES} <= set(marks)]
    cuts = {}
    for path, marks in whole[::every]:
        samples, rate = soundfile.read(path)
        ends = (np.rint(rate * np.array(marks[name])).astype(int) for name in ("a", *SENTENCES))
        vowel, *spoken = (samples[first:last] for first, last in ends)
        cuts[path] = vowel, np.concatenate(spoken), rate
    return cuts


def long_session(seconds):
    """A file of that length in the working folder: PVQD sessions, end to end."""
    sounds = [read(path) for path in sorted(Pvqd().folder.glob("*.flac"))[::8]]
    samples = np.concatenate([resample(each.samples, each.rate, _RATE) for each in sounds])
    soundfile.write(
        path := Path(f"{seconds}s.flac"), 0.9 * np.resize(samples, seconds * _RATE), _RATE
    )
    return path


@contextmanager
def one_core():
    """Praat starts threads of its own, which only the operating system can hold back."""
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else None
    with threadpool_limits(1):
        if cores:
            os.sched_setaffinity(0, [min(cores)])
        yield
        if cores:
            os.sched_setaffinity(0, cores)


def seconds_each(functions, inputs, repeats=3):
    """For each function, the mean over inputs of its best time. They take turns, after a warm-up."""
    times = np.zeros((repeats, len(functions), len(inputs)))
    for function in functions:
        function(inputs[0])
    for repeat, f, i in np.ndindex(times.shape):
        start = time.perf_counter()
        functions[f](inputs[i])
        times[repeat, f, i] = time.perf_counter() - start
    return times.min(axis=0).mean(axis=1).tolist()


def whole_process(*arguments, cwd=None, memory=False, **env):
    """Wall seconds; with `memory`, also the peak resident bytes of the process and its workers."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, arguments)),
            cwd=cwd,
            env=os.environ | env,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        while memory and process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak,
                    sum(p.memory_info().rss for p in (process, *process.children(recursive=True))),
                )
            time.sleep(0.1)
        if process.wait():
            log.seek(0)
            raise RuntimeError(f"{arguments[:5]} failed:\n{log.read()[-3000:]}")
        return (time.perf_counter() - start, peak) if memory else time.perf_counter() - start


def show(seconds):
    return (
        f"{seconds * 1000:.1f} ms" if seconds < 0.5 else f"{seconds:.{2 if seconds < 3 else 1}f} s"
    )
