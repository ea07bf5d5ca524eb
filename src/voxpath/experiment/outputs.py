"""The files of a run."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from voxpath.arrays import Arrays, part
from voxpath.detector.card import SYNTHETIC
from voxpath.detector.predict import Detector
from voxpath.evaluation import audit
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.outer import CLEAN, Outcome
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.resampling import learning_curve
from voxpath.evaluation.results import Results
from voxpath.evaluation.statistics import COMPARISON_COLUMNS, ROC_GRID, detection_rates
from voxpath.experiment.models import model_folder, validated_heads
from voxpath.experiment.publish import as_json
from voxpath.experiment.setup import Setup
from voxpath.features.clinical import MODEL_MEASURES, Clinical, measure_columns
from voxpath.features.measures import HEADLINE, why_missing
from voxpath.files import to_csv
from voxpath.methods.base import Method
from voxpath.parallel import run_jobs
from voxpath.reports import tables
from voxpath.reports.run import method_section, overview_figures, run_report
from voxpath.reports.study import Study, decision_table

TOP_FILES = (
    "run.json",
    "metrics.json",
    "comparison.csv",
    "excluded.csv",
    "measures.csv",
    "roc.csv",
    "roc.svg",
    "ranking.tex",
    "tables.tex",
    "methods.txt",
    "report.html",
)
ModelMaker: TypeAlias = Callable[[Results, str, Outcome, list[str]], Detector | None]
"""From a method's name, outcome and caveats to its model, if it has one to save."""


def run_files(
    results: Results,
    setup: Setup,
    outcomes: Mapping[str, Outcome],
    dataset: Dataset,
    plan: Plan,
    make_model: ModelMaker,
) -> dict[str, bytes]:
    """Everything but the manifest, by path."""
    info, excluded, settings = results.info, dataset.excluded, setup.settings
    comparison = results.comparison
    marks = {
        "synthetic voices": info.synthetic,
        "from a LEAKY run": info.leaky,
        "shuffled labels": settings.cv.shuffle_labels,
    }
    mark = ", ".join(text for text, applies in marks.items() if applies)
    traits = _traits(dataset, plan)
    heads = {name: validated_heads(outcome) for name, outcome in outcomes.items()}
    curve = learning_curve({name: outcomes[name] for name in info.methods}, info.seed)
    jobs: list[tuple[Any, ...]] = [
        (method_section, o.tables, o.shuffled, o.exhibits, traits, o.policy, mark, info.seed)
        for o in outcomes.values()
    ]
    jobs.append((overview_figures, results.classified, settings.decision.prevalence, curve, mark))
    *by_method, drawn = run_jobs(operator.call, jobs, "Figures")
    sections = dict(zip(outcomes, by_method, strict=True))
    latex = (f"{table.text('latex_booktabs')}\n" for table in tables.rankings(results.metrics))
    files = {
        "metrics.json": as_json(results.metrics),
        "comparison.csv": to_csv(comparison, COMPARISON_COLUMNS).encode(),
        "excluded.csv": to_csv(map(asdict, excluded), ("visit", "file", "reason")).encode(
            errors="replace"
        ),
        "measures.csv": measures_csv(dataset),
        "ranking.tex": "\n".join(latex).encode(),
    }
    files |= {f"{name}.svg": svg for name, svg in drawn.items()}
    if curve:
        files["learning_curve.csv"] = to_csv(curve, list(curve[0])).encode()
    if results.classified:
        files["roc.csv"] = _roc_csv(results.classified)
    study = Study.of(results, dataset, plan)
    files["methods.txt"] = f"{study.paragraph}\n".encode()
    files["report.html"], files["tables.tex"] = run_report(
        results, study, sections, heads, drawn, curve
    )
    for name, outcome in outcomes.items():
        section = sections[name]
        own = {f"{figure}.svg": svg for figure, svg in section.figures.items()}
        for test, table in outcome.tables.items():
            file = "predictions.csv" if test == CLEAN else f"predictions_{test}.csv"
            own[file] = table.to_csv().encode()
        records = {
            "heads.csv": tables.head_records(heads[name]),
            "subgroups.csv": section.subgroups,
            "sites.csv": section.sites,
            "moments.csv": section.moments,
        }
        for file, rows in records.items():
            if rows:
                own[file] = to_csv(rows, list({key: 0 for row in rows for key in row})).encode()
        if search := part("pareto_front", outcome.exhibits):
            own["pareto_front.csv"] = _search_csv(setup.methods[name], search)
        caveats = [
            audit.verdict(name, comparison),
            *audit.age_caveat(section.subgroups),
            *(note for note in info.notes if note != SYNTHETIC),  # the notice says that
        ]
        if model := make_model(results, name, outcome, caveats):
            decisions = decision_table(results, name)
            own |= {f"model/{file}": data for file, data in model_folder(model, decisions).items()}
        files |= {f"{name}/{file}": data for file, data in own.items()}
    for name, leak in results.leaks.items():
        if leak.table:
            files[f"{name}_leaky/leaky_grid.csv"] = to_csv(leak.table, list(leak.table[0])).encode()
    return files


def measures_csv(dataset: Dataset) -> bytes:
    """The clinical measures of every recording that takes part, with the reason for any gap."""
    rows = []
    for visit, takes in zip(dataset.visits, dataset.rows.features[Clinical()], strict=True):
        for utterance, take in zip(dataset.utterances, takes, strict=True):
            if take:
                values = dict(zip(MODEL_MEASURES, take["values"].round(5).tolist(), strict=True))
                row = {"visit": visit.id, "utterance": utterance, "reason": why_missing(values)}
                rows.append(row | values)
    return to_csv(rows, ("visit", "utterance", *MODEL_MEASURES, "reason")).encode()


def recordings_csv(dataset: Dataset) -> bytes:
    """Whose recording each name in `FeatureFiles` stands for."""
    rows = [
        {"visit": visit.id, "utterance": name, "key": key}
        for visit, keys in zip(dataset.visits, dataset.keys, strict=True)
        for name, key in keys.items()
    ]
    return to_csv(rows, ("visit", "utterance", "key")).encode()


def _traits(dataset: Dataset, plan: Plan) -> Arrays:
    """For the tested visits with a class: age, and the measures of the first utterance that each has."""
    rows, tested = dataset.rows, (plan.fold >= 0) & (dataset.y >= 0)
    firsts = [next(filter(None, takes))["values"] for takes in rows.features[Clinical()]]
    measures = np.array(firsts)[tested][:, measure_columns(*HEADLINE)]
    return {"Age": rows.age[tested], **dict(zip(HEADLINE.values(), measures.T, strict=True))}


def _roc_csv(predictions: Mapping[str, Predictions]) -> bytes:
    """On a common grid of false alarm rates, which suits `dvc plots`."""
    columns = {"false_alarm_rate": ROC_GRID} | {
        name: detection_rates(table) for name, table in predictions.items()
    }
    rows = np.column_stack(list(columns.values())).round(4).tolist()
    return to_csv((dict(zip(columns, row, strict=True)) for row in rows), list(columns)).encode()


def _search_csv(method: Method, search: Arrays) -> bytes:
    columns = [*method.space, "tnr", "tpr", *method.objectives, "on_front", "chosen"]
    chosen = np.arange(len(search["front"])) == search["chosen"]
    rows = np.column_stack(
        [search["settings"], search["objectives"], search["front"], chosen]
    ).tolist()
    return to_csv((dict(zip(columns, row, strict=True)) for row in rows), columns).encode()
