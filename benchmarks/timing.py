"""Clocks, and the inputs that the suites share."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from voxpath.corpora.svd import Svd
from voxpath.corpora.voiced import Voiced

ROOT = Path(__file__).resolve().parents[1]
VOXPATH = (sys.executable, "-m", "voxpath")


def recordings(corpus, utterance="a_n"):
    visits = {"svd": Svd, "voiced": Voiced}[corpus]().list_visits([utterance]).visits
    return [visit.recordings[utterance] for visit in visits if visit.recordings]


def seconds_each(functions, inputs, repeats=3):
    """For each function the best mean time per input. They take turns, after one warm-up call."""
    best = []
    for function in functions:
        function(inputs[0])
    for _ in range(repeats):
        times = []
        for function in functions:
            start = time.perf_counter()
            for each in inputs:
                function(each)
            times.append((time.perf_counter() - start) / len(inputs))
        best = list(map(min, best or times, times))
    return best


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
    return f"{seconds * 1000:.1f} ms" if seconds < 0.5 else f"{seconds:.1f} s"
