"""The figures of Kotropoulos and Arce, drawn from the pooled out-of-fold scores."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from voxpath.arrays import Array
from voxpath.decision import hull
from voxpath.decision.policy import Policy
from voxpath.evaluation.predictions import Predictions
from voxpath.reports.canvas import COLOURS, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _setting(table: Predictions, policy: Policy) -> tuple[Array, Array, float, float, float]:
    """The ROC, its hull, the prevalence and the two thresholds."""
    curve = hull.roc(table.y > 0, table["score"])
    corners, prevalence = hull.convex_hull(curve), policy.prevalence or float(table.y.mean())
    return (
        curve,
        corners,
        prevalence,
        *hull.thresholds(corners, policy.costs, prevalence, reject=True),
    )


def _accepted_rates(action: Array, y: Array) -> tuple[float, float]:
    """P_FA and P_D as fractions of the visits that get an answer."""
    healthy, ill = (action[(y == k) & (action < 2)] for k in (0, 1))
    return (healthy.mean(), ill.mean()) if len(healthy) and len(ill) else (np.nan, np.nan)


def _touch(
    ax: Axes, corners: Array, threshold: float, slope: float, label: str, colour: str
) -> None:
    _, x, y = corners[corners[:, 0] == threshold][0]
    ax.axline((x, y), slope=slope, color=colour, linestyle="--", linewidth=0.8)
    ax.plot(x, y, "o", color=colour, label=f"{label} = {slope:.2f}")


def hull_without_rejection(figure: Figure, table: Predictions, policy: Policy) -> None:
    curve, corners, prevalence, lower, upper = _setting(table, policy)
    ax = axes(figure, "ROC hull and iso-cost lines", "P_FA", "P_D", unit=True)
    ax.plot(*curve.T[1:], color="0.6", label="ROC")
    ax.plot(*corners.T[1:], ".-", color="black", label="convex hull")
    single, _ = hull.thresholds(corners, policy.costs, prevalence, reject=False)
    points = [(single, "no rejection: slope")]
    if lower < upper:
        points += [(upper, "t2: slope"), (lower, "t1: slope")]
    for (threshold, label), slope, colour in zip(
        points, hull.slopes(policy.costs, prevalence), COLOURS, strict=False
    ):
        _touch(ax, corners, threshold, slope, label, colour)
    ax.legend(loc="lower right")


def hull_with_rejection(figure: Figure, table: Predictions, policy: Policy) -> None:
    y = table.y
    curve = hull.roc(y > 0, table["score"])
    accepted = hull.roc_with_rejection(y > 0, table["score"], table["reject_half_width"])
    areas = [np.trapezoid(points[:, 2], points[:, 1]) for points in (curve, accepted)]
    ax = axes(figure, "ROC among accepted visits", "P_FA", "P_D", unit=True)
    ax.plot(*curve.T[1:], color="0.6", label=f"without rejection, AUC {areas[0]:.3f}")
    ax.plot(*accepted.T[1:], label=f"with rejection, AUC {areas[1]:.3f}")
    corners = hull.convex_hull(accepted)
    ax.plot(*corners.T[1:], "--", color="black", linewidth=0.8, label="its convex hull")
    for column, marker in (("decision_without_reject", "s"), ("decision", "o")):
        label = f"out of fold, {np.mean(table[column] == 2):.0%} referred"
        ax.plot(*_accepted_rates(table[column], y), marker, label=label)
    ax.legend(loc="lower right")


def reject_probability(figure: Figure, table: Predictions, policy: Policy) -> None:
    """Their Fig. 3(a)."""
    _, _, _, lower, upper = _setting(table, policy)
    centres = _sweep(table)
    centre, half = np.meshgrid(centres, np.linspace(0, np.ptp(centres) / 3, 30))
    ax = axes(figure, "Probability of rejection", "Threshold t", "Half-width ϑ")
    chosen = ((lower + upper) / 2, (upper - lower) / 2)
    _contours(ax, centre, half, _share_between(table, centre - half, centre + half), chosen)


def reject_region(figure: Figure, table: Predictions, policy: Policy) -> None:
    """Their Fig. 3(b)."""
    _, _, _, lower, upper = _setting(table, policy)
    t1, t2 = np.meshgrid(_sweep(table), _sweep(table))
    ax = axes(
        figure, "Probability of rejection, any t2 ≥ t1", "Lower threshold t1", "Upper threshold t2"
    )
    share = np.where(t2 >= t1, _share_between(table, t1, t2), np.nan)
    _contours(ax, t1, t2, share, (lower, upper))


def _sweep(table: Predictions) -> Array:
    score = table["score"]
    return np.asarray(score.min() + np.linspace(0, np.ptp(score) or 1.0, 50))


def _share_between(table: Predictions, lower: Array, upper: Array) -> Array:
    score = np.sort(table["score"])
    counts = np.searchsorted(score, upper, "right") - np.searchsorted(score, lower, "right")
    return np.asarray(counts / len(score))


def _contours(ax: Axes, x: Array, y: Array, share: Array, chosen: tuple[float, float]) -> None:
    ax.figure.colorbar(ax.contourf(x, y, share, np.linspace(0, 1, 11), cmap="Blues"))
    if np.isfinite(chosen).all():
        ax.plot(*chosen, "o", color=COLOURS[1], clip_on=False, label="least cost")
        ax.legend(loc="upper left", frameon=True)


FIGURES = {
    "roc_hull": hull_without_rejection,
    "roc_with_rejection": hull_with_rejection,
    "reject_probability": reject_probability,
    "reject_region": reject_region,
}
