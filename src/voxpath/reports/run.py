"""The report of a training run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from voxpath.arrays import Array, Arrays, part
from voxpath.decision.policy import Policy
from voxpath.evaluation import audit
from voxpath.evaluation.dataset import commonest_reasons
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.results import Results
from voxpath.reports import figures, reject_figures, tables
from voxpath.reports.canvas import render
from voxpath.reports.exhibits import EXHIBITS
from voxpath.reports.pages import page
from voxpath.visits import Exclusion


@dataclass(frozen=True)
class Section:
    """One method's part of the report."""

    figures: dict[str, bytes]
    subgroups: list[dict[str, Any]]
    reliance: dict[str, float]


def method_section(
    table: Predictions,
    shuffled: Arrays,
    exhibits: Arrays,
    traits: Mapping[str, Array],
    policy: Policy,
    mark: str,
) -> Section:
    """Audit one method and draw its figures. `mark` is stamped on each."""
    plain = (figures.roc, figures.confusion, figures.risk_coverage, figures.calibration)
    drawings = {draw.__name__: partial(draw, table=table) for draw in plain}
    if reliance := audit.reliance(table, shuffled):
        title, unit = "What the model relies on", "AUC lost when shuffled"
        drawings["reliance"] = partial(figures.bars, values=reliance, title=title, unit=unit)
    title, unit = "What its output follows", "Rank correlation within class"
    drawings["correlates"] = partial(
        figures.bars, values=audit.correlates(table, traits), title=title, unit=unit
    )
    if policy.rule == "hull":
        drawings |= {
            name: partial(f, table=table, policy=policy)
            for name, f in reject_figures.FIGURES.items()
        }
    drawn = {name: render(draw, mark=mark) for name, draw in drawings.items()}
    for name, (exhibit, size) in EXHIBITS.items():
        if arrays := part(name, exhibits):
            drawn[name] = render(partial(exhibit, arrays=arrays, classes=table.classes), size, mark)
    return Section(drawn, audit.subgroups(table), reliance)


def overview_figure(predictions: Mapping[str, Predictions], mark: str = "") -> bytes:
    return render(partial(figures.overlaid_roc, tables=predictions), (8.0, 4.0), mark)


def run_report(
    results: Results,
    sections: Mapping[str, Section],
    comparison: list[dict[str, Any]],
    excluded: list[Exclusion],
    overview: bytes,
) -> bytes:
    """`report.html`."""
    titles = {key: key.replace("auc", "AUC") for key in audit.GROUP_COLUMNS}
    methods = [
        {
            "name": name,
            "metrics": results.metrics[name],
            "verdict": audit.verdict(name, comparison),
            "caveats": audit.age_caveat(sections[name].subgroups),
            "figures": sections[name].figures,
            "subgroups": tables.Table.of(sections[name].subgroups, titles, 2),
            "pairs": tables.pairs(row for row in comparison if row["method"] == name),
        }
        for name in results.info.methods
    ]
    return page(
        "run.html",
        info=results.info,
        ranking=tables.ranking(results.metrics),
        classes=_classes(results),
        overview=overview,
        methods=methods,
        leaks=results.leaks,
        metrics=results.metrics,
        grids={name: _grid(leak.table) for name, leak in results.leaks.items() if leak.table},
        excluded=tables.Table(
            ("reason", "count"), [(r, str(n)) for r, n in commonest_reasons(excluded)]
        ),
    )


def _classes(results: Results) -> tables.Table:
    info = results.info
    metrics = results.metrics[info.methods[0]]
    rows = [
        (
            name,
            str(info.visits[name]),
            f"{metrics[f'refused_{name}']:.0f}",
            ", ".join(f"{label} ({count})" for label, count in labels.items()),
        )
        for name, labels in info.labels.items()
    ]
    return tables.Table(("class", "visits judged", "refused", "labels"), rows)


def _grid(cells: list[dict[str, Any]]) -> tables.Table:
    """Chui et al.'s layout: TNR / TPR by exponents (rows) and clusters (columns)."""
    rows: dict[tuple[float, float], list[str]] = {}
    for c in cells:
        rows.setdefault((c["omega_n"], c["omega_0"]), []).append(f"{c['tnr']:.2f} / {c['tpr']:.2f}")
    header = ["ωn", "ω0", *(f"Nc = {n}" for n in sorted({c["clusters"] for c in cells}))]
    return tables.Table(header, [[*map(str, exponents), *row] for exponents, row in rows.items()])
