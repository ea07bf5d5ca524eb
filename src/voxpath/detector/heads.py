"""A model has one head for each set of utterances and each band that it can judge."""

import math
from collections.abc import Mapping
from typing import Literal, TypeAlias

from msgspec.structs import replace

from voxpath.audio.conditions import Condition
from voxpath.features.acoustic import WIDE_HZ
from voxpath.features.analysis import Analysis
from voxpath.features.variants import TELEPHONE_HZ, Variant
from voxpath.hearing.take import Need
from voxpath.methods.base import Method
from voxpath.settings import Settings

Band: TypeAlias = Literal["full band", "16 kHz", "telephone band"]
_TOP_HZ: dict[Band, float] = {
    "full band": math.inf,
    "16 kHz": WIDE_HZ,
    "telephone band": TELEPHONE_HZ[1],
}
_TELEPHONE_RATE = 8000


class Head(Settings, frozen=True):
    """What one head hears. The full band is all that the training recordings had in common."""

    name: str
    utterances: tuple[str, ...]
    band: Band

    def need(self, full: Need) -> Need:
        return replace(full, bandwidth_hz=min(full.bandwidth_hz, _TOP_HZ[self.band]))

    def variant(self, condition: Condition = "clean", draw: int = 0) -> Variant:
        return Variant(condition, draw, telephone=self.band == "telephone band")

    def method(self, full: Method, needs: Mapping[str, Need]) -> Method:
        own = full.for_utterances([needs[name].kind == "speech" for name in self.utterances])
        return own if self.band == "full band" else own.narrowed()


def head_for(needs: Mapping[str, Need], band: Band = "full band") -> Head:
    kinds = sorted({need.kind for need in needs.values()}, reverse=True)
    return Head(f"{' + '.join(kinds)}, {band}", tuple(needs), band)


def bands_of(method: Method, analysis: Analysis) -> list[Band]:
    """The bands that differ for this method, on recordings heard through `analysis`."""
    bands: list[Band] = ["full band"]
    limit = analysis.rate_limit or math.inf
    if method.heads and limit > 2 * WIDE_HZ and method.narrowed() != method:
        bands.append("16 kHz")
    if method.heads and method.telephone and limit > _TELEPHONE_RATE:
        bands.append("telephone band")
    return bands


def heads_of(method: Method, needs: Mapping[str, Need], analysis: Analysis) -> list[Head]:
    """In order of preference: more utterances before a wider band, and speech before vowels."""
    groups = [needs]
    if method.heads and len({need.kind for need in needs.values()}) > 1:
        for kind in ("speech", "vowel"):
            groups.append({name: need for name, need in needs.items() if need.kind == kind})
    return [head_for(group, band) for group in groups for band in bands_of(method, analysis)]
