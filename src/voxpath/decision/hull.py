"""Thresholds on the ROC convex hull, with and without rejection (Kotropoulos and Arce 2009).

A score above a threshold counts as pathological.
"""

import numpy as np

from voxpath.arrays import Array
from voxpath.decision.costs import Costs


def roc(ill: Array, score: Array, weights: Array | None = None) -> Array:
    """Rows of (threshold, P_FA, P_D), from the highest threshold to the lowest."""
    values, rank = np.unique(-score, return_inverse=True)
    thresholds = np.concatenate([[np.inf], -(values[1:] + values[:-1]) / 2, [-np.inf]])
    weights = np.ones(len(score)) if weights is None else weights
    totals = [np.append(0, np.cumsum(np.bincount(rank, weights * side))) for side in (~ill, ill)]
    return np.column_stack([thresholds, *(total / total[-1] for total in totals)])


def convex_hull(points: Array) -> Array:
    """The rows of `roc` on the upper hull. They must be sorted by P_FA, then by P_D."""
    hull: list[list[float]] = []
    for point in points.tolist():
        while len(hull) > 1:
            (_, x0, y0), (_, x1, y1) = hull[-2:]
            if (x1 - x0) * (point[2] - y0) < (y1 - y0) * (point[1] - x0):
                break
            hull.pop()
        hull.append(point)
    return np.array(hull)


def slopes(costs: Costs, prevalence: float) -> tuple[float, float, float]:
    """Slopes of the iso-cost lines: alpha (Eq. 6), alpha 1 (Eq. 14) and alpha 2 (Eq. 15)."""
    healthy, ill, refer = costs.matrix(2) * [1 - prevalence, prevalence]
    with np.errstate(divide="ignore", invalid="ignore"):
        single, upper, lower = (-d[0] / d[1] for d in (ill - healthy, ill - refer, healthy - refer))
    return float(single), float(upper), float(lower)


def thresholds(
    hull: Array, costs: Costs, prevalence: float, *, reject: bool
) -> tuple[float, float]:
    """The (t1, t2) of least expected cost. Scores in (t1, t2] are referred."""
    healthy, ill, refer = costs.matrix(2) * [1 - prevalence, prevalence]

    def cheapest(change: Array) -> float:
        """The best threshold for switching between two actions whose costs differ by `change`."""
        return float(hull[np.argmin(hull[:, 1:] @ change), 0])

    single = cheapest(ill - healthy)
    if not (reject and costs.rejection_can_pay()):
        return single, single
    lower, upper = cheapest(refer - healthy), cheapest(ill - refer)
    return (lower, upper) if lower <= upper else (single, single)


def apply_thresholds(score: Array, lower: float, upper: float) -> Array:
    """0 for healthy, 1 for pathological and 2 for refer."""
    return np.where(score > upper, 1, np.where(score > lower, 2, 0))


def half_width(hull: Array, lower: float, upper: float) -> float:
    """ϑ, where the thresholds are t ± ϑ. An infinite threshold counts as the hull's last finite one."""
    finite = hull[np.isfinite(hull[:, 0]), 0]
    if not len(finite):
        return 0.0
    lower, upper = np.clip([lower, upper], finite.min(), finite.max())
    return float(upper - lower) / 2


def roc_with_rejection(ill: Array, score: Array, half: Array | float) -> Array:
    """Rows of (t, P_FA, P_D) among accepted rows, when scores in (t - `half`, t + `half`] are referred."""
    low, high = score - half, score + half
    sweep = np.append(np.unique([low, high])[::-1], -np.inf)
    rates = []
    for side in (~ill, ill):
        above = side.sum() - np.searchsorted(np.sort(low[side]), sweep, "right")
        below = np.searchsorted(np.sort(high[side]), sweep, "right")
        with np.errstate(invalid="ignore"):  # a whole class is referred
            rates.append(above / (above + below))
    points = np.column_stack([sweep, *rates])
    return np.asarray(points[~np.isnan(points).any(axis=1)])


def auc_with_rejection(ill: Array, score: Array, half: Array | float) -> float:
    """The area under `roc_with_rejection`."""
    _, false_alarms, detections = roc_with_rejection(ill, score, half).T
    return float(np.trapezoid(detections, false_alarms))


def minimum_cost_point(hull: Array) -> float:
    """The threshold of least error when both errors count the same."""
    return float(hull[np.argmax(hull[:, 2] - hull[:, 1]), 0])
