"""Agreement with Praat, between forms of one file, and on people's own devices."""

from collections import Counter

import numpy as np
from tests import real

import voxpath
from voxpath.corpora.base import data_folder

HEADER = ("Check", "Figure")


def rows():
    f0, ranks, cpps = real.agreement_with_praat()
    yield "Against Praat: f0 within 2%, healthy voices", f"{f0:.1%}"
    for name, rank in zip(("jitter", "shimmer", "HNR", "CPPS"), (*ranks, cpps), strict=True):
        yield f"Against Praat: rank correlation of {name}", f"{rank:.3f}"
    results = voxpath.train("+experiment=svd_binary", "method=acoustic")
    model = voxpath.load_model(results.folder / "acoustic")
    for change in real.CHANGES:
        moved = real.moves(model, change)
        yield f"{change}: 95th percentile of {len(moved)} moves", f"{np.percentile(moved, 95):.4f}"
    if (vowels := data_folder() / "coswara/vowel-a").is_dir():
        decisions = [
            each["decision"] for each in voxpath.load_model("ready").predict_many([vowels])
        ]
        for decision, count in Counter(decisions).most_common():
            yield f"`ready` on Coswara's vowels: {decision}", f"{count} of {len(decisions)}"
