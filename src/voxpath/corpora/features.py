"""A user's own features: a sheet with a row of numbers for each visit or file."""

import math
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from voxpath.arrays import Array
from voxpath.corpora.ratings import number
from voxpath.corpora.table import MissingColumnsError, Row, read_table
from voxpath.errors import CorpusError
from voxpath.names import canonical
from voxpath.visits import Visit

_KEYS = ("visit", "file", "speaker")
_PERSON = ("label", "class", "diagnosis", "age", "sex", "gender", "site", "corpus", "date", "id")
_RECORDING = ("utterance", "task", "start", "end", "channel", "fold", "reason", "flags")
_DESCRIPTIONS = {*_KEYS, *_PERSON, *_RECORDING, "unnamed: 0"}
"""Columns that describe a visit. As inputs they would give its class away, or its age."""


@dataclass(frozen=True)
class FeatureSheet:
    """Rows are found by visit, by file or by speaker, whichever the sheet allows first."""

    path: Path
    columns: tuple[str, ...]
    rows: list[Row]
    values: Array

    @classmethod
    def read(cls, file: str, columns: Sequence[str], never: Collection[str]) -> "FeatureSheet":
        """`never` are further headings that are no features, such as the label's."""
        path, known = Path(file).expanduser(), _DESCRIPTIONS | set(map(canonical, never))
        if taken := [name for name in columns if canonical(name) in known]:
            raise CorpusError(f"{path}: {taken[0]!r} describes the visit, and is no feature")
        rows = _read(path, columns)
        others = (name for name in rows[0].cells if canonical(name) not in known)
        names = tuple(columns or (name for name in others if _has_numbers(rows, name)))
        if not names:
            raise CorpusError(f"{path}: no column of features")
        numbers = [[number(row, name) for name in names] for row in rows]
        return cls(path, names, rows, np.array(numbers, float))

    def of(self, visits: Sequence[Visit], y: Array) -> Array:
        """The visits' rows. Those of one visit's several files stand side by side."""
        found = self._find(visits)
        x = np.array([self.values[rows].ravel() for rows in found])
        for name, column in zip(self.columns, x[y >= 0].T, strict=False):
            pairs = set(zip(np.nan_to_num(column, nan=math.inf), y[y >= 0], strict=True))
            if 1 < len({value for value, _ in pairs}) == len(pairs) == len(set(y[y >= 0])):
                raise CorpusError(f"{self.path}: {name!r} is the class under another name")
        return x

    def _find(self, visits: Sequence[Visit]) -> list[list[int]]:
        index: dict[str, list[int]] = {}
        for place, row in enumerate(self.rows):
            for name in self._names(row):
                index.setdefault(name, []).append(place)
        found = []
        for visit in visits:
            paths = list(dict.fromkeys(visit.recordings.values()))
            ways = [
                [f"visit {canonical(visit.id)}"],
                [f"file {canonical(os.path.abspath(path))}" for path in paths],
                [f"name {canonical(path.name)}" for path in paths],
                [f"speaker {canonical(visit.speaker)}"],
            ]
            names = next((way for way in ways if all(name in index for name in way)), None)
            if names is None:
                raise CorpusError(f"{self.path}: no row for visit {visit.id} ({paths[0].name})")
            if twice := next((index[name] for name in names if len(index[name]) > 1), None):
                raise CorpusError(f"{self.rows[twice[1]].where}: a second row for visit {visit.id}")
            found.append([index[name][0] for name in names])
        used = [row for rows in found for row in rows]
        if len(set(used)) < len(used) and {"visit", "file"} & set(self.rows[0].cells):
            shared = self.rows[int(np.bincount(used).argmax())]
            raise CorpusError(f"{shared.where}: this row fits several visits; give whole paths")
        if len(set(map(len, found))) > 1:
            raise CorpusError(f"{self.path}: visits differ in their files; give one row per visit")
        return found

    def _names(self, row: Row) -> set[str]:
        visit, file, speaker = (row.cells.get(key, "").replace("\\", "/") for key in _KEYS)
        names = set()
        if visit:
            names |= {f"visit {canonical(each)}" for each in (visit, f"{speaker}/{visit}")}
        if file:
            places = (os.path.abspath(file), os.path.abspath(self.path.parent / file))
            names |= {f"file {canonical(place)}" for place in places}
            names.add(f"name {canonical(PurePosixPath(file).name)}")
        return names or {f"speaker {canonical(speaker)}"}


def _has_numbers(rows: list[Row], column: str) -> bool:
    """Otherwise it holds remarks, or nothing."""
    return any(row.cells[column].lstrip("+-−.,")[:1].isdigit() for row in rows)


def _read(path: Path, columns: Sequence[str]) -> list[Row]:
    roles, fault = {name: name for name in (*_KEYS, *columns)}, None
    for key in _KEYS:
        try:
            rows = read_table(path, roles, [key, *columns], others=not columns)
        except MissingColumnsError as error:
            fault = error if not fault or key not in error.roles else fault
            continue
        if not rows:
            raise CorpusError(f"{path}: the table is empty")
        return [row for row in rows if any(row.cells.get(each) for each in _KEYS)] or rows
    raise CorpusError(f"{fault}. Features need a column visit, file or speaker.")
