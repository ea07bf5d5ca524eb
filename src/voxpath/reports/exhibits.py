"""Figures of the saved model's training, from the arrays that `Method.exhibits` names."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from voxpath.arrays import Arrays
from voxpath.reports.canvas import COLOURS, axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOMENT_COLUMNS = ("measure", "class", "visits", "mean", "sd", "skewness", "excess_kurtosis")
_CHAOS = ("Largest Lyapunov exponent, per sample", "Correlation dimension")
_MAX_POINTS = 1000


def pareto_front(figure: Figure, arrays: Arrays, classes: list[str]) -> None:
    rates = arrays["objectives"][:, :2]
    ax = axes(figure, "Search on inner folds", "TNR", "TPR")
    ax.plot(*rates[~arrays["front"]].T, ".", color="0.6", label="dominated")
    ax.plot(
        *rates[arrays["front"]].T,
        "o",
        label=f"Pareto front, {arrays['objectives'].shape[1]} objectives",
    )
    ax.plot(*rates[arrays["chosen"]], "*", markersize=14, label="chosen: best EQA")
    ax.locator_params(nbins=5)
    ax.legend(frameon=True)


def gan_losses(figure: Figure, arrays: Arrays, classes: list[str]) -> None:
    ax = axes(figure, "GAN losses", "Step", "Loss")
    ax.plot(arrays["losses"], linewidth=0.7, label=["discriminator", "generator"])
    ax.legend()


def generated(figure: Figure, arrays: Arrays, classes: list[str]) -> None:
    x, y, synthetic = arrays["x"], arrays["y"], arrays["synthetic"]
    figure.suptitle(
        "Real (dots) and synthetic (crosses) training rows, standardised", size=10, y=0.95
    )
    views = ((1, 2, "log jitter", "log shimmer"), (0, 3, "log f0", "HNR"))
    for ax, (i, j, across, up) in zip(figure.subplots(1, 2), views, strict=True):
        for k, name in enumerate(classes):
            real, new = (x[(y == k) & (synthetic == made)][:150] for made in (False, True))
            colour = COLOURS[k % len(COLOURS)]
            ax.plot(real[:, i], real[:, j], ".", color=colour, alpha=0.4, label=name)
            ax.plot(new[:, i], new[:, j], "x", color=colour, markersize=3.5, markeredgewidth=0.7)
        ax.set(xlabel=across, ylabel=up)
    figure.axes[0].legend()


def phase_portraits(figure: Figure, arrays: Arrays, classes: list[str]) -> None:
    figure.suptitle("Phase portraits: x(t), x(t + τ) and x(t + 2τ)", size=10)
    figure.subplots_adjust(0.01, 0.01, 0.99, 0.82, 0.02)
    panels = np.ravel(figure.subplots(1, len(arrays["y"]), subplot_kw={"projection": "3d"}))
    for ax, points, k in zip(panels, arrays["points"], arrays["y"], strict=True):
        ax.plot(*points.T, linewidth=0.3, color=COLOURS[k % len(COLOURS)])
        ax.set_title(classes[k], size=8)
        ax.set(xticks=[], yticks=[], zticks=[])


def feature_space(figure: Figure, arrays: Arrays, classes: list[str]) -> None:
    ax = axes(figure, "The two nonlinear measures", *_CHAOS)
    for k, name in enumerate(classes):
        points = arrays["x"][arrays["y"] == k][:_MAX_POINTS]
        marker = "x" if k else "o"
        ax.plot(*points.T, marker, markersize=3, fillstyle="none", alpha=0.6, label=name)
    ax.legend()


def moments(arrays: Arrays, classes: list[str]) -> list[dict[str, Any]]:
    """The table that goes with `feature_space`."""
    from scipy.stats import describe

    rows = []
    for measure, column in zip(_CHAOS, arrays["x"].T, strict=True):
        for k, name in enumerate(classes):
            values = column[(arrays["y"] == k) & np.isfinite(column)]
            if len(values) > 1:
                of = describe(values)
                figures = map(float, (of.mean, of.variance**0.5, of.skewness, of.kurtosis))
                cells = (measure, name, len(values), *figures)
                rows.append(dict(zip(MOMENT_COLUMNS, cells, strict=True)))
    return rows


EXHIBITS: dict[str, tuple[Callable[..., None], tuple[float, float]]] = {
    "pareto_front": (pareto_front, (4.2, 3.5)),
    "gan_losses": (gan_losses, (4.2, 3.5)),
    "generated": (generated, (8.4, 3.5)),
    "phase_portraits": (phase_portraits, (8.4, 1.9)),
    "feature_space": (feature_space, (4.2, 3.5)),
}
