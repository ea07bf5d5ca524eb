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
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models.scaling import fit_scaler, scale
from voxpath.settings import Settings
from voxpath.splits import speaker_folds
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


def pose(
    method: Method, rows: Rows, y: Array, seed: int, *, balance_age: bool = False
) -> tuple[Arrays, Problem]:
    """The method's transform, learned from these visits, and these visits transformed by it."""
    learned = method.learn_transform(rows, seed)
    weights = np.ones(len(y))
    if balance_age and not method.hears_age():
        from voxpath.balancing.age import overlap_weights

        weights = overlap_weights(y > 0, rows.age, rows.sex)
    metadata = scale(fit_scaler(rows.metadata), rows.metadata, 4)
    return learned, Problem(method.transform(learned, rows), y, weights, metadata, seed)


def train(
    method: Method, rows: Rows, y: Array, speakers: Array, recipe: Recipe, cache: Cache
) -> Arrays:
    """Fit a detector. `restore` turns the result into one; `exhibit.*` is for figures."""
    learned, whole = pose(method, rows, y, recipe.seed, balance_age=recipe.balance_age)
    fold = speaker_folds(speakers, y, recipe.inner_folds, recipe.seed)
    held = [fold == k for k in range(recipe.inner_folds)]
    *inner, final = method.prepare([whole.subset(~unseen) for unseen in held] + [whole], cache)
    classes, trials = int(whole.y.max()) + 1, []

    def evaluate(settings: dict[str, Any]) -> list[float]:
        candidate, scores, own = replace(method, **settings), np.empty((len(fold), classes)), []
        for problem, unseen in zip(inner, held, strict=True):
            state = candidate.fit(problem)
            scores[unseen] = candidate.score(state, whole.x[unseen])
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
    exhibits = method.exhibits(rows, learned, final)
    if method.space:
        signs = [1, 1, *method.objectives.values()]
        tried = np.array(
            [[trial.settings[name] for name in method.space] for trial in trials], float
        )
        search = {"objectives": objectives * signs, "settings": tried, "front": front}
        exhibits |= nest("pareto_front", search | {"chosen": np.asarray(chosen)})
    return (
        nest("chosen", {name: np.asarray(value) for name, value in best.settings.items()})
        | nest("fitted.transform", learned)
        | nest("fitted.model", replace(method, **best.settings).fit(final))
        | nest("fitted.policy", recipe.policy.fit(best.scores, whole.y, whole.weights))
        | nest("exhibit", exhibits)
    )


def restore(method: Method, trained: Arrays) -> Fitted:
    """The detector that `train` fitted."""
    chosen = {name: value.item() for name, value in part("chosen", trained).items()}
    return Fitted(replace(method, space={}, **chosen), part("fitted", trained))
