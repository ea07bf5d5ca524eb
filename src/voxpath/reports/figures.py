"""Figures of out-of-fold predictions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from voxpath import metrics
from voxpath.arrays import scored_classes
from voxpath.decision import hull
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.statistics import uar_at_coverage
from voxpath.evaluation.usefulness import THRESHOLDS, net_benefit
from voxpath.reports.canvas import COLOURS, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DARK_SHARE = 0.55
"""From here a cell's blue is too dark for black digits."""
_ROC_AXES = ("False alarm rate (1 - specificity)", "Detection rate (sensitivity)")


def roc(figure: Figure, table: Predictions) -> None:
    ax = axes(figure, "ROC, each class against the rest", *_ROC_AXES, unit=True)
    for k in scored_classes(len(table.classes)):
        truth, score = table.y == k, table.probabilities[:, k]
        label = f"{table.classes[k]} (AUC {metrics.auc(truth, score):.2f})"
        ax.plot(*hull.roc(truth, score).T[1:], label=label, color=COLOURS[k % len(COLOURS)])
    ax.legend(loc="lower right")


def overlaid_roc(figure: Figure, tables: Mapping[str, Predictions]) -> None:
    ax = axes(figure, "Healthy against any disorder", *_ROC_AXES, unit=True)
    for i, (name, table) in enumerate(tables.items()):
        area = "any-disorder AUC" if len(table.classes) > 2 else "AUC"
        label = f"{name} ({area} {metrics.auc(table.y > 0, table.p_disorder):.2f})"
        ax.plot(*hull.roc(table.y > 0, table.p_disorder).T[1:], label=label, **_style(i, name))
    _legend_beside(figure, ax)


def confusion(figure: Figure, table: Predictions) -> None:
    counts = metrics.confusion(table.y, table["predicted"], len(table.classes)) / table.repeats
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax = axes(figure, "Forced choice (columns) by truth (rows)")
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > _DARK_SHARE else "black"
        ax.text(
            column + 0.5, row + 0.5, f"{round(count, 1):g}", ha="center", va="center", color=colour
        )
    centres, names = np.arange(len(counts)) + 0.5, [name[:16] for name in table.classes]
    ax.set_xticks(centres, names, rotation=30, ha="right")
    ax.set_yticks(centres, names)
    ax.invert_yaxis()
    figure.subplots_adjust(left=0.28, bottom=0.22, right=0.92)


def risk_coverage(figure: Figure, table: Predictions) -> None:
    coverage = np.linspace(0.2, 1, 33)
    ax = axes(
        figure,
        "Risk and coverage",
        "Share of visits answered, surest first",
        "Balanced error (1 - UAR)",
    )
    ax.plot(coverage, [1 - uar_at_coverage(table, share) for share in coverage])
    ax.set_ylim(bottom=0)


def calibration(figure: Figure, table: Predictions) -> None:
    score, ill = table.p_disorder, table.y > 0
    bins = np.array_split(np.argsort(score, kind="stable"), min(8, len(score)))
    ax = axes(
        figure,
        "Calibration",
        "Stated probability of a disorder",
        "Share with a disorder",
        unit=True,
    )
    ax.plot([score[b].mean() for b in bins], [ill[b].mean() for b in bins], "o-")


def agreement(figure: Figure, table: Predictions, scale: str) -> None:
    truth, predicted = table[scale], table[f"predicted_{scale}"]
    ax = axes(figure, f"{scale}, with 90% intervals", "Predicted", "Rated")
    ax.vlines(predicted, table[f"{scale}_low"], table[f"{scale}_high"], "0.88", linewidth=0.6)
    ax.plot(predicted, truth, ".", markersize=4)
    ax.axline((truth.mean(), truth.mean()), slope=1, linestyle=":", color="0.4")


def bars(figure: Figure, values: Mapping[str, float], title: str, unit: str) -> None:
    ordered = sorted(values, key=lambda name: abs(values[name]))
    ax = axes(figure, title, unit)
    ax.barh(ordered, [values[name] for name in ordered], height=0.6)
    ax.axvline(0, color="0.5", linewidth=0.6)
    ax.locator_params(axis="x", nbins=4)
    figure.subplots_adjust(left=0.44, right=0.94)


def decision_curve(
    figure: Figure, tables: Mapping[str, Predictions], prevalence: float | None
) -> None:
    ax = axes(
        figure,
        "Decision curve: any disorder",
        "Probability from which one would act",
        "Net benefit",
    )
    ill = next(iter(tables.values())).y > 0
    for i, (name, table) in enumerate(tables.items()):
        ax.plot(
            THRESHOLDS,
            net_benefit(ill, table.p_disorder, prevalence),
            **_style(i, name),
            label=name,
        )
    everyone = net_benefit(ill, np.ones(len(ill)), prevalence)
    ax.plot(THRESHOLDS, everyone, ":", color="0.4", label="act on everyone")
    ax.axhline(0, color="0.7", linewidth=0.8, label="act on nobody")
    ax.set(xlim=(0, 1), ylim=(-0.15 * everyone[0], 1.1 * everyone[0]))
    _legend_beside(figure, ax)


def learning_curve(figure: Figure, rows: Sequence[Mapping[str, Any]]) -> None:
    ax = axes(
        figure,
        "Learning curve, with 95% intervals",
        "Share of the training speakers",
        rows[0]["measure"],
    )
    for i, name in enumerate(dict.fromkeys(row["method"] for row in rows)):
        own = [row for row in rows if row["method"] == name]
        share, value, low, high = (
            [row[key] for row in own] for key in ("share", "value", "low", "high")
        )
        (line,) = ax.plot(share, value, marker="o", label=name, **_style(i, name))
        ax.fill_between(share, low, high, color=line.get_color(), alpha=0.1, linewidth=0)
    _legend_beside(figure, ax)


def _style(index: int, name: str) -> dict[str, Any]:
    style: dict[str, Any] = {"linewidth": 1.3 if index < len(COLOURS) else 0.6}
    return style | {"color": "black", "linestyle": "--"} if name.endswith(BASELINE) else style


def _legend_beside(figure: Figure, ax: Axes) -> None:
    figure.subplots_adjust(right=0.52)
    ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1))
