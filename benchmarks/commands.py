"""Whole-process wall time of training, comparing and importing."""

from benchmarks.timing import VOXPATH, recordings, show, whole_process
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
