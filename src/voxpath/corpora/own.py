"""A clinic's own recordings, described by a spreadsheet."""

import difflib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar, TypeVar

from msgspec.structs import asdict

from voxpath.corpora.base import Corpus, Listing
from voxpath.corpora.table import MissingColumnsError, Row, fold, read_table
from voxpath.errors import CorpusError
from voxpath.settings import Settings
from voxpath.visits import Exclusion, Visit

T = TypeVar("T")
DEFAULT_UTTERANCE = "voice"
_REQUIRED = ("file", "speaker", "label")
_BLANK = {
    "",
    "-",
    "--",
    "\u2013",
    "\u2014",
    ".",
    "?",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "null",
    "unknown",
}
_SEXES = (
    dict.fromkeys(("f", "female", "w", "woman", "weiblich"), "f")
    | dict.fromkeys(("m", "male", "man", "männlich"), "m")
    | dict.fromkeys(("x", "d", "u", "other", "diverse", "non-binary", "none", *_BLANK), "")
)
_AGE = re.compile(r"(\d{1,3}(?:[.,]\d+)?(?:e[+-]?\d{1,2})?) ?(?:y|yrs?|years?)?")


class Columns(Settings, frozen=True):
    """The heading of each column."""

    file: str = "file"
    speaker: str = "speaker"
    label: str = "label"
    visit: str = "visit"
    utterance: str = "utterance"
    age: str = "age"
    sex: str = "sex"


class Own(Corpus, frozen=True, tag="own"):
    """One row per recording, with paths relative to the table."""

    credit: ClassVar[str] = "The user's own recordings and labels."
    public: ClassVar[bool] = False

    table: str = ""
    columns: Columns = Columns()
    healthy: tuple[str | int, ...] | str | int = ("healthy", "normal", "control")
    """The label, or labels, that mean no disorder."""
    encoding: str = "utf-8-sig"
    sheet: str | None = None

    def present(self) -> bool:
        return True

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        listing, rows = Listing(), []
        for row in self._read():
            cells = row.cells
            lacking = [role for role in _REQUIRED if not cells[role]]
            lacking += ["label"] * (bool(cells["label"]) and fold(cells["label"]) in _BLANK)
            lacking += ["utterance"] * (cells.get("utterance") == "")
            if lacking:
                reason = f"no {' or '.join(lacking)}: {row.where}"
                listing.excluded.append(Exclusion(cells["speaker"], reason, cells["file"]))
            else:
                rows.append(row)
        if not rows:
            raise CorpusError(f"{self.table}: no row has a file, a speaker and a label")
        if skipped := listing.excluded:
            listing.notes.append(f"Left out for an empty cell: {len(skipped)} rows of the table.")
        healthy = self._healthy_labels(rows)
        locate = _locator(Path(self.table).expanduser().parent)
        listing.visits = [_visit(name, group, healthy, locate) for name, group in _group(rows)]
        absent = [role for role in ("age", "sex") if role not in rows[0].cells]
        listing.notes += [
            f"The table has no {role} column. If it goes by another name, set corpus.columns.{role}."
            for role in absent
        ]
        return listing

    def _read(self) -> list[Row]:
        if not self.table:
            raise CorpusError("name your spreadsheet: corpus.table=FILE")
        columns = asdict(self.columns)
        mapped = [role for role, name in columns.items() if name != role and role not in _REQUIRED]
        try:
            path = Path(self.table).expanduser()
            return read_table(
                path, columns, [*_REQUIRED, *mapped], encoding=self.encoding, sheet=self.sheet
            )
        except MissingColumnsError as error:
            advice = f"If it has another name, set corpus.columns.{error.roles[0]}=NAME."
            if "speaker" in error.roles:
                advice += (
                    " The speaker column cannot be left out: without it one person's recordings "
                    "can fall on both sides of a split, which inflates every score."
                )
            raise CorpusError(f"{error}. {advice}") from error

    def _healthy_labels(self, rows: list[Row]) -> set[str]:
        given = self.healthy if isinstance(self.healthy, tuple) else (self.healthy,)
        healthy = {fold(str(label)) for label in given}
        labels = {fold(row.cells["label"]): row for row in reversed(rows)}
        if not healthy & set(labels):
            raise CorpusError(
                f"{self.table}: none of the labels {sorted(labels)[:20]} is known to mean healthy; "
                "set corpus.healthy=LABEL"
            )
        for label, row in labels.items():
            opposite = label.startswith(("un", "ab", "non", "not"))
            if (
                label not in healthy
                and not opposite
                and difflib.get_close_matches(label, healthy, 1, 0.82)
            ):
                raise CorpusError(
                    f"{row.where}: is {label!r} a misspelt healthy label? Correct it, or list every "
                    "healthy label in corpus.healthy"
                )
        return healthy


