"""Search on inner folds, pick a Pareto point, calibrate on its out-of-fold scores, then refit."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from voxpath import metrics
from voxpath.arrays import Array, Arrays, nest, part
from voxpath.cache import Cache
from voxpath.decision.calibration import calibrate, fit_calibrator
from voxpath.decision.policy import Policy
from voxpath.detector.fitted import Fitted
from voxpath.methods.base import Method, Problem
from voxpath.settings import Settings
from voxpath.splits import speaker_folds
from voxpath.training.cohort import Cohort
from voxpath.training.search import Search, pareto_front, run_search


class Recipe(Settings, frozen=True):
    """Everything that shapes a fit apart from the method and the data."""

    search: Search = Search()
    policy: Policy = Policy()
    inner_folds: Annotated[int, Meta(ge=2)] = 3
    balance_age: bool = False
    seed: int = 0


@dataclass(frozen=True)
class _Trial:
    settings: dict[str, Any]
    objectives: list[float]
    scores: Array


def train(method: Method, cohort: Cohort, recipe: Recipe, cache: Cache) -> Arrays:
    """Fit a detector to `cohort`. `restore` turns the result into one; `exhibit.*` is for figures."""
    encoder, whole = cohort.encoded(method, recipe.seed, balance_age=recipe.balance_age)
    fold = speaker_folds(cohort.speakers, cohort.y, recipe.inner_folds, recipe.seed)
    held = [fold == k for k in range(recipe.inner_folds)]
    *inner, final = method.prepare([_subset(whole, ~rows) for rows in held] + [whole], cache)
    classes, trials = int(whole.y.max()) + 1, []

    def evaluate(settings: dict[str, Any]) -> list[float]:
        candidate, scores, own = replace(method, **settings), np.empty((len(fold), classes)), []
        for problem, rows in zip(inner, held, strict=True):
            state = candidate.fit(problem)
            scores[rows] = candidate.score(state, whole.x[rows])
            own.append([sign * float(state[name]) for name, sign in method.objectives.items()])
        predicted = calibrate(fit_calibrator(scores, whole.y, whole.weights), scores).argmax(axis=1)
        objectives = [*metrics.tnr_tpr(whole.y, predicted, classes), *np.mean(own, axis=0).tolist()]
        trials.append(_Trial(settings, objectives, scores))
        return objectives

    run_search(method, evaluate, recipe.search, recipe.seed)
    objectives = np.array([trial.objectives for trial in trials])
    front = pareto_front(objectives)
    chosen = int(np.argmax(np.where(front, objectives[:, :2].sum(axis=1), -np.inf)))
    best = trials[chosen]
    exhibits = method.exhibits(cohort.rows, encoder, final)
    if method.space:
        signs = [1, 1, *method.objectives.values()]
        tried = np.array(
            [[trial.settings[name] for name in method.space] for trial in trials], float
        )
        search = {"objectives": objectives * signs, "settings": tried, "front": front}
        exhibits |= nest("pareto_front", search | {"chosen": np.asarray(chosen)})
    return (
        nest("chosen", {name: np.asarray(value) for name, value in best.settings.items()})
        | nest("fitted.encoder", encoder)
        | nest("fitted.model", replace(method, **best.settings).fit(final))
        | nest("fitted.policy", recipe.policy.fit(best.scores, whole.y, whole.weights))
        | nest("exhibit", exhibits)
    )


def restore(method: Method, trained: Arrays) -> Fitted:
    """The detector that `train` fitted."""
    chosen = {name: value.item() for name, value in part("chosen", trained).items()}
    return Fitted(replace(method, space={}, **chosen), part("fitted", trained))


def _subset(problem: Problem, rows: Array) -> Problem:
    return Problem(
        problem.x[rows],
        problem.y[rows],
        problem.weights[rows],
        problem.metadata[rows],
        problem.seed,
    )
