"""The papers' own protocols. Each lets test data into training, to show what that buys.

Nothing here runs unless `protocol=paper` asks for it, and nothing here yields a model.
"""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from voxpath import metrics
from voxpath.arrays import Array, softmax
from voxpath.cache import Cache
from voxpath.decision import hull
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.statistics import rejection_metrics
from voxpath.methods.attractor import ChaosNeighbours, HmmDissimilarity
from voxpath.methods.base import Method, Rows
from voxpath.methods.fuzzy import Fuzzy
from voxpath.methods.lpc import LpcDiscriminant
from voxpath.models.discriminant import discriminants, fit_discriminants
from voxpath.models.prototypes import nearest_scores, select_prototypes
from voxpath.parallel import run_jobs
from voxpath.training.settings import Recipe
from voxpath.training.train import pose

_GRID = list(itertools.product(range(3, 11), *[(2.0, 2.1, 2.2, 2.3, 2.4)] * 2))
_HMM_GRID = list(itertools.product((5, 7, 10), (3, 5), (64, 128, 256)))
"""Embedding dimensions, states and codebook sizes."""


@dataclass(frozen=True)
class Leak:
    """The figures that a paper's protocol gives."""

    description: str
    metrics: dict[str, float]
    table: list[dict[str, Any]] = field(default_factory=list)


def has_protocol(method: Method) -> bool:
    chui = isinstance(method, Fuzzy) and method.balancing == "cgan" and method.neighbours > 0
    return chui or isinstance(method, LpcDiscriminant | HmmDissimilarity | ChaosNeighbours)


def paper_protocol(
    method: Method, dataset: Dataset, plan: Plan, recipe: Recipe, cache: Cache
) -> Leak:
    """Evaluate a method for which `has_protocol` holds in the way its paper did."""
    if isinstance(method, LpcDiscriminant):
        return _frames_at_random(method, dataset, plan, recipe)
    if isinstance(method, HmmDissimilarity):
        return _prototypes_outside_the_loop(method, dataset, recipe.seed)
    if isinstance(method, ChaosNeighbours):
        return _each_recording_left_out(method, dataset, recipe.seed)
    return _tuned_on_test_folds(method, dataset, plan, recipe.seed, cache)


def _figures(y: Array, predicted: Array, scores: Array) -> dict[str, float]:
    tnr, tpr = metrics.tnr_tpr(y, predicted, scores.shape[1])
    rates = {"uar": metrics.uar(y, predicted), "tnr": tnr, "tpr": tpr, "eqa": (tnr + tpr) / 2}
    return rates | {"auc": metrics.macro_auc(y, softmax(scores)), "n_tested": len(y), "leaky": 1}


def _best_threshold(y: Array, scores: Array) -> Array:
    """Choices at the minimum cost point of the very rows that are scored."""
    if scores.shape[1] > 2:
        return np.asarray(scores.argmax(axis=1))
    score = scores[:, 1] - scores[:, 0]
    return (score > hull.minimum_cost_point(hull.roc(y > 0, score))).astype(int)


