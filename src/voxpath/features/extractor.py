"""The interface of a feature extractor, and the clinical measures as one."""

from typing import ClassVar

import numpy as np

from voxpath.arrays import Arrays
from voxpath.features.measures import MEASURES, take_measures
from voxpath.features.voice import MAX_RATE, RATE, Voice
from voxpath.settings import Settings


class Extractor(Settings, frozen=True, tag=True):
    """A pure function of a recording. Its output is cached by content, settings and source code."""

    version: ClassVar[int] = 1
    """Saved models name the version that they need, and every later release must provide it."""
    top_hz: ClassVar[float] = MAX_RATE / 2
    """The highest frequency that affects the output."""

    def __call__(self, voice: Voice) -> Arrays:
        raise NotImplementedError


class Clinical(Extractor, frozen=True):
    """`values`: the clinical measures, in the order of `MEASURES`."""

    top_hz: ClassVar[float] = RATE / 2

    def __call__(self, voice: Voice) -> Arrays:
        return {"values": np.array(list(take_measures(voice).values()))}


def measure_columns(*names: str) -> list[int]:
    """Where the named measures stand in the output of `Clinical`."""
    return [list(MEASURES).index(name) for name in names]
