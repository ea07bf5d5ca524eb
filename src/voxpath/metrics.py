"""Scores of predictions. Class 0 is healthy.

A run needs thousands of them, most under every bootstrap draw at once. scikit-learn's and SciPy's
would add seconds (`make bench ARGS=libraries`), so they serve as the tests' references.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

import numpy as np

from voxpath.arrays import Array, scored_classes

MATCHED_YEARS = 3
"""The largest gap in age within a matched pair."""
BOOTSTRAP_DRAWS = 1000
_Z_95 = 1.959964
_BLOCK = 128
_ENDS: tuple[Literal["left", "right"], ...] = ("left", "right")


def confusion(y: Array, predicted: Array, classes: int) -> Array:
    """Counts by truth (rows) and prediction (columns)."""
    return np.bincount(y * classes + predicted, minlength=classes**2).reshape(classes, classes)


def uar(y: Array, predicted: Array) -> float:
    """Unweighted average recall over the classes that occur in `y`."""
    counts = np.bincount(y)
    hits = np.bincount(y, y == predicted)
    return float(np.mean(hits[counts > 0] / counts[counts > 0])) if len(y) else np.nan


def tnr_tpr(y: Array, predicted: Array, classes: int) -> tuple[float, float]:
    """Specificity and sensitivity; with more than two classes, macro one against the rest."""
    table = confusion(y, predicted, classes)
    actual, hits = table.sum(axis=1), np.diag(table)
    scored = list(scored_classes(classes))
    false_alarms, others = table.sum(axis=0) - hits, len(y) - actual
    tnr = 1 - _mean_ratio(false_alarms[scored], others[scored])
    return tnr, _mean_ratio(hits[scored], actual[scored])


def _mean_ratio(counts: Array, totals: Array) -> float:
    return float(np.mean(counts[totals > 0] / totals[totals > 0])) if totals.any() else np.nan


def auc(positive: Array, score: Array, weights: Array | None = None) -> float:
    """The chance that a positive row outscores a negative one; ties count half."""
    weights = np.ones(len(score)) if weights is None else weights
    return float(aucs(positive, score, weights[None])[0])


def aucs(positive: Array, score: Array, weights: Array) -> Array:
    """`auc` under each row of `weights`; NaN where either side has no weight."""
    others = np.flatnonzero(~positive)
    others = others[np.argsort(score[others])]
    below = np.zeros((len(weights), len(others) + 1))
    np.cumsum(weights[:, others], axis=1, out=below[:, 1:])
    under, upto = (np.searchsorted(score[others], score[positive], end) for end in _ENDS)
    own = weights[:, positive]
    wins = np.sum(own * (below[:, under] + below[:, upto]), axis=1) / 2
    with np.errstate(invalid="ignore"):
        return np.asarray(wins / (own.sum(axis=1, dtype=float) * below[:, -1]))


def macro_auc(y: Array, probabilities: Array) -> float:
    """Mean AUC of each class against the rest."""
    return float(macro_aucs(y, probabilities, np.ones((1, len(y))))[0])


def macro_aucs(y: Array, probabilities: Array, weights: Array) -> Array:
    """`macro_auc` under each row of `weights`."""
    classes = probabilities.shape[1]
    values = [aucs(y == k, probabilities[:, k], weights) for k in scored_classes(classes)]
    return np.asarray(np.mean(values, axis=0))


def uars(y: Array, predicted: Array, weights: Array) -> Array:
    """`uar` under each row of `weights`; NaN where a class has no weight."""
    members = (y[:, None] == np.unique(y)).astype(weights.dtype)
    with np.errstate(invalid="ignore"):
        recalls = weights @ (members * (y == predicted)[:, None]) / (weights @ members)
    return np.asarray(recalls.mean(axis=1))


def correlation(a: Array, b: Array, weights: Array) -> Array:
    """Pearson's r under each row of `weights`; NaN where either is constant."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    a, b = a - (shares @ a)[:, None], b - (shares @ b)[:, None]
    products = [(shares * u * v).sum(axis=1) for u, v in ((a, b), (a, a), (b, b))]
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(products[0] / np.sqrt(products[1] * products[2]))


def rmse(a: Array, b: Array, weights: Array) -> Array:
    """The root mean squared difference under each row of `weights`."""
    return np.asarray(np.sqrt(weights @ (a - b) ** 2 / weights.sum(axis=1)))


