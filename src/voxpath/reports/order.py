"""The order of one patient's visits. A wrong one turns a recovery into a decline."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from voxpath.errors import ConfigError

BY_DATE = "by the dates in their names"
BY_STATED_DATE = "by their dates"
AS_GIVEN = "in the order given"
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def order_visits(
    visits: Mapping[str, Sequence[Path]], given: Sequence[Path], stated: Sequence[date] = ()
) -> tuple[dict[str, date | None], str]:
    """The names of `visits` with any dates, oldest first, and what that order rests on.

    `visits` are in the order of the paths `given`. A folder's alphabet is no order.
    """
    names = list(visits)
    dates = {name: _dates_in(files) for name, files in visits.items()}
    shared = set.intersection(*dates.values())  # such as a birthday, or a folder above them all
    own = {name: found - shared for name, found in dates.items()}
    if len(stated) not in (0, len(names)):
        raise ConfigError(f"give one date for each of the {len(names)} visits, not {len(stated)}")
    if not stated and all(len(found) == 1 for found in own.values()):
        day = {name: found.pop() for name, found in own.items()}
        if len(set(day.values())) == len(names):
            return {name: day[name] for name in sorted(names, key=day.__getitem__)}, BY_DATE
    for path in given:
        inside = [name for name in names if any(path in file.parents for file in visits[name])]
        if len(inside) > 1:
            raise ConfigError(
                f"{path} holds several visits ({', '.join(short_names(inside))}) and nothing tells "
                "their order. Give them one by one, oldest first, or put a different date such as "
                "2026-03-01 in the name of each"
            )
    if stated:
        dated = sorted(zip(names, stated, strict=True), key=lambda pair: pair[1])
        return dict(dated), BY_STATED_DATE
    return dict.fromkeys(names), AS_GIVEN


def short_names(names: Sequence[str]) -> list[str]:
    """Paths without the folders that they share."""
    paths = [Path(name).absolute() for name in names]
    common = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(common).as_posix() for path in paths]


def _dates_in(files: Sequence[Path]) -> set[date]:
    found = set()
    for file in files:
        for year, _, month, day in _DATE.findall(str(file)):
            with suppress(ValueError):  # eight digits that are no date
                found.add(date(int(year), int(month), int(day)))
    return found
