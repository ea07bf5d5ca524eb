"""The model folder of one method of a finished run."""

import msgspec
import numpy as np

from voxpath import __version__
from voxpath.decision.policy import Policy
from voxpath.detector import card
from voxpath.detector.predict import Detector
from voxpath.detector.store import extractor_versions, model_files
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.outer import CLEAN, HeadOutcome, Outcome
from voxpath.evaluation.results import Results
from voxpath.evaluation.statistics import error_rates
from voxpath.features.clinical import Clinical
from voxpath.features.variants import Variant
from voxpath.hearing.take import DESCRIPTIONS
from voxpath.reports import tables
from voxpath.reports.pages import page


def validated_heads(outcome: Outcome, policy: Policy) -> dict[str, dict[str, dict[str, float]]]:
    """By head, its metrics in each test and, for a pooled corpus, in each part of the clean test."""
    return {head.name: _validated(own, policy) for head, own in outcome.heads.items()}


def _validated(outcome: HeadOutcome, policy: Policy) -> dict[str, dict[str, float]]:
    parts, clean = dict(outcome.tables), outcome.tables[CLEAN]
    corpora = np.unique(clean["corpus"]).tolist()
    if len(corpora) > 1:
        parts |= {f"{CLEAN}, {name}": clean.where(clean["corpus"] == name) for name in corpora}
    return {name: error_rates(table, policy.costs) for name, table in parts.items()}


def detector(
    results: Results,
    name: str,
    outcome: Outcome,
    dataset: Dataset,
    plan: Plan,
    policy: Policy,
    caveats: list[str],
) -> Detector:
    info, y = results.info, dataset.y[plan.shipped]
    validated = validated_heads(outcome, policy)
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
        policy=policy,
        data=info.data,
        data_hash=info.data_hash,
        visits={name: int(np.sum(y == k)) for k, name in enumerate(info.classes)},
        synthetic=info.synthetic,
        validated=results.metrics[name],
        caveats=caveats,
        holds_rows=method.holds_rows,
        refused={name: refused.count(k) for k, name in enumerate(info.classes)},
        scales=dataset.scales,
    )
    return Detector(description, fits)


def _healthy_ranges(dataset: Dataset, plan: Plan, utterance: str) -> list[card.HealthyRange]:
    well = plan.shipped[((dataset.y == 0) & dataset.having([utterance]))[plan.shipped]]
    if not len(well):
        return []
    once = well[np.unique(dataset.speakers[well], return_index=True)[1]]
    rows = dataset.rows_of([Clinical()], [utterance], Variant()).subset(once)
    return card.healthy_ranges(rows.values(Clinical())[:, 0], rows.age, rows.sex)


def model_folder(model: Detector) -> dict[str, bytes]:
    from voxpath.tracking.serving import mlflow_files

    own = model.card
    readme = page(
        "card.md",
        card=own,
        notice=model.notice,
        rankings=tables.rankings({own.name: own.validated}),
        heads=tables.heads({head.name: head.validated for head in own.heads}, own.scales),
        prevalence=model.prevalence(own.policy),
        descriptions=DESCRIPTIONS,
    )
    return model_files(model) | mlflow_files(own) | {"README.md": readme}
