"""Time and memory on a growing synthetic corpus."""

import shutil

from benchmarks.timing import VOXPATH, show, whole_process
from voxpath.corpora.demo import Demo

HEADER = ("Synthetic visits", "Methods", "Time, cold cache", "Peak memory, all processes")


def rows():
    for speakers, methods in ((910, None), (9100, None), (2270, "hmm_dissimilarity")):
        visits = len(Demo(speakers).load(["a_n"]).visits)
        options = [
            "+experiment=demo",
            f"corpus.speakers={speakers}",
            *([f"method={methods}"] if methods else []),
        ]
        seconds, peak = whole_process(
            *VOXPATH, "train", *options, memory=True, VOXPATH_CACHE=str(speakers)
        )
        yield f"{visits:,}", methods or "the ten defaults", show(seconds), f"{peak / 1e9:.1f} GB"
        if speakers == 9100:
            shutil.copytree("results/demo", "copy")
            seconds, peak = whole_process(*VOXPATH, "compare", "results/demo", "copy", memory=True)
            yield f"{visits:,}", "`compare` of two such runs", show(seconds), f"{peak / 1e9:.1f} GB"
