"""Scores to probabilities under equal class weights."""

import numpy as np

from voxpath.arrays import Array, Arrays, balanced_weights, softmax

_PENALTY = 0.5
"""In visits' log loss. It keeps the fit finite when the classes are separable."""
_MIN_SLOPE = 1e-3
_NEWTON_STEPS, _CONVERGED = 50, 1e-6


def fit_calibrator(scores: Array, y: Array, weights: Array | None = None) -> Arrays:
    """Fit softmax(slope * scores + bias) by Newton's method on class-balanced log loss.

    One slope shared by all classes keeps the fit stable when a class has few speakers. It stays
    positive, so calibration never reverses a method's ranking.
    """
    rows, classes = scores.shape
    weights = np.ones(rows) if weights is None else weights
    weights = weights * balanced_weights(y, weights)
    centred = scores - scores.mean(axis=1, keepdims=True)
    offset = np.average(centred, axis=0, weights=weights)
    scale = float((centred - offset).std()) or 1.0
    x, truth = (centred - offset) / scale, np.eye(classes)[y]
    theta = np.zeros(classes + 1)
    for _ in range(_NEWTON_STEPS):
        p = softmax(theta[0] * x + theta[1:])
        deviation = x - (p * x).sum(axis=1, keepdims=True)
        residual, mass = (p - truth) * weights[:, None], p * weights[:, None]
        hessian = _PENALTY * np.eye(classes + 1)
        hessian[0, 0] += (mass * deviation**2).sum()
        hessian[0, 1:] = hessian[1:, 0] = (mass * deviation).sum(axis=0)
        hessian[1:, 1:] += np.diag(mass.sum(axis=0)) - mass.T @ p
        gradient = np.append((residual * x).sum(), residual.sum(axis=0)) + _PENALTY * theta
        step = np.linalg.solve(hessian, gradient)
        theta -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < _CONVERGED:
            break
    if theta[0] < _MIN_SLOPE:
        theta = np.append(_MIN_SLOPE, np.zeros(classes))
    slope = theta[0] / scale
    return {"slope": np.asarray(slope), "bias": theta[1:] - slope * offset}


def calibrate(calibrator: Arrays, scores: Array) -> Array:
    """Probabilities as if every class were equally common."""
    return softmax(calibrator["slope"] * scores + calibrator["bias"])


def apply_prior(balanced: Array, prior: Array) -> Array:
    """Probabilities where the classes occur in the proportions `prior`."""
    weighted = balanced * prior
    return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))
