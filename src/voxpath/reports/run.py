"""The report of a training run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from voxpath.arrays import Array, Arrays, part
from voxpath.decision.policy import Policy
from voxpath.evaluation import audit
from voxpath.evaluation.dataset import commonest_reasons
from voxpath.evaluation.outer import CLEAN, SITE_OUT
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.ratings import by_site
from voxpath.evaluation.results import Results
from voxpath.reports import figures, reject_figures, tables
from voxpath.reports.canvas import render
from voxpath.reports.exhibits import EXHIBITS, MOMENT_COLUMNS, moments
from voxpath.reports.pages import page
from voxpath.reports.published import beside_published
from voxpath.visits import Exclusion


@dataclass(frozen=True)
class Section:
    """One method's part of the report."""

    figures: dict[str, bytes]
    subgroups: list[dict[str, Any]]
    sites: list[dict[str, Any]]
    moments: list[dict[str, Any]]


def method_section(
    tests: Mapping[str, Predictions],
    shuffled: Arrays,
    exhibits: Arrays,
    traits: Mapping[str, Array],
    policy: Policy,
    mark: str,
) -> Section:
    """Audit one method and draw its figures. `mark` is stamped on each."""
    table, drawn, sites = tests[CLEAN], {}, []
    for scale in table.scales:
        draw = partial(figures.agreement, table=table.rated(), scale=scale)
        drawn[f"{scale}_agreement"] = render(draw, mark=mark)
    if table.scales and "site" in table.columns:
        trained_on = {CLEAN: "all sites", SITE_OUT: "the other sites"}
        sites = by_site(
            {text: tests[key].rated() for key, text in trained_on.items() if key in tests}
        )
    if not table.classes:
        return Section(drawn, [], sites, [])
    table = table.labelled()
    drawn |= _class_figures(table, shuffled, exhibits, traits, policy, mark)
    space = part("feature_space", exhibits)
    described = moments(space, table.classes) if space else []
    return Section(drawn, audit.subgroups(table), sites, described)


def _class_figures(
    table: Predictions,
    shuffled: Arrays,
    exhibits: Arrays,
    traits: Mapping[str, Array],
    policy: Policy,
    mark: str,
) -> dict[str, bytes]:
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
    return drawn


def overview_figure(predictions: Mapping[str, Predictions], mark: str = "") -> bytes:
    return render(partial(figures.overlaid_roc, tables=predictions), (8.0, 4.0), mark)


def run_report(
    results: Results,
    sections: Mapping[str, Section],
    heads: Mapping[str, Mapping[str, Mapping[str, Mapping[str, float]]]],
    excluded: list[Exclusion],
    overview: bytes | None,
) -> bytes:
    """`report.html`. `heads` are metrics by method, head and test."""
    comparison, scales = results.comparison, next(iter(results.predictions.values())).scales
    titles = {key: key.replace("auc", "AUC") for key in audit.GROUP_COLUMNS}
    methods = [
        {
            "name": name,
            "metrics": results.metrics[name],
            "verdict": audit.verdict(name, comparison),
            "caveats": audit.age_caveat(sections[name].subgroups),
            "figures": sections[name].figures,
            "subgroups": tables.Table.of(sections[name].subgroups, titles, 2),
            "moments": tables.Table.of(sections[name].moments, {c: c for c in MOMENT_COLUMNS}),
            "heads": tables.heads(heads[name], scales),
            "sites": tables.Table.of(
                sites := sections[name].sites, {key: key for row in sites for key in row}, 2
            ),
            "pairs": tables.pairs(row for row in comparison if row["method"] == name),
        }
        for name in results.info.methods
    ]
    return page(
        "run.html",
        info=results.info,
        scales=scales,
        rankings=tables.rankings(results.metrics),
        classes=_classes(results),
        overview=overview,
        methods=methods,
        leaks=results.leaks,
        published=beside_published([results], unrun=False),
        metrics=results.metrics,
        grids={name: tables.grid(leak.table) for name, leak in results.leaks.items() if leak.table},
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
