"""The report of a training run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from voxpath.arrays import Array, Arrays, part
from voxpath.decision.policy import Policy
from voxpath.evaluation import audit
from voxpath.evaluation.outer import CLEAN, SITE_OUT
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.ratings import by_site
from voxpath.evaluation.results import ADAPTED, Results
from voxpath.reports import figures, reject_figures, tables
from voxpath.reports.canvas import render
from voxpath.reports.exhibits import EXHIBITS, MOMENT_COLUMNS, moments
from voxpath.reports.pages import page
from voxpath.reports.published import beside_published
from voxpath.reports.study import Study, decision_table, use_table

_WIDE = (8.0, 4.0)
_WARNING = re.compile(r"LEAKY|INFLATED|synthetic|shuffled|too old")
"""Notes that change what the conclusions mean, and so stand above them."""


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
    seed: int,
) -> Section:
    """Audit one method and draw its figures. `mark` is stamped on each."""
    table, drawn, sites = tests[CLEAN], {}, []
    for scale in table.scales:
        draw = partial(figures.agreement, table=table.once().rated(), scale=scale)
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
    return Section(drawn, audit.subgroups(table, seed), sites, described)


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
        figures.bars, values=audit.correlates(table.once(), traits), title=title, unit=unit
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
    return render(partial(figures.overlaid_roc, tables=predictions), _WIDE, mark)


def overview_figures(
    classified: Mapping[str, Predictions],
    prevalence: float | None,
    curve: Sequence[Mapping[str, Any]],
    mark: str,
) -> dict[str, bytes]:
    """Those that show all methods, by name."""
    drawn = {}
    if classified:
        drawn["roc"] = overview_figure(classified, mark)
        draw = partial(figures.decision_curve, tables=classified, prevalence=prevalence)
        drawn["decision_curve"] = render(draw, _WIDE, mark)
    if curve:
        drawn["learning_curve"] = render(partial(figures.learning_curve, rows=curve), _WIDE, mark)
    return drawn


def run_report(
    results: Results,
    study: Study,
    sections: Mapping[str, Section],
    heads: Mapping[str, Mapping[str, Mapping[str, Mapping[str, float]]]],
    overviews: Mapping[str, bytes],
    curve: Sequence[Mapping[str, Any]],
) -> tuple[bytes, bytes]:
    """`report.html`, and its tables as LaTeX. `heads` are metrics by method, head and test."""
    info, comparison = results.info, results.comparison
    scales = next(iter(results.predictions.values())).scales
    methods: list[dict[str, Any]] = []
    for name in info.methods:
        section = sections[name]
        shown = {
            "Decisions by truth": decision_table(results, name),
            "The nonlinear measures by class": tables.Table.of(
                section.moments, {column: column for column in MOMENT_COLUMNS}
            ),
            "By head and condition": tables.heads(heads[name], scales),
            "By site": tables.Table.of(section.sites, {k: k for r in section.sites for k in r}, 2),
            "By group: healthy against any disorder": tables.subgroups(section.subgroups),
            "Against the other methods": tables.pairs(r for r in comparison if r["method"] == name),
        }
        if sum(map(len, heads[name].values())) < 2:
            del shown["By head and condition"]
        methods.append(
            {
                "name": name,
                "metrics": results.metrics[name],
                "verdict": audit.verdict(name, comparison),
                "caveats": audit.age_caveat(section.subgroups),
                "figures": section.figures,
                "tables": {title: table for title, table in shown.items() if table and table.rows},
                "half": next((r for r in curve if (r["method"], r["share"]) == (name, 0.5)), None),
            }
        )
    rankings, use = tables.rankings(results.metrics), use_table(results)
    html = page(
        "run.html",
        info=info,
        warnings=[note for note in info.notes if _WARNING.search(note)],
        scales=scales,
        rankings=rankings,
        use=use,
        study=study,
        overviews=overviews,
        methods=methods,
        adaptation=next((r for r in comparison if _is_adaptation(r)), None),
        leaks=results.leaks,
        published={} if info.config["validation"] else beside_published([results], unrun=False),
        metrics=results.metrics,
        grids={name: tables.grid(leak.table) for name, leak in results.leaks.items() if leak.table},
    )
    captioned = study.tables | {f"Ranking by {each.header[1]}": each for each in rankings}
    captioned |= {"Predictive values and calibration": use} if use.rows else {}
    for method in methods:
        captioned |= {f"{method['name']}. {title}": t for title, t in method["tables"].items()}
    return html, tables.latex(captioned).encode(errors="replace")


def _is_adaptation(pair: Mapping[str, Any]) -> bool:
    return bool(pair["method"] == ADAPTED and pair["rival"] != audit.BASELINE)
