"""More than one pass of the outer loop: with other folds, or with fewer training speakers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from voxpath import metrics
from voxpath.arrays import Array
from voxpath.cache import Cache
from voxpath.errors import CorpusError
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan, plan_folds, require_speakers, strata
from voxpath.evaluation.outer import HeadOutcome, Outcome, cross_validate
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.ratings import main_errors
from voxpath.evaluation.settings import CrossValidation
from voxpath.methods.base import Method
from voxpath.splits import speaker_folds
from voxpath.training.settings import Recipe

_PARTS = 4
"""The learning curve trains on one, two and three of these parts of the training speakers."""


def evaluate(
    methods: Mapping[str, Method],
    dataset: Dataset,
    plan: Plan,
    cv: CrossValidation,
    recipe: Recipe,
    cache: Cache,
) -> dict[str, Outcome]:
    """`cross_validate` on `plan`, and on whatever else `cv` asks for."""
    passes = [cross_validate(methods, dataset, plan, recipe, cache)]
    for repeat in range(1, cv.repeats):
        seed = int(np.random.SeedSequence([recipe.seed, repeat]).generate_state(1)[0])
        other = plan_folds(dataset, cv, seed)
        own = msgspec.structs.replace(recipe, seed=seed)
        passes.append(cross_validate(methods, dataset, _testing(other, other.splits), own, cache))
    outcomes = {name: _pooled([each[name] for each in passes]) for name in methods}
    clean = msgspec.structs.replace(recipe, conditions=False)
    for parts in range(1, _PARTS) if cv.learning_curve else ():
        try:
            thinned = cross_validate(
                methods, dataset, _thinned(plan, dataset, parts, recipe), clean, cache
            )
        except CorpusError:  # too few speakers of some class for this point of the curve
            continue
        for name, outcome in thinned.items():
            outcomes[name].fewer[parts / _PARTS] = outcome.predictions
    return outcomes


def learning_curve(outcomes: Mapping[str, Outcome], seed: int) -> list[dict[str, Any]]:
    """Each method's UAR or RMSE by the share of training speakers, and what all of them add to that."""
    rows = []
    for name, outcome in outcomes.items():
        if not outcome.fewer:
            continue
        whole = _measured(outcome.predictions.once(), seed)
        for share, table in {**outcome.fewer, 1.0: outcome.predictions.once()}.items():
            own = _measured(table, seed)
            row = {"method": name, "share": share, "value": float(own[0])}
            row["measure"] = f"{table.scales[0]} RMSE" if table.scales else "UAR"
            row["low"], row["high"] = metrics.interval(own[1:])
            gains = own - whole if table.scales else whole - own
            row["gain"] = float(gains[0])
            row["gain_low"], row["gain_high"] = metrics.interval(gains[1:])
            rows.append(row)
    return rows


def _measured(table: Predictions, seed: int) -> Array:
    """The main measure, followed by its bootstrap values."""
    table = table.rated() if table.scales else table
    weights = metrics.bootstrap_weights(table.speakers, seed)
    weights = np.vstack([np.ones(weights.shape[1]), weights])
    if table.scales:
        return main_errors(table, weights)
    return metrics.uars(table.y, table["predicted"], weights)


def _testing(plan: Plan, splits: list[tuple[Array, Array]]) -> Plan:
    """A plan that saves no model."""
    return Plan(plan.fold, splits, shipped=plan.shipped[:0])


def _thinned(plan: Plan, dataset: Dataset, parts: int, recipe: Recipe) -> Plan:
    """The same tests. Each smaller training set lies within the larger ones."""
    splits, speakers, groups = [], dataset.speakers, strata(dataset)
    for train, test in plan.splits:
        kept = train[speaker_folds(speakers[train], groups[train], _PARTS, recipe.seed) < parts]
        require_speakers(dataset, kept, recipe.inner_folds, "the learning curve")
        splits.append((kept, test))
    return _testing(plan, splits)


def _pooled(repeats: Sequence[Outcome]) -> Outcome:
    """With the first one's saved model and figures."""
    first = repeats[0]
    heads = {
        head: HeadOutcome(_joined([each.heads[head].tables for each in repeats]), own.fits)
        for head, own in first.heads.items()
    }
    shuffled = {k: np.concatenate([each.shuffled[k] for each in repeats]) for k in first.shuffled}
    tables = _joined([each.tables for each in repeats])
    return replace(first, tables=tables, heads=heads, shuffled=shuffled)


def _joined(repeats: Sequence[Mapping[str, Predictions]]) -> dict[str, Predictions]:
    return {
        test: Predictions.repeated([each[test] for each in repeats if test in each])
        for test in repeats[0]
    }
