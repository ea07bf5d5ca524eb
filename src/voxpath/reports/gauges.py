"""Each grade and measure on a fixed scale, with its normal range and what counts as a change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from voxpath.detector.card import Card
from voxpath.features.acoustic import WIDE_HZ
from voxpath.features.cepstrum import CPPS_RATE
from voxpath.reports.assessment import Assessment
from voxpath.visits import CAPE_V

REPEATABILITY = {
    "severity": 14,
    "roughness": 13,
    "breathiness": 8,
    "strain": 14,
    "avqi": 1.0,
    "cpps_speech_db": 1.6,
    "cpps_db": 3.6,
    "hnr_db": 7,
    "jitter_local_pct": 3.2,
    "shimmer_local_db": 1.9,
}
"""19 in 20 pairs of takes of one voice differ by less. `make bench ARGS=repeatability` measures it."""
AS_FACTORS = ("jitter_local_pct", "shimmer_local_db")
"""These vary in proportion to their size, so their limits are ratios."""
_SIMILAR_BAND = 0.85
"""The narrower of two bands over the wider, as for a model's own band."""
_MURTON = "Murton, Hillman and Mehta 2020"


@dataclass(frozen=True)
class Gauge:
    """`values` has one entry per visit, oldest first, which is None where it was not measured."""

    key: str
    title: str
    scale: tuple[float, float]
    digits: int
    worse: Literal["above", "below"] | None = None
    normal: tuple[float, float] | None = None
    source: str = ""
    values: tuple[float | None, ...] = ()
    interval: tuple[float, float] | None = None
    """Around the latest value."""
    comparable: bool = True
    """Whether the first and the latest value come from like recordings."""

    @property
    def value(self) -> float | None:
        return self.values[-1]

    @property
    def before(self) -> float | None:
        """The first earlier value."""
        return next((value for value in self.values[:-1] if value is not None), None)

    @property
    def abnormal(self) -> bool:
        """Only on the worse side of the normal range, and as the page rounds both."""
        if self.value is None or not (self.normal and self.worse):
            return False
        value, low, high = (round(each, self.digits) for each in (self.value, *self.normal))
        return value > high if self.worse == "above" else value < low

    @property
    def change(self) -> Literal["better", "worse", "no clear change", "not comparable", ""]:
        if self.value is None or self.before is None or not self.worse:
            return ""
        if not self.comparable or self.key not in REPEATABILITY:
            return "not comparable"
        (low, high), limit = sorted((self.before, self.value)), REPEATABILITY[self.key]
        if high <= (low * limit if self.key in AS_FACTORS else low + limit):
            return "no clear change"
        moved = "above" if self.value > self.before else "below"
        return "worse" if moved == self.worse else "better"

    def percent(self, value: float) -> float:
        """Where on the scale; a value beyond it stands at its end."""
        low, high = self.scale
        return round(100 * min(max((value - low) / (high - low), 0), 1), 2)

    def text(self, value: float | None) -> str:
        return "-" if value is None else f"{round(value, self.digits) + 0.0:.{self.digits}f}"


_MEASURES = (
    Gauge(
        "avqi",
        "Voice quality index (AVQI)",
        (-2, 10),
        2,
        "above",
        (-math.inf, 2.43),
        "The cut-off in common use for AVQI 03.01",
    ),
    Gauge("cpps_db", "Clarity of /a/ (CPPS, dB)", (0, 26), 2, "below", (14.45, math.inf), _MURTON),
    Gauge(
        "cpps_speech_db",
        "Clarity of speech (CPPS, dB)",
        (0, 16),
        2,
        "below",
        (9.33, math.inf),
        _MURTON,
    ),
    Gauge("hnr_db", "Voice over noise (HNR, dB)", (0, 36), 1, "below"),
    Gauge("jitter_local_pct", "Pitch wobble (jitter, %)", (0, 3), 2, "above"),
    Gauge("shimmer_local_db", "Loudness wobble (shimmer, dB)", (0, 1.5), 2, "above"),
    Gauge("f0_hz", "Pitch (Hz)", (50, 400), 0),
)
_OF_ANY_TASK = ("avqi", "cpps_speech_db")
"""The others describe whichever task comes nearest to /a/."""


