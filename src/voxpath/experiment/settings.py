"""The settings of a run, as Hydra composes them.

This module imports little, so that workers can be started before the rest is loaded.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta

from voxpath.corpora.task import Task
from voxpath.decision.policy import Policy
from voxpath.evaluation.settings import CrossValidation
from voxpath.features.analysis import Analysis
from voxpath.settings import Settings
from voxpath.training.settings import Recipe, Search

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class Tracking(Settings, frozen=True):
    """Where runs are logged."""

    uri: str | None = None
    share_visits: bool = False
    """Send predictions, reports and models of a private corpus to a tracking server."""


class Versioned(Settings, frozen=True):
    """Folders that earlier stages of `dvc.yaml` wrote, to read in place of the originals."""

    corpus: str | None = None
    features: str | None = None


class Validation(Settings, frozen=True):
    """What `voxpath validate` was asked."""

    adapt: bool = False
    drop_overlap: bool = False


class Experiment(Settings, frozen=True):
    """One run. `corpus` and `methods` are validated as the kinds that they name."""

    name: Name
    out: str
    corpus: dict[str, Any]
    methods: dict[Name, dict[str, Any]]
    utterances: list[str] | None
    task: Task
    features: Analysis
    search: Search
    decision: Policy
    cv: CrossValidation
    tracking: Tracking
    seed: Annotated[int, Meta(ge=0, lt=2**32)]
    protocol: Literal["honest", "paper"]
    jobs: Annotated[int, Meta(ge=-1)]
    dask_scheduler: str | None
    versioned: Versioned = Versioned()
    limits: list[str] = []
    """Sentences for the report and the model cards."""
    validation: Validation | None = None
    """Set by `voxpath validate`."""

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise ValueError("jobs must be at least 1, or -1 for every core")

    @property
    def controls(self) -> list[str]:
        """Why this run's fits are no detectors. Such a run has its own folder and saves no model."""
        kinds = {"shuffled": self.cv.shuffle_labels, "leaky": self.protocol == "paper"}
        return [name for name, applies in kinds.items() if applies]

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            self.search,
            self.decision,
            self.cv.inner_folds,
            self.cv.balance_age,
            self.seed,
            self.cv.conditions,
        )