def _group(rows: list[Row]) -> list[tuple[str, list[Row]]]:
    """Name each visit and gather its rows. Without a visit column, a speaker's utterances are one."""
    spellings: dict[str, str] = {}
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        cells, speaker = row.cells, fold(row.cells["speaker"])
        if spellings.setdefault(speaker.lstrip("0"), speaker) != speaker:
            other = spellings[speaker.lstrip("0")]
            raise CorpusError(f"{row.where}: are speakers {speaker!r} and {other!r} one person?")
        visit = cells.get("visit") or (
            "" if "utterance" in cells else cells["file"].replace("\\", "/")
        )
        groups[speaker, fold(visit)].append(Row(row.where, cells | {"visit": visit}))
    unique = len({visit for _, visit in groups if visit}) == len(groups)
    roles = ("visit",) if unique else ("speaker", "visit")
    return [("/".join(filter(None, map(g[0].cells.get, roles))), g) for g in groups.values()]


def _visit(name: str, rows: list[Row], healthy: set[str], locate: Callable[[str], Path]) -> Visit:
    def agreed(role: str, values: list[T], default: T) -> T:
        if len(set(values)) > 1:
            raise CorpusError(f"{rows[-1].where}: the rows of visit {name} disagree on the {role}")
        return values[0] if values else default

    recordings: dict[str, Path] = {}
    for row in rows:
        utterance, path = (
            fold(row.cells.get("utterance", DEFAULT_UTTERANCE)),
            locate(row.cells["file"]),
        )
        if recordings.setdefault(utterance, path) != path:
            raise CorpusError(
                f"{row.where}: visit {name} already has a recording of this utterance; tell the "
                "recordings apart in the visit or utterance column"
            )
    label = agreed("label", [fold(row.cells["label"]) for row in rows], "")
    return Visit(
        id=name,
        speaker=" ".join(rows[0].cells["speaker"].split()),
        diagnoses=() if label in healthy else (label,),
        recordings=recordings,
        age=agreed("age", [age for row in rows if (age := _age(row)) is not None], math.nan),
        sex=agreed("sex", [sex for row in rows if (sex := _sex(row))], ""),
        corpus="own",
    )


def _age(row: Row) -> float | None:
    text = fold(row.cells.get("age", "")).lstrip("'+")
    if text in _BLANK or text == "none":
        return None
    match = _AGE.fullmatch(text)
    if not match or (age := float(match[1].replace(",", "."))) > 120:
        raise CorpusError(f"{row.where}: age {text!r} is not a number of years from 0 to 120")
    return age


def _sex(row: Row) -> str:
    text = fold(row.cells.get("sex", ""))
    if text not in _SEXES:
        raise CorpusError(f"{row.where}: sex {text!r} is unclear; write f or m, or leave it empty")
    return _SEXES[text]


def _locator(base: Path) -> Callable[[str], Path]:
    """Find files as Windows and macOS would: whatever the slashes, letter case and accent form."""

    @cache
    def names(folder: Path) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for entry in folder.glob("*"):
            index[fold(entry.name)].append(entry)
        return index

    def locate(text: str) -> Path:
        path = base
        for name in Path(text.replace("\\", "/")).parts:
            alike = names(path).get(fold(name), [])
            path = alike[0] if len(alike) == 1 else path / name
        return path

    return locate
