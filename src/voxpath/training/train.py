"""Search on inner folds, pick a Pareto point, calibrate on its out-of-fold scores, then refit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voxpath.arrays import Array, Arrays, nest, part
from voxpath.cache import Cache
from voxpath.detector.fitted import Fitted
from voxpath.detector.targets import Target
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models.scaling import fit_scaler, scale
from voxpath.splits import speaker_folds
from voxpath.training.search import run_search
from voxpath.training.settings import Recipe


@dataclass(frozen=True)
class _Trial:
    settings: dict[str, Any]
    objectives: list[float]
    scores: Array


def pose(
    method: Method, rows: Rows, y: Array, seed: int, weights: Array | None = None
) -> tuple[Arrays, Problem]:
    """The method's transform, learned from these visits, and these visits transformed by it.

    `y` and `weights` are for each visit, however many variants of it `rows` has.
    """
    learned, variants = method.learn_transform(rows, seed), rows.variants
    weights = np.tile(np.ones(len(y)) if weights is None else weights, variants) / variants
    metadata = scale(fit_scaler(rows.metadata), rows.metadata, 4)
    x, y = method.transform(learned, rows), np.concatenate([y] * variants)
    return learned, Problem(x, y, weights, metadata, seed, variants=variants)


def train(
    method: Method,
    target: Target,
    rows: Rows,
    y: Array,
    speakers: Array,
    recipe: Recipe,
    cache: Cache,
) -> Arrays:
    """Fit one target. `restore` turns the result into a `Fitted`; `exhibit.*` is for figures."""
    strata, weights = target.strata(y), None
    if recipe.balance_age and not method.hears_age():
        from voxpath.balancing.age import overlap_weights

        weights = overlap_weights(target.ill(y), rows.age[: len(y)], rows.sex[: len(y)])
    learned, whole = pose(method, rows, y, recipe.seed, weights)
    fold = np.tile(speaker_folds(speakers, strata, recipe.inner_folds, recipe.seed), rows.variants)
    held = [fold == k for k in range(recipe.inner_folds)]
    *inner, final = method.prepare([whole.subset(~unseen) for unseen in held] + [whole], cache)
    in_order, trials = np.argsort(np.argsort(fold, kind="stable")), []

    def evaluate(settings: dict[str, Any]) -> list[float]:
        candidate, parts, own = method.tuned(settings), [], []
        for problem, unseen in zip(inner, held, strict=True):
            state = candidate.fit(problem)
            parts.append(candidate.score(state, whole.x[unseen]))
            own.append([sign * float(state[name]) for name, sign in method.objectives.items()])
        scores = np.vstack(parts, dtype=float)[in_order]
        objectives = target.merits(whole.y, scores, whole.weights) + np.mean(own, axis=0).tolist()
        trials.append(_Trial(settings, objectives, scores))
        return list(objectives)

    unbeaten = run_search(method, evaluate, recipe.search, recipe.seed)
    objectives = np.array([trial.objectives for trial in trials])
    front = np.isin(np.arange(len(trials)), unbeaten)
    chosen = int(np.argmax(np.where(front, objectives[:, :2].sum(axis=1), -np.inf)))
    best = trials[chosen]
    exhibits = method.exhibits(rows, learned, final)
    if method.space:
        signs = [1, 1, *method.objectives.values()]
        tried = np.array(
            [[trial.settings[name] for name in method.space] for trial in trials], float
        )
        search = {"objectives": objectives * signs, "settings": tried, "front": front}
        exhibits |= nest("pareto_front", search | {"chosen": np.asarray(chosen)})
    policy = target.calibrate(whole.y, best.scores, whole.weights, len(set(speakers)))
    return (
        nest("chosen", {name: np.asarray(value) for name, value in best.settings.items()})
        | nest("fitted.transform", learned)
        | nest("fitted.model", method.tuned(best.settings).fit(final))
        | nest("fitted.policy", policy)
        | nest("exhibit", exhibits)
    )


def restore(method: Method, trained: Arrays) -> Fitted:
    """The detector that `train` fitted."""
    chosen = {name: value.item() for name, value in part("chosen", trained).items()}
    return Fitted(method.tuned(chosen), part("fitted", trained))
