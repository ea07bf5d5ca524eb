"""The clinical measures as an extractor."""

from typing import ClassVar

import numpy as np

from voxpath.arrays import Arrays
from voxpath.features.extractor import Extractor, register
from voxpath.features.measures import compute_measures
from voxpath.features.voice import RATE, Voice

MODEL_MEASURES = (
    "phonation_s",
    "f0_hz",
    "f0_mean_hz",
    "f0_sd_hz",
    "f0_min_hz",
    "f0_max_hz",
    "jitter_local_pct",
    "jitter_rap_pct",
    "jitter_ppq5_pct",
    "shimmer_local_pct",
    "shimmer_local_db",
    "shimmer_apq11_pct",
    "hnr_db",
    "hnr_de_krom_db",
    "cpps_db",
    "voiced_fraction",
    "voice_breaks",
)
"""What saved models take. Spelt out, so that a new entry in `MEASURES` leaves them alone."""


@register
class Clinical(Extractor, frozen=True):
    """`values`: the named measures, in that order."""

    kind: ClassVar[str] = "Clinical"
    version: ClassVar[int] = 1
    top_hz: ClassVar[float] = RATE / 2
    needs_voice: ClassVar[bool] = False

    names: tuple[str, ...] = MODEL_MEASURES

    def __call__(self, voice: Voice) -> Arrays:
        measures = compute_measures(voice, self.names)
        return {"values": np.array([measures[name] for name in self.names])}


def measure_columns(*names: str) -> list[int]:
    """Where the named measures stand in the output of `Clinical()`."""
    return [MODEL_MEASURES.index(name) for name in names]
