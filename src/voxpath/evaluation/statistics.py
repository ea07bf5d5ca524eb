"""Metrics of one method, and paired comparisons between methods."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from voxpath import metrics
from voxpath.arrays import Array
from voxpath.decision import hull
from voxpath.decision.costs import Costs
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.ratings import agreement, agreement_intervals, main_errors

COMPARISON_COLUMNS = (
    "method",
    "rival",
    "difference",
    "low",
    "high",
    "wilcoxon_p",
    "holm_p",
    "corrected_p",
)
_SIGNIFICANT = 0.05
ROC_GRID = np.linspace(0, 1, 101)
_COVERAGE = 0.7
"""The share of visits, surest first, behind `uar_at_70`."""
_DECISION_RATES = (
    "reject_rate",
    "accepted_uar",
    "miss_rate",
    "false_alarm_rate",
    "detection_rate",
    "clearance_rate",
)


def summarise(table: Predictions, costs: Costs, seed: int) -> dict[str, float]:
    """Every metric that is defined for these predictions."""
    values: dict[str, float] = {
        "n_visits": len(table.once()["visit"]),
        "n_speakers": len(set(table.speakers)),
    }
    if table.scales:
        rated = table.rated()
        values |= agreement(rated) | agreement_intervals(rated, seed)
    if table.classes:
        values |= _class_metrics(table.labelled(), costs, seed)
    return _defined(values)


def error_rates(table: Predictions, costs: Costs) -> dict[str, float]:
    """The main metrics without intervals, for one head, condition or part of a corpus."""
    values: dict[str, float] = {"n_speakers": len(set(table.speakers))}
    if table.scales and len((rated := table.rated())["visit"]):
        values |= agreement(rated)
    if table.classes and len(set((known := table.labelled()).y)) == len(table.classes):
        tnr, tpr = metrics.tnr_tpr(known.y, known["predicted"], len(table.classes))
        values |= {"uar": metrics.uar(known.y, known["predicted"]), "tnr": tnr, "tpr": tpr}
        values["auc"] = metrics.macro_auc(known.y, known.probabilities)
        decided = rejection_metrics(known, costs)
        values |= {name: decided[name] for name in _DECISION_RATES if name in decided}
    return _defined(values)


def merit(values: Mapping[str, float]) -> float:
    """What ranks methods: the RMSE of the first scale if there are ratings, and otherwise the UAR."""
    scales = metrics.scales_in(values)
    return -values[f"{scales[0]}_rmse"] if scales else values["uar"]


def _class_metrics(table: Predictions, costs: Costs, seed: int) -> dict[str, float]:
    y, predicted, classes = table.y, table["predicted"], len(table.classes)
    weights = metrics.bootstrap_weights(table.speakers, seed)
    tnr, tpr = metrics.tnr_tpr(y, predicted, classes)
    traits = (y > 0, table.p_disorder, table["age"], table.sex_codes)
    matched, used = metrics.matched_auc(*traits)
    values = {
        "uar": metrics.uar(y, predicted),
        "auc": metrics.macro_auc(y, table.probabilities),
        **({"any_disorder_auc": metrics.auc(y > 0, table.p_disorder)} if classes > 2 else {}),
        "matched_auc": matched,
        "matched_speakers": len(set(table.speakers[used])),
        "tnr": tnr,
        "tpr": tpr,
        "eqa": (tnr + tpr) / 2,
        "brier": float(np.mean((table.probabilities - np.eye(classes)[y]) ** 2) * classes / 2),
        "uar_at_70": uar_at_coverage(table, _COVERAGE),
    }
    right = (y == predicted).astype(np.float32)
    resampled = {
        "uar": metrics.uars(y, predicted, weights),
        "auc": metrics.macro_aucs(y, table.probabilities, weights),
        "matched_auc": metrics.matched_aucs(*traits, weights)[0],
    }
    for k, name in enumerate(table.classes):
        own, drawn = right[y == k], weights[:, y == k]
        values[f"recall_{name}"] = float(own.mean())
        with np.errstate(invalid="ignore"):
            resampled[f"recall_{name}"] = drawn @ own / drawn.sum(axis=1)
    for name, draws in resampled.items():
        values[f"{name}_low"], values[f"{name}_high"] = metrics.interval(draws)
    return _defined(values) | rejection_metrics(table, costs)


def _defined(values: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in values.items() if math.isfinite(value)}


def rejection_metrics(table: Predictions, costs: Costs) -> dict[str, float]:
    """What the least costly decisions achieve, with and without the option to refer."""
    y, decision, classes = table.y, table["decision"], len(table.classes)
    matrix, accepted = costs.matrix(classes), decision < classes
    values = {
        "reject_rate": float(1 - accepted.mean()),
        "cost": float(matrix[decision, y].mean()),
        "cost_without_reject": float(matrix[table["decision_without_reject"], y].mean()),
        "miss_rate": float(np.mean(decision[y > 0] == 0)),
        "false_alarm_rate": float(np.mean((accepted & (decision > 0))[y == 0])),
        "detection_rate": float(np.mean((accepted & (decision > 0))[y > 0])),
        "clearance_rate": float(np.mean(decision[y == 0] == 0)),
    }
    values["tnr_without_reject"], values["tpr_without_reject"] = metrics.tnr_tpr(
        y, table["decision_without_reject"], classes
    )
    if accepted.any():
        values["accepted_uar"] = metrics.uar(y[accepted], decision[accepted])
        values["accepted_tnr"], values["accepted_tpr"] = metrics.tnr_tpr(
            y[accepted], decision[accepted], classes
        )
        if len(set(y[accepted])) == classes:
            values["accepted_auc"] = metrics.macro_auc(y[accepted], table.probabilities[accepted])
    if "reject_half_width" in table.columns:
        values["auc_without_reject"] = metrics.auc(y > 0, table["score"])
        values["auc_with_reject"] = hull.auc_with_rejection(
            y > 0, table["score"], table["reject_half_width"]
        )
    answers = {
        "accuracy": table["decision_without_reject"] == y,
        "accepted_accuracy": (decision == y)[accepted],
    }
    for name, right in answers.items():
        if len(right):
            values[name] = float(right.mean())
            visits = round(len(right) / table.repeats)
            values[f"{name}_half_width"] = metrics.accuracy_half_width(values[name], visits)
    return _defined(values)


def refusal_metrics(table: Predictions, refused: Mapping[str, int]) -> dict[str, float]:
    """The visits refused in each class, and the UAR if each of them counted as a wrong answer."""
    judged = np.bincount(table.y, minlength=len(table.classes))
    hits = np.bincount(table.y, table.y == table["predicted"], len(table.classes))
    offered = judged + [refused[name] * table.repeats for name in table.classes]
    counts: dict[str, float] = {f"refused_{name}": refused[name] for name in table.classes}
    return counts | {"uar_with_refused": float(np.mean(hits / offered))}


def uar_at_coverage(table: Predictions, coverage: float) -> float:
    """UAR of the forced choice on that share of visits about which the model is surest."""
    surest = np.argsort(-table["confidence"], kind="stable")[: math.ceil(coverage * len(table.y))]
    return metrics.uar(table.y[surest], table["predicted"][surest])


def detection_rates(table: Predictions) -> Array:
    """The ROC of healthy against any disorder, at the false alarm rates of `ROC_GRID`."""
    _, false_alarms, detections = hull.roc(table.y > 0, table.p_disorder).T
    return np.asarray(detections[np.searchsorted(false_alarms, ROC_GRID + 1e-12) - 1])


def fold_eqa(table: Predictions) -> Array:
    """(TNR + TPR) / 2 in each outer fold of one repeat."""
    folds = (table["fold"] == k for k in np.unique(table["fold"]))
    rates = (metrics.tnr_tpr(table.y[f], table["predicted"][f], len(table.classes)) for f in folds)
    return np.array([sum(pair) / 2 for pair in rates])


def compare_methods(tables: Mapping[str, Predictions], seed: int) -> list[dict[str, Any]]:
    """Each method against each rival, on the same visits and folds.

    The difference is the gain in UAR or, with ratings, the fall in the first scale's RMSE. It has a
    paired speaker bootstrap interval, and a t-test that is corrected for overlapping folds.
    The Wilcoxon test on the first repeat's per-fold EQA or RMSE is two-sided, and Holm's correction
    runs over the rivals of one method. `one_sided_p` is Chui et al.'s test, uncorrected.
    """
    first = next(iter(tables.values()))
    measure = f"{first.scales[0]} RMSE" if first.scales else "UAR"
    weights = metrics.bootstrap_weights((first.rated() if first.scales else first).speakers, seed)
    merits = {name: _merits(table, weights) for name, table in tables.items()}
    rows = []
    for method, own in merits.items():
        pairs = [
            {"method": method, "rival": rival, **_paired(own, other), "measure": measure}
            for rival, other in merits.items()
            if rival != method
        ]
        adjusted = metrics.holm(np.array([pair["wilcoxon_p"] for pair in pairs])).tolist()
        rows += [pair | {"holm_p": p} for pair, p in zip(pairs, adjusted, strict=True)]
    return rows


def beats(pair: Mapping[str, Any]) -> bool:
    """Whether a lead survives both another draw of test speakers and one of training speakers."""
    return bool(pair["low"] > 0 and pair["corrected_p"] < _SIGNIFICANT)


class _Merits(NamedTuple):
    """Higher is better."""

    overall: float
    resampled: Array
    by_split: Array
    """In each fold of each repeat."""
    ranked: Array
    """What the Wilcoxon test takes, for each fold of the first repeat."""


def _paired(own: _Merits, other: _Merits) -> dict[str, float]:
    low, high = metrics.interval(own.resampled - other.resampled)
    steps = own.ranked - other.ranked
    return {
        "difference": own.overall - other.overall,
        "low": low,
        "high": high,
        "corrected_p": metrics.corrected_p(own.by_split - other.by_split, len(steps)),
        "wilcoxon_p": metrics.wilcoxon_p(steps),
        "one_sided_p": metrics.wilcoxon_p(steps, greater=True),
    }


def _merits(table: Predictions, weights: Array) -> _Merits:
    table = table.rated() if table.scales else table
    splits = np.unique(table.splits)[:, None] == table.splits
    if not table.scales:
        y, predicted = table.y, table["predicted"]
        by_split = np.array([metrics.uar(y[rows], predicted[rows]) for rows in splits])
        resampled = metrics.uars(y, predicted, weights)
        return _Merits(metrics.uar(y, predicted), resampled, by_split, fold_eqa(table.once()))
    (overall,) = -main_errors(table, np.ones((1, splits.shape[1])))
    by_split, folds = -main_errors(table, splits.astype(float)), len(set(table.once()["fold"]))
    return _Merits(float(overall), -main_errors(table, weights), by_split, by_split[:folds])
