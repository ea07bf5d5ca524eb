"""A clinic's own recordings, described by a spreadsheet."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar, TypeVar

from msgspec.structs import asdict

from voxpath.audio.sound import MAX_CHANNELS, MAX_SECONDS
from voxpath.corpora.base import Corpus, Listing
from voxpath.corpora.labels import check_labels, is_blank, names_nobody
from voxpath.corpora.ratings import rating, scale_names
from voxpath.corpora.table import MissingColumnsError, Row, read_table
from voxpath.errors import ConfigError, CorpusError
from voxpath.names import canonical, skeleton
from voxpath.parts import Part, Span, task_named
from voxpath.settings import Settings
from voxpath.visits import MAX_AGE, UNNAMED, Exclusion, Visit, sex_from

T = TypeVar("T")
_Labels = tuple[str | int, ...] | str | int
_AGE = re.compile(r"(\d{1,3}(?:[.,]\d+)?(?:e[+-]?\d{1,2})?) ?(?:y|yrs?|years?)?")
_SECONDS = re.compile(r"((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,2})?) ?(?:s|secs?|seconds?)?")
_CHANNELS = {str(n): n for n in range(1, MAX_CHANNELS + 1)} | {
    "left": 1,
    "l": 1,
    "right": 2,
    "r": 2,
}


class Columns(Settings, frozen=True):
    """The heading of each column."""

    file: str = "file"
    speaker: str = "speaker"
    label: str | None = "label"
    visit: str = "visit"
    utterance: str = "utterance"
    age: str = "age"
    sex: str = "sex"
    start: str | None = "start"
    end: str | None = "end"
    channel: str | None = "channel"
    site: str | None = None


class Own(Corpus, frozen=True, tag="own"):
    """One row per recording, with paths relative to the table."""

    credit: ClassVar[str] = "The user's own recordings and labels."
    public: ClassVar[bool] = False

    table: str = ""
    columns: Columns = Columns()
    healthy: _Labels = ("healthy", "normal", "control")
    """The label, or labels, that mean no disorder."""
    unlabelled: _Labels = ()
    """Labels, such as `pending`, whose rows are left out."""
    disorders: _Labels = ()
    """Labels that are disorders although they look healthy or like no label."""
    ratings: tuple[str, ...] | str = ()
    """The headings of numeric columns to predict. With these, the label is optional."""
    encoding: str = "utf-8-sig"
    sheet: str | None = None

    def present(self) -> bool:
        return True

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        healthy, unlabelled, disorders = map(
            _canonical_labels, (self.healthy, self.unlabelled, self.disorders)
        )
        scales = scale_names([self.ratings] if isinstance(self.ratings, str) else self.ratings)
        listing, rows = Listing(), []
        places: dict[str, str] = {}
        for row in self._read(scales):
            cells = row.cells
            label = canonical(cells.get("label", ""))
            blank = is_blank(label) and label not in (*healthy, *disorders)
            if blank or label in unlabelled:
                cells.pop("label", None)
            rated = bool(scales) and all(rating(row, scale) is not None for scale in scales)
            gaps = {
                "file": not cells["file"],
                "speaker": names_nobody(cells["speaker"]),
                "label or rating" if scales else "label": "label" not in cells and not rated,
                "utterance": cells.get("utterance") == "",
            }
            if lacking := [role for role, gap in gaps.items() if gap]:
                reason = f"no {' or '.join(lacking)}: {row.where}"
                listing.excluded.append(Exclusion(cells["speaker"], reason, cells["file"]))
            else:
                rows.append(row)
                if "label" in cells:
                    places.setdefault(label, row.where)
        if not rows:
            raise CorpusError(f"{self.table}: no row has a file, a speaker and a label or rating")
        if skipped := listing.excluded:
            listing.notes.append(
                f"Left out for an empty or unknown entry: {len(skipped)} rows of the table."
            )
        if places:
            check_labels(
                self.table, places, healthy=healthy, unlabelled=unlabelled, disorders=disorders
            )
        locate = _locator(Path(self.table).expanduser().parent)
        listing.visits = [
            _visit(name, group, healthy, list(scales), locate) for name, group in _group(rows)
        ]
        if "utterance" not in rows[0].cells and utterances and all(map(task_named, utterances)):
            listing.visits = [visit.as_utterances(UNNAMED, utterances) for visit in listing.visits]
        absent = [role for role in ("age", "sex") if role not in rows[0].cells]
        listing.notes += [
            f"The table has no {role} column. If it goes by another name, set corpus.columns.{role}."
            for role in absent
        ]
        return listing

    def _read(self, scales: dict[str, str]) -> list[Row]:
        if not self.table:
            raise CorpusError("name your spreadsheet: corpus.table=FILE")
        columns = {role: name for role, name in asdict(self.columns).items() if name is not None}
        if "label" not in columns and not scales:
            raise CorpusError("without a label column, name one to predict: corpus.ratings=[NAME]")
        required = ["file", "speaker", *(scales or ["label"])]
        required += [role for role, name in columns.items() if name != role]
        try:
            path = Path(self.table).expanduser()
            roles = list(dict.fromkeys(required))
            return read_table(
                path, columns | scales, roles, encoding=self.encoding, sheet=self.sheet
            )
        except MissingColumnsError as error:
            advice = f"If it has another name, set corpus.columns.{error.roles[0]}=NAME."
            if error.roles[0] in scales:
                advice = "Check corpus.ratings."
            if "speaker" in error.roles:
                advice += (
                    " The speaker column cannot be left out: without it one person's recordings "
                    "can fall on both sides of a split, which inflates every score."
                )
            raise CorpusError(f"{error}. {advice}") from error


def _canonical_labels(given: _Labels) -> list[str]:
    return [canonical(str(label)) for label in (given if isinstance(given, tuple) else [given])]


def _group(rows: list[Row]) -> list[tuple[str, list[Row]]]:
    """Name each visit and gather its rows. Without a visit column, a speaker's utterances are one."""
    spellings: dict[str, str] = {}
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        written = " ".join(row.cells["speaker"].split())
        speaker = spellings.setdefault(skeleton(written), written)
        if canonical(speaker) != canonical(written):
            raise CorpusError(
                f"{row.where}: are speakers {written!r} and {speaker!r} one person? Spell them "
                "alike if so, and give one another code if not"
            )
        visit = row.cells.get("visit", "")
        if not visit and "utterance" not in row.cells:
            visit = row.cells["file"].replace("\\", "/")
        cells = row.cells | {"speaker": speaker, "visit": visit}
        groups[speaker, canonical(visit)].append(Row(row.where, cells))
    unique = len({visit for _, visit in groups if visit}) == len(groups)
    roles = ("visit",) if unique else ("speaker", "visit")
    return [("/".join(filter(None, map(g[0].cells.get, roles))), g) for g in groups.values()]


