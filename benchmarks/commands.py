"""Whole-process wall time of each command, on small and large inputs."""

import shutil
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import VOXPATH, recordings, show, whole_process
from voxpath.audio.read import read
from voxpath.corpora.pvqd import Pvqd
from voxpath.corpora.svd import Svd

HEADER = ("Command", "Input", "Time")


def rows():
    def best(*arguments, repeats=3, **env):
        return show(min(whole_process(*VOXPATH, *arguments, **env) for _ in range(repeats)))

    for name in (
        "svd_multiclass",
        "svd_binary",
        "voiced_multiclass",
        "voiced_binary",
        "svd_attractor",
        "svd_paralysis_male",
        "svd_edema_female",
        "demo",
    ):
        yield (
            f"`train +experiment={name}`",
            "cold cache",
            best("train", f"+experiment={name}", repeats=1, VOXPATH_CACHE=f"cache/{name}"),
        )
    options = ("train", "+experiment=svd_binary")
    yield (
        "`train +experiment=svd_binary`",
        "repeated",
        best(*options, "out=again", repeats=1, VOXPATH_CACHE="cache/svd_binary"),
    )
    yield (
        "`compare`",
        "two runs of ten methods",
        best("compare", "results/svd_binary", "again", "-o", "c.html"),
    )
    yield "`--help`", "", best("--help")
    vowels = recordings("svd")
    sound = max(map(read, vowels[:20]), key=lambda sound: len(sound.samples))
    for name, seconds in (("short.wav", 1), ("long.wav", 300)):
        soundfile.write(name, np.resize(sound.samples, seconds * sound.rate), sound.rate)
    Path("many").mkdir()
    for i in range(2000):
        shutil.copy(vowels[i % len(vowels)], f"many/{i}{vowels[0].suffix}")
    model = "results/svd_binary/acoustic/model"
    for command in (("measure",), ("predict", model), ("report", model, "-o", "r.html")):
        name = f"`{command[0]}`"
        yield name, "1 s of audio", best(*command, "short.wav")
        yield (
            name,
            "the same, first run after installing",
            best(*command, "short.wav", repeats=1, NUMBA_CACHE_DIR=f"numba/{command[0]}"),
        )
        yield name, "5 min of audio", best(*command, "long.wav", repeats=1)
        if command[0] != "report":
            yield name, "2,000 vowels", best(*command, "many", repeats=1)
    session = min(Pvqd().folder.glob("*.flac"))
    yield (
        "`predict ready`",
        f"a session of {read(session).seconds:.0f} s",
        best("predict", "ready", session),
    )
    count = len(vowels) + len(recordings("svd", "phrase"))
    yield (
        "`fetch svd --from`",
        f"{count:,} files",
        best("fetch", "svd", "--from", Svd().folder, repeats=1, VOXPATH_DATA="copy"),
    )
    yield (
        "`fetch svd --from`",
        "one file",
        best("fetch", "svd", "--from", vowels[0], VOXPATH_DATA="copy"),
    )
