"""The files of a run."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from voxpath import __version__
from voxpath.arrays import Arrays, part
from voxpath.decision.policy import Policy
from voxpath.detector import card
from voxpath.detector.fitted import Fitted
from voxpath.detector.predict import Detector
from voxpath.detector.store import extractor_versions, model_files
from voxpath.evaluation import audit
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.outer import Outcome
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.results import Results
from voxpath.evaluation.statistics import COMPARISON_COLUMNS, ROC_GRID, detection_rates
from voxpath.experiment.publish import as_json
from voxpath.experiment.settings import Experiment
from voxpath.features.clinical import MODEL_MEASURES, Clinical, measure_columns
from voxpath.features.measures import HEADLINE, why_missing
from voxpath.files import to_csv
from voxpath.hearing.take import DESCRIPTIONS
from voxpath.methods.base import Method
from voxpath.parallel import run_jobs
from voxpath.reports import tables
from voxpath.reports.pages import page

TOP_FILES = (
    "run.json",
    "metrics.json",
    "comparison.csv",
    "excluded.csv",
    "measures.csv",
    "roc.csv",
    "roc.svg",
    "ranking.tex",
    "report.html",
)


def run_files(
    results: Results,
    methods: Mapping[str, Method],
    outcomes: Mapping[str, Outcome],
    dataset: Dataset,
    plan: Plan,
    settings: Experiment,
) -> dict[str, bytes]:
    """Everything but the manifest, by path."""
    from voxpath.reports.run import method_section, overview_figure, run_report

    info, excluded, policy = results.info, dataset.excluded, settings.decision
    comparison = results.comparison
    marks = {
        "synthetic voices": info.synthetic,
        "from a LEAKY run": info.leaky,
        "shuffled labels": settings.cv.shuffle_labels,
    }
    mark = ", ".join(text for text, applies in marks.items() if applies)
    traits = _traits(dataset, plan)
    jobs = [
        (o.predictions, o.shuffled, o.exhibits, traits, policy, mark) for o in outcomes.values()
    ]
    sections = dict(zip(outcomes, run_jobs(method_section, jobs, "Figures"), strict=True))
    overview = overview_figure(results.predictions, mark)
    files = {
        "metrics.json": as_json(results.metrics),
        "comparison.csv": to_csv(comparison, COMPARISON_COLUMNS).encode(),
        "excluded.csv": to_csv(map(asdict, excluded), ("visit", "file", "reason")).encode(
            errors="replace"
        ),
        "measures.csv": measures_csv(dataset),
        "roc.csv": _roc_csv(results.predictions),
        "roc.svg": overview,
        "ranking.tex": f"{tables.ranking(results.metrics).text('latex_booktabs')}\n".encode(),
        "report.html": run_report(results, sections, comparison, excluded, overview),
    }
    for name, outcome in outcomes.items():
        own = {f"{figure}.svg": svg for figure, svg in sections[name].figures.items()}
        own["predictions.csv"] = outcome.predictions.to_csv().encode()
        own["subgroups.csv"] = to_csv(sections[name].subgroups, audit.GROUP_COLUMNS).encode()
        if search := part("pareto_front", outcome.exhibits):
            own["pareto_front.csv"] = _search_csv(methods[name], search)
        if moments := sections[name].moments:
            own["moments.csv"] = to_csv(moments, list(moments[0])).encode()
        if not settings.controls:
            caveats = [
                audit.verdict(name, comparison),
                *audit.age_caveat(sections[name].subgroups),
                *(note for note in info.notes if note != card.SYNTHETIC),  # the notice says that
            ]
            model = _detector(results, name, outcome.fitted, dataset, plan, policy, caveats)
            own |= {f"model/{file}": data for file, data in _model_folder(model).items()}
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
            values = dict(zip(MODEL_MEASURES, take["values"].round(5).tolist(), strict=True))
            rows.append(
                {"visit": visit.id, "utterance": utterance, "reason": why_missing(values)} | values
            )
    return to_csv(rows, ("visit", "utterance", *MODEL_MEASURES, "reason")).encode()


def recordings_csv(dataset: Dataset) -> bytes:
    """Whose recording each name in `FeatureFiles` stands for."""
    rows = [
        {"visit": visit.id, "utterance": name, "key": key}
        for visit, keys in zip(dataset.visits, dataset.keys, strict=True)
        for name, key in zip(dataset.utterances, keys, strict=True)
    ]
    return to_csv(rows, ("visit", "utterance", "key")).encode()


def _traits(dataset: Dataset, plan: Plan) -> Arrays:
    rows, tested = dataset.rows, plan.fold >= 0
    measures = rows.values(Clinical())[tested, 0][:, measure_columns(*HEADLINE)]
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


def _detector(
    results: Results,
    name: str,
    fitted: Fitted,
    dataset: Dataset,
    plan: Plan,
    policy: Policy,
    caveats: list[str],
) -> Detector:
    info, y = results.info, dataset.y[plan.shipped]
    well = plan.shipped[y == 0]
    healthy = dataset.rows.subset(well[np.unique(dataset.speakers[well], return_index=True)[1]])
    top_hz = max((extractor.top_hz for extractor in fitted.method.extractors()), default=0)
    utterances = {
        utterance: card.Utterance(
            kind=need.kind,
            vowel=need.vowel,
            bandwidth_hz=min(need.bandwidth_hz, top_hz),
            healthy=card.healthy_ranges(healthy.values(Clinical())[:, i], healthy.age, healthy.sex),
        )
        for i, (utterance, need) in enumerate(dataset.needs.items())
    }
    tested_only = info.config["cv"]["test_corpus"]
    refused = [k for visit, k in dataset.refused if visit.corpus != tested_only]
    description = card.Card(
        format=card.FORMAT,
        voxpath=__version__,
        name=name,
        experiment=info.experiment,
        classes=info.classes,
        utterances=utterances,
        analysis=dataset.analysis,
        method=msgspec.to_builtins(fitted.method),
        extractor_versions=extractor_versions(fitted.method),
        policy=policy,
        data=info.data,
        data_hash=info.data_hash,
        visits=dict(zip(info.classes, np.bincount(y).tolist(), strict=True)),
        synthetic=info.synthetic,
        validated=results.metrics[name],
        caveats=caveats,
        holds_rows=fitted.method.holds_rows,
        refused={name: refused.count(k) for k, name in enumerate(info.classes)},
    )
    return Detector(description, fitted)


def _model_folder(model: Detector) -> dict[str, Any]:
    from voxpath.tracking.serving import mlflow_files

    ranking = tables.ranking({model.card.name: model.card.validated})
    readme = page(
        "card.md", card=model.card, notice=model.notice, ranking=ranking, descriptions=DESCRIPTIONS
    )
    return model_files(model.card, model.fitted) | mlflow_files(model.card) | {"README.md": readme}