def _visit(
    name: str, rows: list[Row], healthy: list[str], scales: list[str], locate: Callable[[str], Path]
) -> Visit:
    def agreed(role: str, values: list[T], default: T) -> T:
        if len(set(values)) > 1:
            raise CorpusError(f"{rows[-1].where}: the rows of visit {name} disagree on the {role}")
        return values[0] if values else default

    recordings: dict[str, Path] = {}
    by_utterance = defaultdict(list)
    for row in rows:
        utterance, path = (
            canonical(row.cells.get("utterance", UNNAMED)),
            locate(row.cells["file"]),
        )
        if recordings.setdefault(utterance, path) != path:
            raise CorpusError(
                f"{row.where}: visit {name} already has a recording of this utterance; tell the "
                "recordings apart in the visit or utterance column"
            )
        by_utterance[utterance].append(row)
    parts = {}
    for utterance, own in by_utterance.items():
        channel = agreed("channel", [n for row in own if (n := _channel(row))], 0)
        try:
            parts[utterance] = Part.of(channel or None, [s for row in own if (s := _span(row))])
        except ConfigError as error:
            raise CorpusError(f"{own[-1].where}: {error}") from error
    labels = [canonical(row.cells["label"]) for row in rows if "label" in row.cells]
    label, ratings = agreed("label", labels, ""), {}
    for scale in scales:
        given = [value for row in rows if (value := rating(row, scale)) is not None]
        ratings[scale] = agreed(scale, given, math.nan)
    return Visit(
        id=name,
        speaker=rows[0].cells["speaker"],
        diagnoses=(label,) if labels and label not in healthy else (),
        recordings=recordings,
        age=agreed("age", [age for row in rows if (age := _age(row)) is not None], math.nan),
        sex=agreed("sex", [sex for row in rows if (sex := _sex(row))], ""),
        corpus="own",
        label=label,
        parts=parts,
        labelled=bool(labels),
        ratings=ratings,
        site=agreed("site", [canonical(r.cells["site"]) for r in rows if r.cells.get("site")], ""),
    )


def _age(row: Row) -> float | None:
    text = canonical(row.cells.get("age", "")).lstrip("'+")
    if is_blank(text) or text == "none":
        return None
    match = _AGE.fullmatch(text)
    if not match or (age := float(match[1].replace(",", "."))) > MAX_AGE:
        raise CorpusError(f"{row.where}: age {text!r} is not a number of years from 0 to {MAX_AGE}")
    return age


def _channel(row: Row) -> int | None:
    text = canonical(row.cells.get("channel", ""))
    if is_blank(text):
        return None
    if not (number := _CHANNELS.get(text.removesuffix(".0"))):
        raise CorpusError(
            f"{row.where}: channel {text!r} is not left, right or a number from 1 to 8"
        )
    return number


def _span(row: Row) -> Span | None:
    start, end = (_seconds(row, role) for role in ("start", "end"))
    if start is None and end is None:
        return None
    span = Span(start or 0, math.inf if end is None else end)
    if span.start_s >= span.end_s:
        raise CorpusError(f"{row.where}: the end must come after the start")
    return span


def _seconds(row: Row, role: str) -> float | None:
    text = canonical(row.cells.get(role, "")).lstrip("'+")
    if is_blank(text):
        return None
    match = _SECONDS.fullmatch(text)
    if not match or (seconds := float(match[1].replace(",", "."))) > MAX_SECONDS:
        raise CorpusError(
            f"{row.where}: {role} {text!r} is not a number of seconds up to {MAX_SECONDS}. If that "
            f"column means something else, set corpus.columns.{role}=null"
        )
    return seconds


def _sex(row: Row) -> str:
    text = canonical(row.cells.get("sex", ""))
    sex = "" if is_blank(text) else sex_from(text)
    if sex is None:
        raise CorpusError(f"{row.where}: sex {text!r} is unclear; write f or m, or leave it empty")
    return sex


def _locator(base: Path) -> Callable[[str], Path]:
    """Find files as Windows and macOS would: whatever the slashes, letter case and accent form."""

    @cache
    def names(folder: Path) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for entry in folder.glob("*"):
            index[canonical(entry.name)].append(entry)
        return index

    def locate(text: str) -> Path:
        path = base
        for name in Path(text.replace("\\", "/")).parts:
            alike = names(path).get(canonical(name), [])
            path = alike[0] if len(alike) == 1 else path / name
        return path

    return locate