def scales_in(values: Mapping[str, float]) -> list[str]:
    """The scales of the ratings in one method's metrics, in order."""
    return [key.removesuffix("_rmse_low") for key in values if key.endswith("_rmse_low")]


def matched_auc(ill: Array, score: Array, age: Array, sex: Array) -> tuple[float, Array]:
    """AUC over pairs of the same sex and nearly the same age, and the rows that take part."""
    values, used = matched_aucs(ill, score, age, sex, np.ones((1, len(ill))))
    return float(values[0]), used


def matched_aucs(
    ill: Array, score: Array, age: Array, sex: Array, weights: Array
) -> tuple[Array, Array]:
    """`matched_auc` under each row of `weights`."""
    wins, pairs, used = np.zeros(len(weights)), np.zeros(len(weights)), np.zeros(len(ill), bool)
    by_age = np.argsort(age)
    for code in (0, 1):
        group = by_age[(sex[by_age] == code) & np.isfinite(age[by_age])]
        healthy, patients = group[~ill[group]], group[ill[group]]
        for start in range(0, len(patients), _BLOCK):
            block = patients[start : start + _BLOCK]
            near = np.abs(age[healthy, None] - age[block]) <= MATCHED_YEARS
            controls, near = healthy[near.any(axis=1)], near[near.any(axis=1)]
            won = near * (np.sign(score[block] - score[controls, None]) + 1) / 2
            for total, counts in ((wins, won), (pairs, near)):
                against = weights[:, controls] @ counts.astype(weights.dtype)
                total += np.sum(against * weights[:, block], axis=1)
            used[controls] = used[block[near.any(axis=0)]] = True
    with np.errstate(invalid="ignore"):
        return wins / pairs, used


def bootstrap_weights(speakers: Array, seed: int) -> Array:
    """How often each row is drawn when speakers are resampled, shape (draws, rows)."""
    _, speaker = np.unique(speakers, return_inverse=True)
    return _draw_counts(int(speaker.max()) + 1, seed).take(speaker, axis=1).astype(np.float32)


@lru_cache(maxsize=1)
def _draw_counts(speakers: int, seed: int) -> Array:
    """Every method of a run gets the same draws."""
    random = np.random.default_rng([seed, 2])
    counts = np.empty((BOOTSTRAP_DRAWS, speakers), np.uint16)
    for row in counts:
        row[:] = np.bincount(random.integers(speakers, size=speakers), minlength=speakers)
    return counts


def interval(values: Array) -> tuple[float, float]:
    """The central 95% of bootstrap values, of those that are defined."""
    if np.isnan(values).all():
        return np.nan, np.nan
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def accuracy_half_width(accuracy: float, count: int) -> float:
    """Half the 95% interval of Kotropoulos and Arce's Eq. 17, which assumes independent rows."""
    return float(_Z_95 * np.sqrt(accuracy * (1 - accuracy) / count)) if count else np.nan


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share of `count` people. It has a width at 0 and 1 too."""
    if not count:
        return np.nan, np.nan
    pull = _Z_95**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + step) / (1 + pull) for step in (-half, half))
    return float(max(low, 0)), float(min(high, 1))


def corrected_p(differences: Array, folds: int) -> float:
    """Two-sided t-test of per-fold differences, after Nadeau and Bengio (2003).

    Folds share training speakers, so more of them, or more repeats, never remove all the variance.
    """
    from scipy.special import stdtr

    variance = (1 / len(differences) + 1 / (folds - 1)) * differences.var(ddof=1)
    t = abs(differences.mean()) / np.sqrt(variance + 1e-24)
    return float(2 * stdtr(len(differences) - 1, -t))


def holm(p_values: Array) -> Array:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(adjusted, 1))


def ranks(values: Array) -> Array:
    """Ranks from 1, with ties sharing their mean."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[index])


def wilcoxon_p(differences: Array, *, greater: bool = False) -> float:
    """Signed-rank test, exact also with ties. Zero differences are dropped.

    It is two-sided, unless the alternative is that the differences are `greater` than zero.
    """
    differences = np.round(differences[np.abs(differences) > 1e-12], 12)
    doubled = np.rint(2 * ranks(np.abs(differences))).astype(int)
    null = np.ones(1)
    for rank in doubled:
        null = (np.pad(null, (0, rank)) + np.pad(null, (rank, 0))) / 2
    above, below = doubled[differences > 0].sum(), doubled[differences < 0].sum()
    if greater:
        return float(null[: below + 1].sum())
    return float(min(1, 2 * null[: min(above, below) + 1].sum()))
