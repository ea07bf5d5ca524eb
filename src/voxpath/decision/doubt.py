"""Doubt about a recording turns a decision into a referral, with advice on recording again."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.decision.policy import Decisions


class Doubt(NamedTuple):
    wary: float
    """From here no disorder is named, since a poor recording makes a voice sound worse."""
    void: float
    """From here no answer is given."""
    advice: str


# On the scales of `models.quality`, where training copies reach 1 and estimates fall short of that.
DOUBTS = {
    "noise": Doubt(
        0.8, 0.95, "too noisy: record again in a quiet room, 10 to 30 cm from the microphone"
    ),
    "echo": Doubt(
        0.85, 1.0, "too much echo: record again in a furnished room, nearer to the microphone"
    ),
    "processing": Doubt(
        0.55,
        0.95,
        "too processed: record again with noise suppression and automatic gain switched off",
    ),
    "novelty": Doubt(
        1.0,
        1.7,
        "unlike the recordings that the model learned from: record a steady /a/ or read sentences, "
        "uncompressed and without processing",
    ),
    "undefined": Doubt(
        0.5, 0.5, "short of what its measure needs: record /a/ and sentences in one file"
    ),
}


def doubted(decided: Decisions, doubts: Arrays, prior: Array) -> Decisions:
    """Refer the doubted visits, and give even odds that their recording says nothing."""
    refer = np.zeros(len(decided.action), bool)
    for name, levels in doubts.items():
        refer |= _acts(name, levels, decided.action == 0)
    return replace(
        decided,
        probabilities=np.where(
            refer[:, None], (decided.probabilities + prior) / 2, decided.probabilities
        ),
        action=np.where(refer, len(prior), decided.action),
    )


def advice(doubts: Arrays, *, healthy: bool) -> str | None:
    """Why the one visit in `doubts` is doubted, if it is."""
    reasons = [
        DOUBTS[name].advice
        for name, levels in doubts.items()
        if _acts(name, levels, np.array(healthy)).any()
    ]
    return "; ".join(reasons) or None


def _acts(name: str, levels: Array, healthy: Array) -> Array:
    return np.asarray(levels > np.where(healthy, DOUBTS[name].void, DOUBTS[name].wary))
