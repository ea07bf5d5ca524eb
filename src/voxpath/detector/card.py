"""What a saved model says about itself."""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from voxpath.arrays import Array
from voxpath.decision.policy import Policy
from voxpath.detector.heads import Head
from voxpath.features.analysis import Analysis
from voxpath.features.clinical import measure_columns
from voxpath.features.measures import HEADLINE
from voxpath.hearing.take import Need
from voxpath.settings import Settings
from voxpath.visits import AGE_BANDS, CAPE_V_TOP, SEX_CODES

FORMAT = 2
_WIDE_SCALE = 20
"""Points. On a scale this long, a fraction of one is far within any interval."""
NOT_A_DEVICE = "A research tool, not a medical device. It gives no diagnosis."
SYNTHETIC = "Trained on synthetic voices: it says nothing about real people."
AGE_INPUT = "Age and sex are inputs to this model."
MIN_REFERENCE = 15
"""Healthy speakers, for a normal range."""


class HealthyRange(Settings, frozen=True):
    """The 5th and 95th percentiles of the measures of one group of healthy training speakers."""

    sex: str | None
    ages: tuple[float, float] | None
    speakers: int
    limits: dict[str, tuple[float, float]]


class Utterance(Need, frozen=True, kw_only=True):
    """What the training recordings of one utterance were like."""

    healthy: list[HealthyRange]
    """From the most specific groups to the most general."""

    def healthy_range(self, age: float | None, sex: str | None) -> HealthyRange | None:
        """The most specific range that applies."""
        for group in self.healthy:
            of_age = not group.ages or (age is not None and group.ages[0] <= age < group.ages[1])
            if of_age and group.sex in (None, sex):
                return group
        return None


class SavedHead(Head, frozen=True):
    """A head with what training chose and found."""

    methods: Annotated[dict[str, dict[str, Any]], Meta(min_length=1)]
    """The settings for each target."""
    validated: dict[str, dict[str, float]]
    """Metrics on unseen speakers, by condition and, for a pooled corpus, by part."""


class Card(Settings, frozen=True):
    """The contents of `model.json`."""

    format: int
    voxpath: str
    name: str
    experiment: str
    classes: list[str]
    """Empty for a model that only rates."""
    utterances: Annotated[dict[str, Utterance], Meta(min_length=1)]
    analysis: Analysis
    heads: Annotated[list[SavedHead], Meta(min_length=1)]
    """In order of preference."""
    extractor_versions: dict[str, int]
    """By kind."""
    policy: Policy
    data: str
    data_hash: str
    visits: dict[str, int]
    synthetic: bool
    validated: dict[str, float]
    """Metrics of the same training procedure on unseen speakers."""
    caveats: list[str]
    holds_rows: bool = True
    """Whether the weights include numbers of single training visits, as most in format 1 do."""
    refused: dict[str, int] = {}
    """By class, the visits left out of training for a recording that cannot be judged."""
    scales: list[str] = []
    """Of its ratings."""
    rating_ends: dict[str, tuple[float, float]] = {}
    """Round numbers around the training ratings, on each scale that is not CAPE-V's."""
    healthy_ratings: dict[str, float] = {}
    """By scale, what 95% of unseen healthy speakers stayed under."""

    def __post_init__(self) -> None:
        targets = {"classes": self.classes, "ratings": self.scales}
        for head in self.heads:
            if not set(head.utterances) <= set(self.utterances) or not head.utterances:
                raise ValueError(f"head {head.name!r} needs other utterances than the model")
            if set(head.methods) != {name for name, outputs in targets.items() if outputs}:
                raise ValueError(f"head {head.name!r} has other outputs than the model")

    def ends(self, scale: str) -> tuple[float, float]:
        return self.rating_ends.get(scale, (0, CAPE_V_TOP))

    def digits(self, scale: str) -> int:
        """How many decimals a rating on that scale warrants."""
        low, high = self.ends(scale)
        return 0 if high - low >= _WIDE_SCALE else 2

    def head(self, name: str) -> SavedHead:
        return next(head for head in self.heads if head.name == name)


def healthy_ranges(measures: Array, age: Array, sex: Array) -> list[HealthyRange]:
    """Ranges by sex and age band, by sex, and for all, from one row per healthy speaker."""
    groups: list[tuple[str | None, tuple[float, float] | None]]
    groups = [(name, ages) for ages in (*AGE_BANDS.values(), None) for name in SEX_CODES]
    ranges = []
    for name, ages in [*groups, (None, None)]:
        members = np.ones(len(age), bool) if name is None else sex == SEX_CODES[name]
        if ages:
            members &= (age >= ages[0]) & (age < ages[1])
        limits = {}
        for measure, column in zip(HEADLINE, measure_columns(*HEADLINE), strict=True):
            known = [value for value in measures[members, column] if not math.isnan(value)]
            if len(known) >= MIN_REFERENCE:
                low, high = np.percentile(known, [5, 95])
                limits[measure] = (round(float(low), 4), round(float(high), 4))
        if limits:
            ranges.append(HealthyRange(name, ages, int(members.sum()), limits))
    return ranges
