"""Multi-objective search over a method's settings."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from voxpath.arrays import Array
from voxpath.methods.base import Method
from voxpath.settings import Count, Settings


class Search(Settings, frozen=True):
    """How hard to search. Each trial is scored on speaker-disjoint inner folds."""

    sampler: Literal["tpe", "random"] = "tpe"
    trials: Count = 20
    random_trials: Count = 10
    """How many trials TPE draws at random before it starts to learn."""


def run_search(
    method: Method, evaluate: Callable[[dict[str, Any]], list[float]], search: Search, seed: int
) -> None:
    """Call `evaluate` on each proposal. It returns the target's two objectives, then the method's."""
    if not method.space:
        evaluate({})
        return
    import optuna
    from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space: dict[str, BaseDistribution] = {
        name: IntDistribution(int(span.low), int(span.high), log=span.log)
        if method.counts(name)
        else FloatDistribution(span.low, span.high, log=span.log)
        for name, span in method.space.items()
    }
    startup = search.random_trials if search.sampler == "tpe" else search.trials
    sampler = optuna.samplers.TPESampler(n_startup_trials=startup, seed=seed)
    study = optuna.create_study(
        directions=["maximize"] * (2 + len(method.objectives)), sampler=sampler
    )
    for _ in range(search.trials):
        trial = study.ask(space)
        study.tell(trial, evaluate(trial.params))


def pareto_front(objectives: Array) -> Array:
    """Which rows no other row matches in every objective and beats in one."""
    others, rows = objectives[None], objectives[:, None]
    beaten = np.all(others >= rows, axis=2) & np.any(others > rows, axis=2)
    return np.asarray(~np.any(beaten, axis=1))
