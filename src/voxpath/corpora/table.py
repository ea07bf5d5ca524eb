"""Spreadsheets as people save them."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxpath.errors import CorpusError

MAX_BYTES = 32 * 2**20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_HEADER_WITHIN = 30
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a"))
_Grid = list[list[str]]


@dataclass(frozen=True)
class Row:
    """The cells of one line, by role. A column that the table lacks is absent."""

    where: str
    cells: dict[str, str]


class MissingColumnsError(CorpusError):
    """No line of the table names every required column."""

    def __init__(self, message: str, roles: list[str]) -> None:
        super().__init__(message)
        self.roles = roles


def fold(text: str) -> str:
    """The form in which names are compared: without case or stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_table(
    path: Path,
    columns: Mapping[str, str],
    required: Sequence[str],
    *,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
) -> list[Row]:
    """Read the `columns` (role to heading) of a CSV file or workbook.

    The header is the first line that has every `required` heading. That also tells which delimiter
    or sheet is meant, so titles, notes and empty rows do no harm.
    """
    if not path.is_file():
        raise CorpusError(f"{path}: file not found")
    if path.stat().st_size > MAX_BYTES:
        raise CorpusError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    workbook = path.suffix.lower() in _WORKBOOKS
    grids = dict(_sheets(path, sheet) if workbook else _delimited(path, encoding))
    headers = [
        (
            [role for role in required if _heading(columns[role]) not in map(_heading, cells)],
            name,
            i,
        )
        for name, grid in grids.items()
        for i, cells in enumerate(grid[:_HEADER_WITHIN])
        if any(cells)
    ]
    if not headers:
        raise CorpusError(f"{path}: the table is empty")
    missing, name, start = min(headers, key=lambda header: len(header[0]))
    if missing:
        wanted = ", ".join(repr(columns[role]) for role in missing)
        found = ", ".join(map(repr, filter(None, grids[name][start])))[:300]
        raise MissingColumnsError(f"{path}: no column {wanted} among {found}", missing)
    if workbook and len(complete := {sheet for lacking, sheet, _ in headers if not lacking}) > 1:
        raise CorpusError(f"{path}: sheets {sorted(complete)} each hold a table; set corpus.sheet")
    if not workbook and any("\n" in cell for cells in grids[name] for cell in cells):
        _parse(path, path.read_text(encoding), name, strict=True)  # a stray quote swallows rows
    return list(_rows(path, grids[name], start, columns, delimited=not workbook))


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
    return fold(text.replace("_", " ").replace("-", " ")).strip("#*: ")


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return unicodedata.normalize("NFC", str(cell)).translate(_INVISIBLE).strip()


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
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_path(path)
        for name in workbook.sheet_names if only is None else [only]:
            sheet = workbook.get_sheet_by_name(
                name, load_merged_cells=path.suffix.lower() != ".ods"
            )
            cells = sheet.to_python(skip_empty_area=False)
            for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in cells[top + 1 : bottom + 1]:  # a cell merged over rows applies to each
                    row[column : column + 1] = cells[top][column : column + 1]
            yield name, [[_text(cell) for cell in row] for row in cells]
    except CalamineError as error:
        raise CorpusError(f"{path}: cannot be read as a workbook ({error})") from error
