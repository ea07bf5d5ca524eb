"""Multi-objective search over a method's settings."""

from collections.abc import Callable
from typing import Any

from voxpath.methods.base import Method
from voxpath.training.settings import Search


def run_search(
    method: Method, evaluate: Callable[[dict[str, Any]], list[float]], search: Search, seed: int
) -> list[int]:
    """Call `evaluate` on each proposal, and return the numbers of those on the Pareto front.

    `evaluate` gives the target's two objectives, then the method's.
    """
    if not method.space:
        evaluate({})
        return [0]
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
    return [trial.number for trial in study.best_trials]
