"""Print the cells of a workbook as lines of JSON. `table.py` runs this file as a process.

calamine allocates each sheet's whole rectangle, and aborts if it cannot: one stray cell in a far
corner would take the caller down with it.
"""

import json
import sys
import zipfile
from collections import defaultdict
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

MAX_CELLS = 20_000_000
"""The reader allocates a sheet's whole rectangle, so one stray cell could fill the memory."""
_MAX_MEMORY = 2 * 2**30
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_Merged = list[tuple[tuple[int, int], tuple[int, int]]]


def print_sheets(path: str, only: str | None = None) -> None:
    """Each sheet's name, before it is loaded, and then its rows."""
    from python_calamine import CalamineWorkbook

    ods = path.lower().endswith(".ods")
    workbook = CalamineWorkbook.from_path(path)
    merged_in_ods = _merged_in_ods(path) if ods else {}
    for name in workbook.sheet_names if only is None else [only]:
        print(json.dumps(name), flush=True)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=not ods)
        last_row, last_column = sheet.end or (0, 0)
        if (last_row + 1) * (last_column + 1) > MAX_CELLS:
            raise MemoryError
        cells: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        merged = merged_in_ods.get(name, []) if ods else sheet.merged_cell_ranges
        for (top, column), (bottom, _) in merged:
            for row in cells[top + 1 : bottom + 1]:  # a cell merged over rows applies to each
                row[column : column + 1] = cells[top][column : column + 1]
        print(json.dumps([[_text(cell) for cell in row] for row in cells]), flush=True)


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return str(getattr(cell, "value", cell))  # an error's value is its text, such as #REF!


def _merged_in_ods(path: str) -> dict[str, _Merged]:
    """By sheet. calamine reports merged cells for Excel's formats only."""
    with zipfile.ZipFile(path) as archive:
        content = ElementTree.fromstring(archive.read("content.xml"))
    merged = defaultdict(list)
    for table in content.iter(f"{_ODS}table"):
        top = 0
        for row in table.iter(f"{_ODS}table-row"):
            column = 0
            for cell in row:
                if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    corners = ((top, column), (top + span - 1, column))
                    merged[table.get(f"{_ODS}name", "")].append(corners)
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))
    return merged


if __name__ == "__main__":
    with suppress(ImportError, ValueError, OSError):  # not every system has these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    print_sheets(*sys.argv[1:])
