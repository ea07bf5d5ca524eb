"""voxpath and Praat against the known truth of synthetic vowels."""

import numpy as np
import parselmouth
from tests import praat

import voxpath
from voxpath.audio.synthesis import synthesise_vowel

HEADER = (
    "Measure",
    "Mean error",
    "Praat's",
    "Largest error",
    "Praat's",
    "Over 15%: most above Praat's",
)
NAMES = ("f0_hz", "jitter_local_pct", "shimmer_local_db")
VOICES = ((0.3, 0.2, 40), (1, 0.5, 35), (0.5, 0.3, 28))
"""Jitter in per cent, shimmer in dB and HNR in dB."""
RATE = 44_100


def rows():
    errors = np.array([_errors(f0, *voice) for f0 in range(80, 451, 10) for voice in VOICES])
    for name, (ours, theirs) in zip(NAMES, errors.transpose(2, 1, 0), strict=True):
        excess = (ours - theirs)[ours > 0.15].max(initial=0)
        figures = (ours.mean(), theirs.mean(), ours.max(), theirs.max(), excess)
        yield f"`{name}`", *(f"{figure:.2%}" for figure in figures)


def _errors(f0, jitter, shimmer, hnr):
    """Relative to the truth: ours, then Praat's."""
    truth = synthesise_vowel(
        f0, jitter_pct=jitter, shimmer_db=shimmer, hnr_db=hnr, rate=RATE, seed=f0
    )
    ours = voxpath.measure(truth.sound)
    theirs = praat.periodicity(parselmouth.Sound(truth.sound.samples.astype(float), RATE))
    true = [getattr(truth, name) for name in NAMES]
    return np.abs(np.array([[ours[name] for name in NAMES], theirs]) / true - 1)
