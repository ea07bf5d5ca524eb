"""Spreadsheets as people save them."""

import csv
import io
import json
import re
import subprocess
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxpath.corpora import workbook
from voxpath.errors import CorpusError
from voxpath.names import canonical

MAX_BYTES = 32 * 2**20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_HEADER_WITHIN = 30
"""Rows from the top, which leaves room for a title and notes."""
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a"))
_Grid = list[list[str]]


@dataclass(frozen=True)
class Row:
    """The cells of one line, by role. A column that the table lacks is absent."""

    where: str
    cells: dict[str, str]


@dataclass(frozen=True)
class _Line:
    """A candidate for the header."""

    grid: str
    """The sheet's name, or the delimiter."""
    index: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class MissingColumnsError(CorpusError):
    """No line of the table names every required column."""

    def __init__(self, message: str, roles: list[str]) -> None:
        super().__init__(message)
        self.roles = roles


def read_table(
    path: Path,
    columns: Mapping[str, str],
    required: Sequence[str],
    *,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    others: bool = False,
) -> list[Row]:
    """Read the `columns` (role to heading) of a CSV file or workbook.

    The header is the first line that has every `required` heading. That also tells which delimiter
    or sheet is meant, so titles, notes and empty rows do no harm. With `others`, each further
    heading is a role too.
    """
    if not path.is_file():
        raise CorpusError(f"{path}: file not found")
    if path.stat().st_size > MAX_BYTES:
        raise CorpusError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    delimited = path.suffix.lower() not in _WORKBOOKS
    grids = dict(_delimited(path, encoding) if delimited else _sheets(path, sheet))
    lines = [
        _Line(name, index, cells)
        for name, grid in grids.items()
        for index, cells in enumerate(grid[:_HEADER_WITHIN])
        if any(cells)
    ]
    if not lines:
        raise CorpusError(f"{path}: the table is empty")

    def lacking(line: _Line, roles: Iterable[str]) -> list[str]:
        headings = set(map(_heading, line.cells))
        return [role for role in roles if _heading(columns[role]) not in headings]

    complete = [line for line in lines if not lacking(line, required)]
    if not complete:
        # The header has the most of the known headings; failing that, it is wider than a title.
        header = min(lines, key=lambda line: (len(lacking(line, columns)), -len(line.filled)))
        missing = lacking(header, required)
        wanted = ", ".join(repr(columns[role]) for role in missing)
        found = ", ".join(map(repr, header.filled))[:300]
        raise MissingColumnsError(f"{path}: no column {wanted} among {found}", missing)
    header, sheets = complete[0], sorted({line.grid for line in complete})
    grid = grids[header.grid]
    if not delimited and len(sheets) > 1:
        raise CorpusError(f"{path}: sheets {sheets} each hold a table; set corpus.sheet")
    if delimited and any("\n" in cell for cells in grid for cell in cells):
        _parse(path, path.read_text(encoding), header.grid, strict=True)  # a stray quote eats rows
    if others:
        named = set(map(_heading, columns.values()))
        columns = {**columns, **{c: c for c in header.filled if _heading(c) not in named}}
    return list(_rows(path, grid, header.index, columns, delimited=delimited))


def _rows(
    path: Path, grid: _Grid, start: int, columns: Mapping[str, str], *, delimited: bool
) -> Iterator[Row]:
    header = [_heading(cell) for cell in grid[start]]
    places = {
        role: header.index(h) for role, name in columns.items() if (h := _heading(name)) in header
    }
    for role, place in places.items():
        if header.count(header[place]) > 1:
            raise CorpusError(f"{path}: two columns are called {columns[role]!r}")
    for line, cells in enumerate(grid[start + 1 :], start + 2):
        where = f"{path}, line {line}"
        if delimited and any(cells[len(header) :]):
            raise CorpusError(
                f"{where}: more cells than headings; quote any that hold the delimiter"
            )
        values = {
            role: cells[place] if place < len(cells) else "" for role, place in places.items()
        }
        repeated = all(_heading(values[role]) == header[place] for role, place in places.items())
        if any(values.values()) and not repeated:
            yield Row(where, values)


def _heading(text: str) -> str:
    return canonical(text.replace("_", " ").replace("-", " ")).strip("#*: ")


def _text(cell: str) -> str:
    return cell and unicodedata.normalize("NFC", cell).translate(_INVISIBLE).strip()


def _delimited(path: Path, encoding: str) -> Iterator[tuple[str, _Grid]]:
    try:
        text = path.read_text(encoding)
    except (UnicodeError, LookupError) as error:
        raise CorpusError(
            f"{path}: not {encoding.removesuffix('-sig')} text. Save it as 'CSV UTF-8' or as .xlsx, "
            "or name its encoding, as in corpus.encoding=cp1252 or corpus.encoding=utf-16"
        ) from error
    for delimiter in ",;\t|":
        yield delimiter, _parse(path, text, delimiter, strict=False)


def _parse(path: Path, text: str, delimiter: str, *, strict: bool) -> _Grid:
    grid: _Grid = []
    try:
        for cells in csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
        ):
            grid.append([_text(cell) for cell in cells])
    except csv.Error as error:
        raise CorpusError(
            f"{path}, line {len(grid) + 1}: a quote is not closed ({error})"
        ) from error
    return grid


def _sheets(path: Path, only: str | None) -> Iterator[tuple[str, _Grid]]:
    command = [sys.executable, "-P", workbook.__file__, str(path), *([only] if only else [])]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    lines = done.stdout.splitlines()
    names = [json.loads(line) for line in lines[::2]]
    if done.returncode and re.search("memory|cell limit", done.stderr, re.IGNORECASE):
        place = f"sheet {names[-1]!r}" if names else "a sheet"
        raise CorpusError(
            f"{path}: {place} spans more than {workbook.MAX_CELLS:,} cells. Look for a stray cell "
            "with Ctrl+End and delete it, or save the table alone as CSV"
        )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("python_calamine.")
        raise CorpusError(f"{path}: cannot be read as a workbook ({cause})")
    for name, rows in zip(names, lines[1::2], strict=True):
        yield name, [[_text(cell) for cell in row] for row in json.loads(rows)]
