"""A visit is one speaker on one day: the row everywhere, and the unit of a decision."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from voxpath.names import canonical

HEALTHY = "healthy"
PATHOLOGICAL = "pathological"
REFER = "refer"
REFUSED = "refused"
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
    """As a user's sheet has it. The other corpora have only `diagnoses`."""


@dataclass(frozen=True)
class Exclusion:
    """A visit or file that a run leaves out."""

    visit: str
    reason: str
    file: str = ""
