"""`python -m src.fit_segmenter check`, which fits three segmenters anew whenever the code changes."""

import subprocess
import sys

from benchmarks.timing import ROOT

HEADER = ("Findings",)


def rows():
    # In a process of its own, since it puts other weights in place of the shipped ones.
    command = [sys.executable, "-m", "src.fit_segmenter", "check"]
    text = subprocess.check_output(command, cwd=ROOT, text=True)
    return [(line,) for line in text.splitlines() if line.strip("- ")]