def _frames_at_random(
    method: LpcDiscriminant, dataset: Dataset, plan: Plan, recipe: Recipe
) -> Leak:
    visits = method.frames(dataset.rows)
    x, y = np.vstack(visits), np.repeat(dataset.y, [len(frames) for frames in visits])
    test, design = np.split(np.random.default_rng(recipe.seed).permutation(len(y)), [len(y) // 5])

    def scored(design: Array, test: Array) -> Array:
        state = fit_discriminants(
            x[design], y[design], np.ones(len(y))[design], quadratic=method.quadratic
        )
        return discriminants(state, x[test])

    scores, truth = scored(design, test), y[test]
    figures = _figures(truth, _best_threshold(truth, scores), scores)
    rule = recipe.policy.fit(scores, truth)
    decided = recipe.policy.decide(rule, scores)
    columns = {
        "label": truth,
        "decision": decided.action,
        "decision_without_reject": decided.action_without_reject,
        "score": scores[:, 1] - scores[:, 0],
        **{f"p_{name}": decided.probabilities[:, k] for k, name in enumerate(dataset.classes)},
    }
    if recipe.policy.rule == "hull":
        columns["reject_half_width"] = np.full(len(truth), recipe.policy.half_width(rule))
    figures |= rejection_metrics(Predictions(dataset.classes, columns), recipe.policy.costs)
    # Single frames are harder than whole visits, so the like-for-like figure is per frame too.
    fold = np.repeat(plan.fold, [len(frames) for frames in visits])
    unseen = np.vstack([scored(fold != k, fold == k) for k in range(fold.max() + 1)])
    truth = np.concatenate([y[fold == k] for k in range(fold.max() + 1)])
    figures["frame_auc_on_unseen_speakers"] = honest = metrics.macro_auc(truth, softmax(unseen))
    description = (
        f"Single frames, which score AUC {honest:.3f} when split by speaker, "
        "split 80/20 at random with thresholds picked on the test frames"
    )
    return Leak(description, figures)


def _prototypes_outside_the_loop(method: HmmDissimilarity, dataset: Dataset, seed: int) -> Leak:
    rows = dataset.rows.only(method.extractors())
    settings = [dict(zip(("dimension", "states", "words"), c, strict=True)) for c in _HMM_GRID]
    jobs = [(replace(method, **each), rows, dataset.y, seed) for each in settings]
    cells = run_jobs(_score_hmm, jobs, "Leaky grid")
    table = [
        each | {name: cell[name] for name in ("accuracy", "tnr", "tpr", "auc")}
        for each, cell in zip(settings, cells, strict=True)
    ]
    description = (
        f"The best of {len(cells)} settings, each with its codebook, prototypes and threshold "
        "chosen once, outside leave-one-out over recordings"
    )
    return Leak(description, max(cells, key=lambda cell: cell["accuracy"]), table)


def _score_hmm(method: HmmDissimilarity, rows: Rows, y: Array, seed: int) -> dict[str, float]:
    x = pose(method, rows, y, seed)[1].x
    between, random = method.dissimilarities(x, x), np.random.default_rng(seed)
    members = (random.permutation(np.flatnonzero(y == k)) for k in range(y.max() + 1))
    pool = np.concatenate([each[: round(0.7 * len(each))] for each in members])
    points = between[:, pool[select_prototypes(between[np.ix_(pool, pool)], y[pool], method.gamma)]]
    return _leave_one_out(points, y, method.neighbours)


def _each_recording_left_out(method: ChaosNeighbours, dataset: Dataset, seed: int) -> Leak:
    points = pose(method, dataset.rows, dataset.y, seed)[1].x
    description = "Leave-one-out over recordings, with the threshold picked on their scores"
    return Leak(description, _leave_one_out(points, dataset.y, method.neighbours))


def _leave_one_out(points: Array, y: Array, neighbours: int) -> dict[str, float]:
    others = ~np.eye(len(y), dtype=bool)
    scores = np.vstack(
        [nearest_scores(points[~rest], points[rest], y[rest], neighbours) for rest in others]
    )
    predicted = _best_threshold(y, scores)
    return _figures(y, predicted, scores) | {"accuracy": float(np.mean(predicted == y))}


def _tuned_on_test_folds(
    method: Method, dataset: Dataset, plan: Plan, seed: int, cache: Cache
) -> Leak:
    rows = dataset.rows.only(method.extractors())
    jobs = [
        (method, rows.subset(train), dataset.y[train], rows.subset(test), seed, cache)
        for train, test in plan.splits
    ]
    scores = np.concatenate(run_jobs(_score_grid, jobs, "Leaky grid"), axis=1)
    y = np.concatenate([dataset.y[test] for _, test in plan.splits])
    cells = [_figures(y, s.argmax(axis=1), s) for s in scores]
    table = [
        {
            "clusters": clusters,
            "omega_n": omega_n,
            "omega_0": omega_0,
            "tnr": cell["tnr"],
            "tpr": cell["tpr"],
        }
        for (clusters, omega_n, omega_0), cell in zip(_GRID, cells, strict=True)
    ]
    description = (
        f"The best of {len(_GRID)} settings of clusters and exponents, picked on the test folds"
    )
    return Leak(description, max(cells, key=lambda cell: cell["eqa"]), table)


def _score_grid(
    method: Method, train: Rows, y: Array, test: Rows, seed: int, cache: Cache
) -> Array:
    learned, problem = pose(method, train, y, seed)
    (problem,), x = method.prepare([problem], cache), method.transform(learned, test)
    candidates = (
        replace(method, clusters=n, omega_n=shared, omega_0=own) for n, shared, own in _GRID
    )
    scores = np.array([candidate.score(candidate.fit(problem), x) for candidate in candidates])
    return np.asarray(
        scores - np.log(np.bincount(problem.y))
    )  # classes count equally, as in `predicted`
