"""The outer loop. It knows no method by name."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from voxpath.arrays import Array, Arrays, nest, part
from voxpath.cache import Cache, digest
from voxpath.detector.fitted import Fitted
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.predictions import Predictions
from voxpath.methods.base import Method, Rows
from voxpath.parallel import run_jobs
from voxpath.training.train import Recipe, restore, train
from voxpath.versions import code_digest

_SHUFFLES = 2


@dataclass(frozen=True)
class Outcome:
    """What a run learns about one method."""

    predictions: Predictions
    shuffled: Arrays
    """Out-of-fold probabilities after shuffling each named input, shape (visits, shuffles, classes)."""
    fitted: Fitted
    exhibits: Arrays


def cross_validate(
    methods: Mapping[str, Method], dataset: Dataset, plan: Plan, recipe: Recipe, cache: Cache
) -> dict[str, Outcome]:
    """Test each method on every split and fit it for shipping. Each finished fit is cached."""
    splits = [*plan.splits, (plan.shipped, None)]
    utterances, y, speakers = len(dataset.utterances), dataset.y, dataset.speakers
    context = digest(code_digest(), dataset.data_hash, dataset.origin, dataset.analysis, y, recipe)
    keys = {
        name: [digest(context, method, *split) for split in splits]
        for name, method in methods.items()
    }
    done = {key: cache.get(key) for each in keys.values() for key in each}
    jobs = {}
    for name, method in methods.items():
        rows = dataset.rows.only(method.extractors())
        for key, (seen, test) in zip(keys[name], splits, strict=True):
            if done[key] is None:
                training = (rows.subset(seen), y[seen], speakers[seen])
                unseen = None if test is None else rows.subset(test)
                jobs[key] = (key, method, training, unseen, utterances, recipe, cache)
    done |= zip(jobs, run_jobs(_fit_and_test, list(jobs.values()), "Folds"), strict=True)
    tested = np.concatenate([test for _, test in plan.splits])
    outcomes = {}
    for name, method in methods.items():
        *folds, final = (done[key] or {} for key in keys[name])
        pooled = {
            key: np.concatenate([fold[key] for fold in folds])[np.argsort(tested)]
            for key in folds[0]
        }
        predictions = Predictions.of(dataset, np.sort(tested), plan.fold, pooled)
        outcomes[name] = Outcome(
            predictions, part("shuffled", pooled), restore(method, final), part("exhibit", final)
        )
    return outcomes


def _fit_and_test(
    key: str,
    method: Method,
    training: tuple[Rows, Array, Array],
    unseen: Rows | None,
    utterances: int,
    recipe: Recipe,
    cache: Cache,
) -> Arrays:
    """The test visits arrive without labels, and are touched only after the fit."""
    result = train(method, *training, recipe, cache)
    if unseen is not None:
        fitted = restore(method, result)
        x = fitted.transform(unseen)
        scores = fitted.score(x)
        result = dataclasses.asdict(fitted.decide(scores, recipe.policy)) | {"scores": scores}
        result |= nest("column", fitted.grades(x))
        if recipe.policy.rule == "hull":
            half = recipe.policy.half_width(part("policy", fitted.arrays))
            result["column.reject_half_width"] = np.full(len(x), half)
        result |= nest(
            "shuffled", _shuffle_inputs(fitted, x, np.array(method.input_names(utterances)), recipe)
        )
    cache.put(key, result)
    return result


def _shuffle_inputs(fitted: Fitted, x: Array, inputs: Array, recipe: Recipe) -> Arrays:
    random = np.random.default_rng(recipe.seed)
    donors = np.concatenate([random.permutation(len(x)) for _ in range(_SHUFFLES)])
    shuffled, own, others = {}, np.tile(x, (_SHUFFLES, 1)), x[donors]
    for name in dict.fromkeys(inputs.tolist()):
        scores = fitted.score(np.where(inputs == name, others, own))
        probabilities = fitted.decide(scores, recipe.policy).probabilities
        shuffled[name] = probabilities.reshape(_SHUFFLES, len(x), -1).swapaxes(0, 1)
    return shuffled
