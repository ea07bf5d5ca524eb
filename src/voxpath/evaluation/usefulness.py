"""What a detector's output is worth in a clinic with a given prevalence: healthy against any disorder."""

import math

import numpy as np

from voxpath.arrays import Array
from voxpath.evaluation.predictions import Predictions

THRESHOLDS = np.arange(1, 100) / 100
"""Of the decision curve: the probabilities from which someone would act."""
_SUREST = 1e-6
"""Keeps the log odds of a probability finite."""
_NEWTON_STEPS = 50


def usefulness(table: Predictions, prevalence: float | None) -> dict[str, float]:
    """Predictive values of the decisions, and calibration; without a `prevalence`, at the table's."""
    ill, decision = table.y > 0, table["decision"]
    weights = _weights(ill, prevalence)
    values = {"prevalence": float(weights @ ill)}
    flagged = (decision > 0) & (decision < len(table.classes))
    for name, said, right in (("ppv", flagged, ill), ("npv", decision == 0, ~ill)):
        if said.any():
            values[name] = float(np.average(right[said], weights=weights[said]))
    p = table.p_disorder.clip(_SUREST, 1 - _SUREST)
    logit, ones = np.log(p / (1 - p)), np.ones((len(p), 1))
    values["calibration_slope"] = _logistic(np.column_stack([logit, ones]), 0, ill, weights)
    values["calibration_intercept"] = _logistic(ones, logit, ill, weights)
    return {name: value for name, value in values.items() if math.isfinite(value)}


def net_benefit(ill: Array, p: Array, prevalence: float | None) -> Array:
    """Of acting from each of `THRESHOLDS` (Vickers and Elkin 2006), in detections per person."""
    weights, acts = _weights(ill, prevalence), p >= THRESHOLDS[:, None]
    odds = THRESHOLDS / (1 - THRESHOLDS)
    return np.asarray(acts @ (weights * ill) - odds * (acts @ (weights * ~ill)))


def decisions_by_truth(table: Predictions) -> Array:
    """Visits by true class (rows) and decision (columns, with refer last), as a mean over repeats."""
    counts = np.zeros((len(table.classes), len(table.classes) + 1))
    np.add.at(counts, (table.y, table["decision"]), 1)
    return counts / table.repeats


def _weights(ill: Array, prevalence: float | None) -> Array:
    """They sum to one, of which the disordered have `prevalence`."""
    share = ill.mean() if prevalence is None else prevalence
    return np.asarray(np.where(ill, share / ill.sum(), (1 - share) / (~ill).sum()))


def _logistic(x: Array, offset: Array | float, ill: Array, weights: Array) -> float:
    """The first coefficient of a logistic regression; NaN if the classes are wholly apart."""
    theta = np.zeros(x.shape[1])
    for _ in range(_NEWTON_STEPS):
        p = (1 + np.tanh((x @ theta + offset) / 2)) / 2
        curvature = (x.T * weights * p * (1 - p)) @ x
        if np.linalg.matrix_rank(curvature, 1e-9) < len(theta):
            break
        step = np.linalg.solve(curvature, x.T @ (weights * (ill - p)))
        theta += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            return float(theta[0])
    return math.nan
