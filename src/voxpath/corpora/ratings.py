"""Numeric columns of a user's sheet, such as a questionnaire's score."""

import re
import unicodedata
from collections.abc import Sequence

from voxpath.corpora.labels import is_blank
from voxpath.corpora.table import Row
from voxpath.errors import CorpusError
from voxpath.names import canonical

_NUMBER = re.compile(r"-?(?:\d{1,18}(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_MISSING_CODES = (-99, -999, -9999, 999, 9999)
_TAKEN = re.compile(
    r"file|speaker|label|visit|utterance|age|sex|start|end|channel|site|fold|repeat|head|corpus"
    r"|diagnosis|confidence|score|(p|predicted|decision)(_.*)?|.*_(low|high)|\d.*|"
)
"""Columns of the sheet and of `predictions.csv`, and what is no identifier."""


def scale_names(headings: Sequence[str]) -> dict[str, str]:
    """Each heading by the name that outputs give its scale: `VHI-10` becomes `vhi_10`."""
    names: dict[str, str] = {}
    for heading in headings:
        plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
        name = "_".join(re.findall(r"[a-z0-9]+", plain.lower()))[:40]
        if _TAKEN.fullmatch(name):
            name = f"rating_{name}_value".replace("__", "_")
        if name in names:
            raise CorpusError(f"corpus.ratings: {names[name]!r} and {heading!r} are too alike")
        names[name] = heading
    return names


def number(row: Row, column: str) -> float | None:
    """None for an empty cell."""
    text = canonical(row.cells[column]).lstrip("'+").replace("−", "-")
    if _THOUSANDS.fullmatch(text):
        raise CorpusError(f"{row.where}: the comma in {column} {text!r} is unclear; use a point")
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    if is_blank(text):
        return None
    raise CorpusError(f"{row.where}: {column} {text!r} is not a number; leave it empty if unknown")


def rating(row: Row, scale: str) -> float | None:
    value = number(row, scale)
    if value in _MISSING_CODES:
        raise CorpusError(f"{row.where}: is {scale} {value:g} a code for unknown? Leave it empty")
    return value