def grades(card: Card, visits: Sequence[Assessment]) -> list[Gauge]:
    """Empty if the latest visit has none."""
    latest, gauges = visits[-1], []
    first = next((visit for visit in visits if visit.result["ratings"]), latest)
    doubted = first.result["reason"] or latest.result["reason"]
    for scale, rating in (latest.result["ratings"] or {}).items():
        ratings = [(visit.result["ratings"] or {}).get(scale) for visit in visits]
        values = tuple(each["value"] if each else None for each in ratings)
        gauge = Gauge(
            scale,
            scale.replace("_", " ").capitalize(),
            card.ends(scale),
            card.digits(scale),
            worse="above" if scale in CAPE_V else None,
            values=values,
            interval=(rating["low"], rating["high"]),
            comparable=first.result["head"] == latest.result["head"] and not doubted,
        )
        if scale in CAPE_V and scale in card.healthy_ratings:
            normal = (-math.inf, card.healthy_ratings[scale])
            gauge = replace(gauge, normal=normal, source="The grades of 19 in 20 healthy voices")
        gauges.append(gauge)
    return gauges


def measures(
    card: Card, visits: Sequence[Assessment], age: float | None, sex: str | None
) -> list[Gauge]:
    """Those that the latest visit has the tasks for."""
    latest, gauges = visits[-1], []
    for gauge in _MEASURES if latest.measures else ():
        any_task = gauge.key in _OF_ANY_TASK
        # A vowel's measures are never set against a sentence's.
        values = tuple(
            visit.measures.get(gauge.key) if any_task or visit.kind == latest.kind else None
            for visit in visits
        )
        if (any_task and values[-1] is None) or (
            gauge.key == "cpps_db" and latest.kind == "speech"
        ):
            continue
        first = next(
            (v for v, value in zip(visits, values, strict=True) if value is not None), latest
        )
        # Repeatability is known for vowels only, and a noisy room looks like a worse voice.
        comparable = (any_task or latest.kind != "speech") and _alike(first, latest)
        gauge = replace(gauge, values=values, comparable=comparable)
        gauges.append(_with_norm(gauge, card, latest, age, sex))
    return gauges


def _alike(first: Assessment, latest: Assessment) -> bool:
    doubted = first.result["reason"] or latest.result["reason"]
    conditions = {first.condition, latest.condition}
    similar = _similar_band(first.bandwidth_hz, latest.bandwidth_hz)
    return similar and not doubted and conditions != {"clean", "home"}


def _similar_band(first_hz: float, second_hz: float) -> bool:
    narrow, wide = sorted(min(each, WIDE_HZ) for each in (first_hz, second_hz))
    return narrow >= _SIMILAR_BAND * wide


def _with_norm(
    gauge: Gauge, card: Card, visit: Assessment, age: float | None, sex: str | None
) -> Gauge:
    """A range is shown only for a recording like those that it came from."""
    if gauge.normal:
        too_narrow = visit.bandwidth_hz < _SIMILAR_BAND * CPPS_RATE / 2
        other_vowel = gauge.key == "cpps_db" and visit.kind != "a"
        if other_vowel:
            gauge = replace(gauge, title=gauge.title.replace("/a/", "the vowel"))
        return replace(gauge, normal=None, source="") if too_narrow or other_vowel else gauge
    kind = "speech" if visit.kind == "speech" else "vowel"
    for utterance in card.utterances.values():
        healthy = utterance.healthy_range(age, sex)
        band_hz = (card.analysis.rate_limit or math.inf) / 2
        suits = utterance.kind == kind and _similar_band(visit.bandwidth_hz, band_hz)
        if suits and healthy and gauge.key in healthy.limits:
            low, high = healthy.limits[gauge.key]
            normal = {"above": (-math.inf, high), "below": (low, math.inf), None: (low, high)}
            people = {"f": "women", "m": "men", None: "speakers"}[healthy.sex]
            aged = " of that age" if healthy.ages else ""
            source = f"{healthy.speakers} healthy {people}{aged}, less the most extreme"
            if card.synthetic:
                source = f"{healthy.speakers} synthetic voices"
            return replace(gauge, normal=normal[gauge.worse], source=source)
    return gauge
