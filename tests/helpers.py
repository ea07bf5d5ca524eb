import csv
import io
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
import requests
import soundfile

import voxpath
from voxpath.audio.sound import resample
from voxpath.audio.synthesis import synthesise_vowel

ROOT = Path(__file__).resolve().parents[1]
# `avqi` needs speech, which the demo corpus lacks, and `sklearn` saves no model. They have own tests.
ALL_METHODS = sorted(
    {path.stem for path in (ROOT / "conf/method").glob("*.yaml")} - {"avqi", "sklearn"}
)
SMALL = (
    "+experiment=demo",
    "corpus.speakers=42",
    "cv.folds=3",
    "cv.inner_folds=2",
    "search.trials=4",
    "search.random_trials=3",
    "jobs=1",
)


def small_methods(names, encoder=None):
    """Overrides that choose these methods and make them quick."""
    quick = {
        "cgan_ifcm": ["gan_steps=30"],
        "cgan_fcm": ["gan_steps=30"],
        "random_forest": ["trees=10"],
        "hmm_dissimilarity": ["words=32"],
        "acoustic": ["copies=1"],
        "embedding": [f"encoder.model={encoder}", "copies=1", "heads=false"],
    }
    settings = [f"methods.{name}.{each}" for name in names for each in quick.get(name, [])]
    return [f"method=[{','.join(names)}]", *settings]


def command(*arguments):
    return [sys.executable, "-m", "voxpath", *map(str, arguments)]


def run(arguments, *, status=0, env=None, **options):
    done = subprocess.run(
        arguments, capture_output=True, text=True, env=os.environ | (env or {}), **options
    )
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-3000:]
    return done


def voxpath_cli(*arguments, **options):
    done = run(command(*arguments), **options)
    assert "Traceback" not in done.stderr
    return done


def read_csv(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8"))))


def vowel(f0=140, rate=16_000, **options):
    return synthesise_vowel(f0, rate=rate, **options).sound.samples


def write_vowel(path, f0=140, rate=16_000, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, vowel(f0, rate, **options), rate)
    return Path(path)


def sentence(rate=16_000, f0=120, seed=0):
    """Synthetic syllables that differ in pitch, timbre and level."""
    parts = []
    for i, (scale, level) in enumerate(
        [(1, 1), (0.45, 0.4), (1.7, 0.8), (0.6, 0.3), (1.3, 1), (0.4, 0.5)]
    ):
        part = vowel(f0 * (1.2 - 0.06 * i), rate, tract_scale=scale, seconds=0.3, seed=seed + i)
        parts += [level * part * np.hanning(len(part)) ** 0.5, np.zeros(rate // 25)]
    return np.concatenate(parts)


def spliced(*parts, rate=16_000, gap_s=0.7):
    """The parts in turn, in a quiet room."""
    gap = np.zeros(round(gap_s * rate))
    samples = np.concatenate([gap, *(each for part in parts for each in (part, gap))])
    return samples + np.random.default_rng(0).normal(0, 1e-4, len(samples))


def egg(f0, length, rate=16_000):
    """A synthetic electroglottogram: quick closing and slow opening, with no formants."""
    random = np.random.default_rng(0)
    phase = np.cumsum(f0 * (1 + 0.01 * np.sin(np.arange(length) / rate * 31))) / rate
    harmonics = (np.sin(2 * np.pi * k * phase) / k**2.2 for k in range(1, rate // 2 // round(f0)))
    return 0.6 * sum(harmonics) + random.normal(0, 0.003, length)


def encode(path, samples, rate, codec, kbit_s=64, *, to_rate=44_100, video=None, **options):
    """Write `samples` through an FFmpeg codec, with a blank `video` track if asked."""
    samples = resample(np.asarray(samples, np.float32), rate, to_rate)
    with av.open(str(path), "w", **options) as container:
        picture = container.add_stream(video, rate=25, width=32, height=32) if video else None
        stream = container.add_stream(codec, rate=to_rate, layout="mono")
        stream.bit_rate = 1000 * kbit_s
        if picture:
            blank = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
            container.mux(picture.encode(blank) + picture.encode(None))
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = to_rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return Path(path)


def write_sheet(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def train_own(rows, *overrides, header=("file", "speaker", "label")):
    """A quick run on a sheet of `rows`."""
    write_sheet("t.csv", header, rows)
    quick = ("method=svm", "cv.folds=2", "cv.inner_folds=2", "jobs=1")
    given = {override.partition("=")[0] for override in overrides}
    defaults = [each for each in quick if each.partition("=")[0] not in given]
    return voxpath.train("+experiment=own", "corpus.table=t.csv", *defaults, *overrides)


def clinic(count=12, rate=16_000, folder="."):
    """Rows of a sheet, with their recordings. Every second speaker is breathy."""
    return [
        (
            str(
                write_vowel(
                    f"{folder}/{i}.wav", 100 + 7 * i, rate, seed=i, hnr_db=24 - 10 * (i % 2)
                )
            ),
            f"P{i}",
            ["healthy", "polyp"][i % 2],
        )
        for i in range(count)
    ]


def nsp_bytes(samples, rate, *, sizes=True, note=b"odd", tag=b"SDA_"):
    data = np.asarray(samples, "<i2").tobytes()
    header = b"Jan 01 00:00:00 2000" + struct.pack("<IIhh", rate, len(samples) * sizes, 1, -1)
    body = b"HEDR" + struct.pack("<I", len(header)) + header
    body += b"NOTE" + struct.pack("<I", len(note)) + note + b"\0" * (len(note) % 2)
    body += tag + struct.pack("<I", len(data) * sizes) + data
    return b"FORMDS16" + struct.pack("<I", len(body) * sizes) + body


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


@contextmanager
def background(arguments, *, url=None, **options):
    """A process group for the length of the block, which starts once `url` answers."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    process = subprocess.Popen(
        list(map(str, arguments)), start_new_session=True, env=env, **options
    )

    def answers():
        assert process.poll() is None, "the server exited"
        try:
            return requests.get(url, timeout=5).ok
        except requests.RequestException:
            return False

    try:
        if url:
            wait_until(answers)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def copy_checkout():
    for name in ("conf", "src"):
        shutil.copytree(ROOT / name, name)
    Path(".dvc").mkdir()
    settings = ("dvc.yaml", "params.yaml", "pyproject.toml", "requirements.lock", "README.md")
    for name in (*settings, ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / name, name)


def tracked_runs(folder):
    from mlflow import MlflowClient

    client = MlflowClient(folder if isinstance(folder, str) else f"sqlite:///{folder}/mlflow.db")
    return client, client.search_runs([each.experiment_id for each in client.search_experiments()])
