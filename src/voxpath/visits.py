"""A visit is one speaker on one day: the row everywhere, and the unit of a decision."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from voxpath.names import canonical
from voxpath.parts import Part

HEALTHY = "healthy"
PATHOLOGICAL = "pathological"
REFER = "refer"
REFUSED = "refused"
RATED = "rated"
UNNAMED = "voice"
"""The utterance of a sheet that names none."""
CAPE_V = ("severity", "roughness", "breathiness", "strain")
"""Listeners' scales, from 0 (normal) to `CAPE_V_TOP`."""
CAPE_V_TOP = 100
MAX_AGE = 120
"""Years. A larger number is a year of birth, or a code for a missing age."""
SEX_CODES = {"f": 0.0, "m": 1.0}
AGE_BANDS = {"under 30": (0.0, 30.0), "30 to 49": (30.0, 50.0), "50 and over": (50.0, 130.0)}
_SEXES = (
    dict.fromkeys(("f", "female", "w", "woman", "weiblich"), "f")
    | dict.fromkeys(("m", "male", "man", "männlich"), "m")
    | dict.fromkeys(("", "x", "d", "u", "other", "diverse", "non-binary", "none"), "")
)


def sex_from(text: str) -> str | None:
    """`f` or `m`; empty for neither; None if the text is not understood."""
    return _SEXES.get(canonical(text))


@dataclass(frozen=True)
class Visit:
    """What a corpus knows about one visit."""

    id: str
    speaker: str
    diagnoses: tuple[str, ...]
    """Empty for a healthy speaker."""
    recordings: Mapping[str, Path]
    """By utterance."""
    age: float = math.nan
    sex: str = ""
    """`f`, `m` or empty."""
    metadata: Mapping[str, float] = field(default_factory=dict)
    """Conditions for the CGAN; never a classifier's input."""
    corpus: str = ""
    label: str = ""
    """As a user's sheet has it. In a `Dataset` of another corpus, the diagnosis that gave the class."""
    parts: Mapping[str, Part] = field(default_factory=dict)
    """By utterance, the channel and spans that a user's sheet names."""
    labelled: bool = True
    """Whether `diagnoses` are known. A visit without them can still have `ratings`."""
    ratings: Mapping[str, float] = field(default_factory=dict)
    """By scale; NaN where it is missing."""
    raters: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)
    """By scale, each listener's ratings, where `ratings` are their mean."""
    site: str = ""
    """Where it was recorded, in a corpus from several places."""

    def as_utterances(self, session: str, names: Collection[str]) -> "Visit":
        """The visit in which the recording of one utterance, a whole session, serves each of `names`."""
        recordings = dict.fromkeys(names, self.recordings[session])
        parts = dict.fromkeys(names, self.parts.get(session, Part()))
        return replace(self, recordings=recordings, parts=parts)


@dataclass(frozen=True)
class Exclusion:
    """A visit or file that a run leaves out."""

    visit: str
    reason: str
    file: str = ""
