"""`python -m src.fit_segmenter check`, whose three segmenters are fitted only if `build/` lacks them."""

import subprocess
import sys

from benchmarks.timing import ROOT

HEADER = ("Findings",)


def rows():
    # In a process of its own, since it puts other weights in place of the shipped ones.
    command = [sys.executable, "-m", "src.fit_segmenter", "check"]
    text = subprocess.check_output(command, cwd=ROOT, text=True)
    return [(line,) for line in text.splitlines() if line.strip("- ")]
