"""Metrics of one method, and paired comparisons between methods."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from voxpath import metrics
from voxpath.arrays import Array
from voxpath.decision import hull
from voxpath.decision.costs import Costs
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.ratings import agreement, agreement_intervals, main_errors

COMPARISON_COLUMNS = ("method", "rival", "difference", "low", "high", "wilcoxon_p", "holm_p")
ROC_GRID = np.linspace(0, 1, 101)
_DECISION_RATES = ("reject_rate", "accepted_uar", "miss_rate", "false_alarm_rate")


def summarise(table: Predictions, costs: Costs, seed: int) -> dict[str, float]:
    """Every metric that is defined for these predictions."""
    values: dict[str, float] = {
        "n_visits": len(table["visit"]),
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
    matched, used = metrics.matched_auc(y > 0, table.p_disorder, table["age"], table.sex_codes)
    values = {
        "uar": metrics.uar(y, predicted),
        "auc": metrics.macro_auc(y, table.probabilities),
        "matched_auc": matched,
        "matched_speakers": len(set(table.speakers[used])),
        "tnr": tnr,
        "tpr": tpr,
        "eqa": (tnr + tpr) / 2,
        "brier": float(np.mean((table.probabilities - np.eye(classes)[y]) ** 2) * classes / 2),
        "uar_at_70": uar_at_coverage(table, 0.7),
    }
    right = (y == predicted).astype(np.float32)
    resampled = {
        "uar": metrics.uars(y, predicted, weights),
        "auc": metrics.macro_aucs(y, table.probabilities, weights),
    }
    for k, name in enumerate(table.classes):
        values[f"recall_{name}"] = float(right[y == k].mean())
        with np.errstate(invalid="ignore"):
            resampled[f"recall_{name}"] = (
                weights @ (right * (y == k)) / weights[:, y == k].sum(axis=1)
            )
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
            values[f"{name}_half_width"] = metrics.accuracy_half_width(values[name], len(right))
    return _defined(values)


def refusal_metrics(table: Predictions, refused: Mapping[str, int]) -> dict[str, float]:
    """The visits refused in each class, and the UAR if each of them counted as a wrong answer."""
    judged = np.bincount(table.y, minlength=len(table.classes))
    hits = np.bincount(table.y, table.y == table["predicted"], len(table.classes))
    offered = judged + [refused[name] for name in table.classes]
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
    """(TNR + TPR) / 2 in each outer fold."""
    folds = (table["fold"] == k for k in np.unique(table["fold"]))
    rates = (metrics.tnr_tpr(table.y[f], table["predicted"][f], len(table.classes)) for f in folds)
    return np.array([sum(pair) / 2 for pair in rates])


def compare_methods(tables: Mapping[str, Predictions], seed: int) -> list[dict[str, Any]]:
    """Each method against each rival, on the same visits and folds.

    The difference is the gain in UAR or, with ratings, the fall in the first scale's RMSE. It has a
    paired speaker bootstrap interval. The Wilcoxon test on per-fold EQA or RMSE is two-sided, and
    Holm's correction runs over the rivals of one method. `one_sided_p` is Chui et al.'s test,
    uncorrected, of whether the method beats the rival.
    """
    first = next(iter(tables.values()))
    measure = f"{first.scales[0]} RMSE" if first.scales else "UAR"
    weights = metrics.bootstrap_weights((first.rated() if first.scales else first).speakers, seed)
    overall, draws, by_fold = {}, {}, {}
    for name, table in tables.items():
        overall[name], draws[name], by_fold[name] = _merits(table, weights)
    rows = []
    for method, pairs in itertools.groupby(
        itertools.permutations(tables, 2), key=lambda pair: pair[0]
    ):
        rivals = [rival for _, rival in pairs]
        p_values = np.array(
            [metrics.wilcoxon_p(by_fold[method] - by_fold[rival]) for rival in rivals]
        )
        for rival, p, adjusted in zip(
            rivals, p_values.tolist(), metrics.holm(p_values).tolist(), strict=True
        ):
            low, high = metrics.interval(draws[method] - draws[rival])
            cells = (method, rival, overall[method] - overall[rival], low, high, p, adjusted)
            one_sided = metrics.wilcoxon_p(by_fold[method] - by_fold[rival], greater=True)
            row = dict(zip(COMPARISON_COLUMNS, cells, strict=True))
            rows.append(row | {"one_sided_p": one_sided, "measure": measure})
    return rows


def _merits(table: Predictions, weights: Array) -> tuple[float, Array, Array]:
    """Overall, under each row of `weights`, and in each fold; higher is better."""
    if not table.scales:
        y, predicted = table.y, table["predicted"]
        return metrics.uar(y, predicted), metrics.uars(y, predicted, weights), fold_eqa(table)
    table = table.rated()
    folds = 1.0 * (np.unique(table["fold"])[:, None] == table["fold"])
    (overall,) = main_errors(table, folds.sum(axis=0, keepdims=True))
    return -float(overall), -main_errors(table, weights), -main_errors(table, folds)
