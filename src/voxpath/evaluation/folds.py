"""Which speakers are tested together, and who trains the model that tests them."""

from dataclasses import dataclass, field

import numpy as np

from voxpath.arrays import Array
from voxpath.decision.policy import Policy
from voxpath.errors import ConfigError, CorpusError
from voxpath.evaluation.dataset import Dataset, commonest_reasons
from voxpath.evaluation.settings import CrossValidation
from voxpath.splits import speaker_folds

_MIN_SPEAKERS = 4
"""In each class, so that the inner folds of a training set have some too."""


@dataclass(frozen=True)
class Plan:
    """Row indices for a whole run."""

    fold: Array
    """For each visit; -1 if it is never tested."""
    splits: list[tuple[Array, Array]]
    """Training and test rows."""
    shipped: Array
    """The rows that train the saved model; empty for none."""
    site_splits: list[tuple[Array, Array]] = field(default_factory=list)
    """Like `splits`, with one site tested in each."""


def plan_folds(dataset: Dataset, cv: CrossValidation, seed: int) -> Plan:
    """Deal out the speakers, or explain why some class has too few."""
    speakers, everyone = dataset.speakers, np.arange(len(dataset.visits))
    tested = np.array([cv.test_corpus in (None, visit.corpus) for visit in dataset.visits], bool)
    if cv.test_corpus and (tested.all() or not tested.any()):
        raise ConfigError(f"cv.test_corpus={cv.test_corpus} must be one part of a pooled corpus")
    if cv.test_corpus and cv.repeats > 1:
        raise ConfigError("cv.test_corpus has one fixed split, so cv.repeats has nothing to vary")
    if both := sorted(set(speakers[tested]) & set(speakers[~tested])):
        raise ConfigError(
            f"cv.test_corpus={cv.test_corpus}: {len(both)} of its speakers, such as {both[0]}, are "
            "in the training parts too. Remove them from one side or, if they are other people "
            "under the same codes, set +corpus.separate_speakers=true"
        )
    require_speakers(dataset, everyone[tested], max(cv.folds, _MIN_SPEAKERS), f"{cv.folds} folds")
    fold = np.full(len(speakers), -1)
    fold[tested] = speaker_folds(speakers[tested], strata(dataset)[tested], cv.folds, seed)
    if cv.test_corpus:
        plan = Plan(fold, [(everyone[~tested], everyone[tested])], everyone[~tested])
    else:
        splits = [(everyone[fold != k], everyone[fold == k]) for k in range(cv.folds)]
        plan = Plan(fold, splits, everyone, _site_splits(dataset) if cv.leave_sites_out else [])
    for train, _ in plan.splits:
        require_speakers(dataset, train, cv.inner_folds, f"{cv.inner_folds} inner folds")
    for train, test in plan.site_splits:
        purpose = (
            f"leaving out site {dataset.visits[test[0]].site} (or set cv.leave_sites_out=false)"
        )
        require_speakers(dataset, train, cv.inner_folds, purpose)
    return plan


def strata(dataset: Dataset) -> Array:
    """One group for each combination of the targets' own."""
    columns = []
    for target, y in dataset.targets(Policy()).items():
        column, known = np.full(len(y), -1), target.known(y)
        column[known] = target.strata(y[known])
        columns.append(column)
    return np.ravel(np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1])


def _site_splits(dataset: Dataset) -> list[tuple[Array, Array]]:
    """Someone who was also recorded at the tested site is not trained on."""
    sites, speakers = np.array([visit.site for visit in dataset.visits]), dataset.speakers
    names = [name for name in np.unique(sites) if name]
    if len(names) < 2:
        return []
    return [
        (np.flatnonzero(~np.isin(speakers, speakers[sites == name])), np.flatnonzero(sites == name))
        for name in names
    ]


def speaker_counts(dataset: Dataset, rows: Array) -> dict[str, int]:
    """Among these rows, of each class and with ratings."""
    speakers, y = dataset.speakers[rows], dataset.y[rows]
    counts = {name: len(set(speakers[y == k])) for k, name in enumerate(dataset.classes)}
    if dataset.scales:
        counts["rated"] = len(set(speakers[np.isfinite(dataset.ratings[rows]).all(axis=1)]))
    return counts


def require_speakers(dataset: Dataset, rows: Array, needed: int, purpose: str) -> None:
    """Explain it if any of `speaker_counts` is too small."""
    counts = speaker_counts(dataset, rows)
    if small := [f"{name} has {count}" for name, count in counts.items() if count < needed]:
        reasons = [f"{reason} ({count})" for reason, count in commonest_reasons(dataset.excluded)]
        example = next(
            (f" For example {e.file}: {e.reason}." for e in dataset.excluded if e.file), ""
        )
        raise CorpusError(
            f"too few speakers for {purpose}: each class needs {needed}, but {', '.join(small[:8])}. "
            "Add speakers, lower cv.folds, or merge the disorders with task=binary."
            + (f"\nLeft out: {'; '.join(reasons[:5])}.{example}" if reasons else "")
        )
