"""Which variants of each recording a method trains on, and in which it is tested."""

from msgspec.structs import replace

from voxpath.audio.conditions import TESTED, Condition
from voxpath.detector.heads import Head, bands_of
from voxpath.features.analysis import Analysis
from voxpath.features.extractor import Extractor
from voxpath.features.variants import Variant, varied
from voxpath.methods.base import Method

_MANY_COPIES, _FEW_COPIES = 4, 1
_LARGE_CORPUS = 600
"""Visits. Copies teach what rooms and equipment do, which is the same for every speaker."""


def with_copies_for(method: Method, visits: int, *, speech: bool) -> Method:
    """The method with `copies: auto` settled. A copy of speech holds more sounds than a vowel's."""
    if method.copies != "auto":
        return method
    enough = visits > _LARGE_CORPUS * (1 if speech else _MANY_COPIES)
    return replace(method, copies=_FEW_COPIES if enough else _MANY_COPIES)


def training_variants(method: Method, head: Head) -> list[Variant]:
    """The telephone band needs copies of its own, and gets half as many."""
    copies = int(method.copies)
    if head.variant().telephone:
        copies = (copies + 1) // 2
    return [head.variant(), *(head.variant("copy", draw) for draw in range(copies))]


def tested_conditions(method: Method, head: Head, asked: bool | None) -> list[Condition]:
    wanted = bool(method.copies) if asked is None else asked
    return ["clean", *TESTED] if wanted and not head.variant().telephone else ["clean"]


def extractors_of(method: Method, analysis: Analysis, conditions: bool | None) -> list[Extractor]:
    """Every extractor of the method, for every variant that some head needs."""
    variants = []
    for band in bands_of(method, analysis):
        head = Head("", (), band)
        variants += training_variants(method, head)
        variants += map(head.variant, tested_conditions(method, head, conditions))
    return [varied(each, v) for v in dict.fromkeys(variants) for each in method.extractors()]
