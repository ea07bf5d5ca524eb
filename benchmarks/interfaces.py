"""Each way of applying voxpath, on a vowel, on ten minutes of sessions and on 10,000 vowels."""

import base64
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import requests
import soundfile

import voxpath
from benchmarks.timing import VOXPATH, long_session, recordings, seconds_each, show, whole_process
from voxpath.tracking.models import READY_FOLDER

HEADER = ("Work", "Interface", "A vowel of 1 s", "A session of 10 min", "10,000 vowels")


def rows():
    vowels = recordings("svd")
    vowel = min(vowels, key=lambda path: abs(soundfile.info(path).duration - 1))
    inputs, many = [vowel, long_session(600)], Path("many")
    many.mkdir()
    for i in range(10_000):
        (many / f"{i}{vowel.suffix}").symlink_to(vowels[i % len(vowels)])
    ready = voxpath.load_model("ready")
    jobs = {
        ("measure",): voxpath.measure,
        ("features",): lambda path: voxpath.extract_features([path]),
        ("predict", "ready"): ready.predict,
        ("report", "ready", "-o", "page.html"): lambda path: voxpath.report(
            ready, [path], "p.html"
        ),
    }
    for words, function in jobs.items():
        name, command = f"`{words[0]}`", partial(whole_process, *VOXPATH, *words)
        crowd = "" if words[0] == "report" else _with_memory(*command(many, memory=True))
        short = show(min(command(vowel) for _ in range(3)))
        yield name, "Command", short, _with_memory(*command(inputs[1], memory=True)), crowd
        yield name, "Python", *_times(function, inputs), ""
    with _served() as post:
        yield "`predict`", "Served", *_times(post, inputs), ""


def _times(function, inputs):
    return [show(seconds_each([function], [path], 2)[0]) for path in inputs]


def _with_memory(seconds, peak):
    return f"{show(seconds)}, {peak / 1e9:.1f} GB"


@contextmanager
def _served():
    """A function that sends a file to `ready` under `mlflow models serve`, on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, folder = f"http://127.0.0.1:{port}", Path(sys.executable).parent
    command = [folder / "mlflow", "models", "serve", "-m", READY_FOLDER, "-p", str(port)]
    server = psutil.Popen(
        [*command, "--env-manager", "local"],
        env=os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )

    def post(path):
        row = {"audio": base64.b64encode(path.read_bytes()).decode()}
        requests.post(f"{url}/invocations", json={"dataframe_records": [row]}).raise_for_status()

    try:
        while server.poll() is None:
            with suppress(requests.ConnectionError):
                requests.get(f"{url}/ping")
                break
            time.sleep(0.2)
        yield post
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
