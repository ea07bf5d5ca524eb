"""Scores that are a weighted sum of kernels: support vector machines and kernel ridge."""

import numpy as np

from voxpath.arrays import Array, Arrays, balanced_weights, scored_classes, squared_distances


def kernel(a: Array, b: Array, gamma: float, linear: float) -> Array:
    """(1 - linear) exp(-γ|a - b|²) + linear a·b."""
    distances = squared_distances(a, b)
    products = (np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - distances) / 2
    return np.asarray((1 - linear) * np.exp(-gamma * distances) + linear * products)


def kernel_scores(state: Arrays, x: Array) -> Array:
    """Scores of shape (rows, outputs)."""
    x = x.astype(np.float64)
    similarity = kernel(x, state["landmarks"].astype(np.float64), float(state["gamma"]), 0)
    return np.asarray(similarity @ state["coefficients"] + x @ state["slopes"] + state["bias"])


def fit_svm(x: Array, y: Array, weights: Array, *, c: float, gamma: float) -> Arrays:
    """Class-weighted RBF machines, each class against the rest."""
    from sklearn.svm import SVC

    classes = int(y.max()) + 1
    coefficients, bias = np.zeros((len(x), classes)), np.zeros(classes)
    for k in scored_classes(classes):
        balanced = weights * balanced_weights(y, weights)
        sides = balanced * balanced_weights(y == k, balanced)
        machine = SVC(C=c, gamma=gamma).fit(x, y == k, sample_weight=sides)
        coefficients[machine.support_, k], bias[k] = machine.dual_coef_[0], machine.intercept_[0]
    support = coefficients.any(axis=1)
    return kernel_state(x[support], coefficients[support], bias, gamma, 0.0)


def kernel_state(
    landmarks: Array, coefficients: Array, bias: Array, gamma: float, linear: float
) -> Arrays:
    """What `kernel_scores` needs to give `kernel(x, landmarks) @ coefficients + bias`."""
    return {
        "landmarks": landmarks,
        "coefficients": (1 - linear) * coefficients,
        "slopes": linear * landmarks.T.astype(np.float64) @ coefficients,
        "bias": bias,
        "gamma": np.asarray(gamma),
    }
