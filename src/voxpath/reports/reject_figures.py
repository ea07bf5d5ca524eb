"""The figures of Kotropoulos and Arce, drawn from the pooled out-of-fold scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxpath.arrays import Array
from voxpath.decision import hull
from voxpath.decision.policy import Policy
from voxpath.evaluation.predictions import Predictions
from voxpath.reports.canvas import COLOURS, axes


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
    points = [
        (single, "no rejection: slope"),
        *[(upper, "t2: slope"), (lower, "t1: slope")] * (lower < upper),
    ]
    for (threshold, label), slope, colour in zip(
        points, hull.slopes(policy.costs, prevalence), COLOURS, strict=False
    ):
        _touch(ax, corners, threshold, slope, label, colour)
    ax.legend(loc="lower right")


def hull_with_rejection(figure: Figure, table: Predictions, policy: Policy) -> None:
    curve, _, _, lower, upper = _setting(table, policy)
    score, y = table["score"], table.y
    half = (min(upper, score.max()) - max(lower, score.min())) / 2 if lower < upper else 0
    sweep = np.quantile(score, np.linspace(0, 1, 101))
    rates = [_accepted_rates(hull.apply_thresholds(score, t - half, t + half), y) for t in sweep]
    known = sorted({(0.0, 0.0), (1.0, 1.0), *(pair for pair in rates if not np.isnan(pair[0]))})
    corners = hull.convex_hull(np.column_stack([np.zeros(len(known)), known]))
    ax = axes(figure, "ROC among accepted visits", "P_FA", "P_D", unit=True)
    ax.plot(*curve.T[1:], color="0.6", label="without rejection")
    ax.plot(*np.transpose(rates), label=f"with rejection, ϑ = {half:.2f}")
    ax.plot(*corners.T[1:], "--", color="black", linewidth=0.8, label="its convex hull")
    for column, marker in (("decision_without_reject", "s"), ("decision", "o")):
        label = f"out of fold, {np.mean(table[column] == 2):.0%} referred"
        ax.plot(*_accepted_rates(table[column], y), marker, label=label)
    ax.legend(loc="lower right")


def reject_probability(figure: Figure, table: Predictions, policy: Policy) -> None:
    _, _, _, lower, upper = _setting(table, policy)
    score = np.sort(table["score"])
    span = np.ptp(score) or 1.0
    centre, half = np.meshgrid(np.linspace(0, span, 50) + score[0], np.linspace(0, span / 3, 30))
    share = (np.searchsorted(score, centre + half) - np.searchsorted(score, centre - half)) / len(
        score
    )
    ax = axes(figure, "Probability of rejection", "Threshold t", "Half-width ϑ")
    figure.colorbar(ax.contourf(centre, half, share, np.linspace(0, 1, 11), cmap="Blues"))
    if np.isfinite([lower, upper]).all():
        ax.plot(
            (lower + upper) / 2,
            (upper - lower) / 2,
            "o",
            color=COLOURS[1],
            clip_on=False,
            label="least cost",
        )
        ax.legend(loc="upper left", frameon=True)


FIGURES = {
    "roc_hull": hull_without_rejection,
    "roc_with_rejection": hull_with_rejection,
    "reject_probability": reject_probability,
}
