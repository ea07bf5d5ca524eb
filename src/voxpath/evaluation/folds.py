"""Which speakers are tested together, and who trains the model that tests them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from voxpath.arrays import Array
from voxpath.errors import ConfigError, CorpusError
from voxpath.evaluation.dataset import Dataset, commonest_reasons
from voxpath.settings import Settings
from voxpath.splits import speaker_folds

_MIN_SPEAKERS = 4


class CrossValidation(Settings, frozen=True):
    """The outer and inner folds. Both are always grouped by speaker."""

    folds: Annotated[int, Meta(ge=2)] = 10
    inner_folds: Annotated[int, Meta(ge=2)] = 3
    test_corpus: str | None = None
    """Test on this part of a pooled corpus, after training once on the rest."""
    balance_age: bool = False
    shuffle_labels: bool = False
    allow_unlike_forms: bool = False
    """Go on although a codec or a filter gives the class away. Every output then says so."""


@dataclass(frozen=True)
class Plan:
    """Row indices for a whole run."""

    fold: Array
    """For each visit; -1 if it is never tested."""
    splits: list[tuple[Array, Array]]
    """Training and test rows."""
    shipped: Array
    """The rows that train the saved model."""


def plan_folds(dataset: Dataset, cv: CrossValidation, seed: int) -> Plan:
    """Deal out the speakers, or explain why some class has too few."""
    y, speakers, everyone = dataset.y, dataset.speakers, np.arange(len(dataset.y))
    tested = np.array([cv.test_corpus in (None, visit.corpus) for visit in dataset.visits], bool)
    if cv.test_corpus and (tested.all() or not tested.any()):
        raise ConfigError(f"cv.test_corpus={cv.test_corpus} must be one part of a pooled corpus")
    if both := sorted(set(speakers[tested]) & set(speakers[~tested])):
        raise ConfigError(
            f"cv.test_corpus={cv.test_corpus}: {len(both)} of its speakers, such as {both[0]}, are "
            "in the training parts too. Remove them from one side or, if they are other people "
            "under the same codes, set +corpus.separate_speakers=true"
        )
    _require(dataset, everyone[tested], max(cv.folds, _MIN_SPEAKERS), f"{cv.folds} folds")
    fold = np.full(len(y), -1)
    fold[tested] = speaker_folds(speakers[tested], y[tested], cv.folds, seed)
    if cv.test_corpus:
        plan = Plan(fold, [(everyone[~tested], everyone[tested])], everyone[~tested])
    else:
        plan = Plan(
            fold, [(everyone[fold != k], everyone[fold == k]) for k in range(cv.folds)], everyone
        )
    for train, _ in plan.splits:
        _require(dataset, train, cv.inner_folds, f"{cv.inner_folds} inner folds")
    return plan


def _require(dataset: Dataset, rows: Array, needed: int, purpose: str) -> None:
    speakers, y = dataset.speakers[rows], dataset.y[rows]
    counts = {name: len(set(speakers[y == k])) for k, name in enumerate(dataset.classes)}
    if small := [f"{name} has {count}" for name, count in counts.items() if count < needed]:
        reasons = [f"{reason} ({count})" for reason, count in commonest_reasons(dataset.excluded)]
        example = next(
            (f" For example {e.file}: {e.reason}." for e in dataset.excluded if e.file), ""
        )
        raise CorpusError(
            f"too few speakers for {purpose}: each class needs {needed}, but {', '.join(small[:8])}. "
            "Lower cv.folds, or merge the disorders with task=binary."
            + (f"\nLeft out: {'; '.join(reasons[:5])}.{example}" if reasons else "")
        )
