"""The model folder of one method of a finished run."""

import msgspec
import numpy as np

from voxpath import __version__
from voxpath.decision.policy import Policy
from voxpath.detector import card
from voxpath.detector.marks import as_array
from voxpath.detector.predict import Detector
from voxpath.detector.store import extractor_versions, model_files
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.outer import CLEAN, HeadOutcome, Outcome
from voxpath.evaluation.overlap import marks_of
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.results import Results
from voxpath.evaluation.statistics import error_rates
from voxpath.experiment.setup import Setup
from voxpath.features.clinical import Clinical
from voxpath.features.fingerprint import Fingerprint
from voxpath.features.variants import Variant
from voxpath.hearing.take import DESCRIPTIONS
from voxpath.models.scaling import fit_link
from voxpath.reports import tables
from voxpath.reports.pages import page
from voxpath.visits import CAPE_V

_TUNED = (
    "The default design of this method was chosen on SVD, VOICED and PVQD recordings, so its "
    "figures on them are somewhat optimistic."
)


def validated_heads(outcome: Outcome) -> dict[str, dict[str, dict[str, float]]]:
    """By head, its metrics in each test and, for a pooled corpus, in each part of the clean test."""
    tested = ((head, own) for head, own in outcome.heads.items() if own.tables)
    return {head.name: _validated(own, outcome.policy) for head, own in tested}


def _validated(outcome: HeadOutcome, policy: Policy) -> dict[str, dict[str, float]]:
    parts, clean = dict(outcome.tables), outcome.tables[CLEAN]
    corpora = np.unique(clean["corpus"]).tolist()
    if len(corpora) > 1:
        parts |= {f"{CLEAN}, {name}": clean.where(clean["corpus"] == name) for name in corpora}
    return {name: error_rates(table, policy.costs) for name, table in parts.items()}


def trained_model(
    setup: Setup,
    dataset: Dataset,
    plan: Plan,
    results: Results,
    name: str,
    outcome: Outcome,
    caveats: list[str],
) -> Detector | None:
    """None for a control run, and for a method that saves no model."""
    if setup.settings.controls or not setup.methods[name].stored:
        return None
    info, y, public = results.info, dataset.y[plan.shipped], setup.corpus.open_kinds()
    validated = validated_heads(outcome)
    heads = [
        card.SavedHead(
            **msgspec.structs.asdict(head),
            methods={target: msgspec.to_builtins(fit.method) for target, fit in own.fits.items()},
            validated=validated[head.name],
        )
        for head, own in outcome.heads.items()
    ]
    fits = {head.name: own.fits for head, own in outcome.heads.items()}
    method = next(iter(fits[heads[0].name].values())).method
    top_hz = max((extractor.top_hz for extractor in method.extractors()), default=0)
    utterances = {
        utterance: card.Utterance(
            kind=need.kind,
            vowel=need.vowel,
            bandwidth_hz=min(need.bandwidth_hz, top_hz),
            healthy=_healthy_ranges(dataset, plan, utterance),
        )
        for utterance, need in dataset.needs.items()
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
        heads=heads,
        extractor_versions=extractor_versions(method),
        policy=outcome.policy,
        data=info.data,
        data_hash=info.data_hash,
        visits={name: int(np.sum(y == k)) for k, name in enumerate(info.classes)},
        synthetic=info.synthetic,
        validated=results.metrics[name],
        caveats=[*caveats, _TUNED] if public and method.extractors() else caveats,
        holds_rows=method.holds_rows,
        refused={name: refused.count(k) for k, name in enumerate(info.classes)},
        scales=dataset.scales,
        rating_ends=_rating_ends(dataset),
        healthy_ratings=healthy_ratings(outcome.predictions),
    )
    prints = dataset.rows.features[Fingerprint()]
    marks = [m for row in plan.shipped for m in marks_of(dataset.visits[row], prints[row], public)]
    return Detector(description, fits, as_array(marks))


def _rating_ends(dataset: Dataset) -> dict[str, tuple[float, float]]:
    if not dataset.scales:
        return {}
    ratings = dataset.ratings[np.isfinite(dataset.ratings).all(axis=1)]
    ends = fit_link(ratings)
    lows = np.where(ratings.min(axis=0) >= 0, np.maximum(ends["low"], 0), ends["low"])
    pairs = zip(dataset.scales, lows.tolist(), ends["high"].tolist(), strict=True)
    return {scale: (low, high) for scale, low, high in pairs if scale not in CAPE_V}


def healthy_ratings(table: Predictions) -> dict[str, float]:
    """Of those that have ratings too, since the others may have been judged by another head."""
    if not (table.classes and table.scales):
        return {}
    well = table.rated().where(table.rated().y == 0)
    if len(set(well.speakers)) < card.MIN_REFERENCE:
        return {}
    return {s: round(float(np.percentile(well[f"predicted_{s}"], 95)), 1) for s in table.scales}


def _healthy_ranges(dataset: Dataset, plan: Plan, utterance: str) -> list[card.HealthyRange]:
    well = plan.shipped[((dataset.y == 0) & dataset.having([utterance]))[plan.shipped]]
    if not len(well):
        return []
    once = well[np.unique(dataset.speakers[well], return_index=True)[1]]
    rows = dataset.rows_of([Clinical()], [utterance], Variant()).subset(once)
    return card.healthy_ranges(rows.values(Clinical())[:, 0], rows.age, rows.sex)


def model_folder(model: Detector, decisions: tables.Table | None) -> dict[str, bytes]:
    from voxpath.tracking.serving import mlflow_files

    own = model.card
    readme = page(
        "card.md",
        card=own,
        notice=model.notice,
        decisions=decisions,
        rankings=tables.rankings({own.name: own.validated}),
        heads=tables.heads({head.name: head.validated for head in own.heads}, own.scales),
        prevalence=model.prevalence(own.policy),
        descriptions=DESCRIPTIONS,
    )
    return model_files(model) | mlflow_files(own) | {"README.md": readme}
