"""One page for one patient."""

import datetime
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from voxpath.audio.find import find_recordings
from voxpath.detector.grouping import group_visits
from voxpath.detector.predict import Detector, Options, Prediction, part_of, sex_of
from voxpath.errors import AudioError, ConfigError
from voxpath.files import to_csv, write_atomically
from voxpath.privacy import keep_from_git
from voxpath.reports import gauges
from voxpath.reports.assessment import Assessment, Recording, assess
from voxpath.reports.order import BY_STATED_DATE, order_visits, short_names
from voxpath.reports.pages import check_page_path, page
from voxpath.reports.picture import TOP_HZ
from voxpath.settings import Settings, parse

MAX_FILES = 24
_CHARTED = 4
_BOOKKEEPING = ("A subset of", "Left out for", "Visits left out", "The recordings hold")
"""Notes on a training run that its model's card keeps, and a patient's page has no room for."""


class Heading(Settings, frozen=True):
    """What the examiner writes on the page."""

    patient: str = ""
    examiner: str = ""
    notes: str = ""


def report(
    model: Detector,
    paths: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    patient: str = "",
    examiner: str = "",
    notes: str = "",
    dates: Sequence[datetime.date | str] = (),
    one_visit: bool = False,
    **options: Unpack[Options],
) -> list[Prediction]:
    """Write a printable page on one person's visits, and return their results, oldest first.

    The order is that of `dates`, one per visit; or of the dates in their names; or that of `paths`.
    """
    model.policy(**options)
    output, days = Path(output), parse(list(map(str, dates)), list[datetime.date], "date")
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    files = find_recordings(given)
    check_count(len(files))
    check_page_path(output)
    groups = group_visits(files, model.card.utterances, one_visit=one_visit)
    order, basis = order_visits(groups, given, days)
    names = short_names(list(order))
    if len(names) > 1:
        print(f"Visits, oldest first, {basis}: {', '.join(names)}", file=sys.stderr)
    visits = [
        assess(model, name, day, [Recording(f, part_of(options)) for f in groups[key]], options)
        for name, (key, day) in zip(names, order.items(), strict=True)
    ]
    if all(visit.result["duration_s"] is None for visit in visits):
        raise AudioError(f"{visits[-1].result['file']}: {visits[-1].result['reason']}")
    content = patient_page(model, visits, Heading(patient, examiner, notes), options, basis)
    write_atomically(output, content, private=True)
    keep_from_git(output.parent, [output.name])
    return [visit.result for visit in visits]


def check_count(files: int) -> None:
    if not 1 <= files <= MAX_FILES:
        raise ConfigError(
            f"a report is for one person and takes 1 to {MAX_FILES} files, not {files}"
        )


def patient_page(
    model: Detector,
    visits: Sequence[Assessment],
    heading: Heading,
    options: Options,
    basis: str = BY_STATED_DATE,
) -> bytes:
    """`visits` are oldest first, on that `basis`."""
    card, latest, policy = model.card, visits[-1], model.policy(**options)
    age, sex, head = options.get("age"), sex_of(options), latest.result["head"]
    grades, measures = gauges.grades(card, visits), gauges.measures(card, visits, age, sex)
    followed = [each for each in (*grades[:1], *measures) if each.before is not None]
    return page(
        "patient.html",
        card=card,
        heading=heading,
        today=datetime.date.today(),
        age=age,
        sex=sex,
        visits=visits,
        places=_places(visits),
        basis=basis,
        grades=grades,
        measures=measures,
        charts=followed[:_CHARTED],
        policy=policy,
        prevalence=model.prevalence(policy),
        as_tested=policy == card.policy,
        tested=card.head(head).validated[latest.condition] if head else {},
        caveats=[each for each in card.caveats if not each.startswith(_BOOKKEEPING)],
        top_khz=TOP_HZ // 1000,
    )


def _places(visits: Sequence[Assessment]) -> list[float]:
    """Of each visit along a chart, from 0 to 1: by date if all have their own, and otherwise evenly."""
    days = [visit.date.toordinal() for visit in visits if visit.date]
    steps = days if len(set(days)) == len(visits) else list(range(len(visits)))
    return [(step - steps[0]) / max(steps[-1] - steps[0], 1) for step in steps]


def visits_csv(visits: Sequence[Assessment]) -> str:
    """One row per visit, with the columns of `predict` and `measure`."""
    rows = []
    for visit in visits:
        result = visit.result
        row: dict[str, Any] = {"date": visit.date, "visit": visit.name}
        row |= {"decision": result["decision"], "reason": result["reason"], "head": result["head"]}
        row |= {f"p_{name}": p for name, p in (result["probabilities"] or {}).items()}
        for scale, rating in (result["ratings"] or {}).items():
            row |= {scale: rating["value"], f"{scale}_low": rating["low"]}
            row[f"{scale}_high"] = rating["high"]
        row |= {k: v for k, v in visit.measures.items() if k not in ("reason", "reasons", "flags")}
        rows.append(row)
    return to_csv(rows, list(dict.fromkeys(key for row in rows for key in row)))
