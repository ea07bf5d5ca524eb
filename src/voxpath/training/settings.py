"""The settings of a fit."""

from typing import Annotated, Literal

from msgspec import Meta

from voxpath.decision.policy import Policy
from voxpath.settings import Count, Settings


class Search(Settings, frozen=True):
    """How hard to search. Each trial is scored on speaker-disjoint inner folds."""

    sampler: Literal["tpe", "random"] = "tpe"
    trials: Count = 20
    random_trials: Count = 10
    """How many trials TPE draws at random before it starts to learn."""


class Recipe(Settings, frozen=True):
    """Everything that shapes a fit apart from the method and the data."""

    search: Search = Search()
    policy: Policy = Policy()
    inner_folds: Annotated[int, Meta(ge=2)] = 3
    balance_age: bool = False
    seed: int = 0
    conditions: bool | None = None
    """Whether to test in an office and at home too; by default, the methods that train on copies."""
