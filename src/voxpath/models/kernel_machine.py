"""Scores that are a weighted sum of kernels: support vector machines and kernel ridge."""

import numpy as np

from voxpath.arrays import Array, Arrays, balanced_weights, squared_distances

MAX_BASIS = 1500
_MAX_BLENDS = 128
_ROWS_PER_BLEND = 4
_PENALTIES = 2.0 ** np.arange(-1, 7)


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


def blends(x: Array, seed: int) -> Array:
    """Random points along the directions in which the rows vary most, as far out as a usual row.

    They depend on the rows only through their covariance, and are too few to span them.
    """
    count = min(_MAX_BLENDS, max(len(x) // _ROWS_PER_BLEND, 1))
    directions = np.random.default_rng([seed, 3]).standard_normal((count, x.shape[1]), np.float32)
    points = directions @ x.T @ x
    return np.asarray(points * np.sqrt(np.mean(x**2) / (np.mean(points**2) + 1e-30)), np.float32)


def fit_svm(x: Array, y: Array, weights: Array, *, c: float, gamma: float) -> Arrays:
    """Class-weighted RBF machines, each class against the rest."""
    from sklearn.svm import SVC

    classes = int(y.max()) + 1
    coefficients, bias = np.zeros((len(x), classes)), np.zeros(classes)
    for k in range(classes == 2, classes):
        balanced = weights * balanced_weights(y, weights)
        sides = balanced * balanced_weights(y == k, balanced)
        machine = SVC(C=c, gamma=gamma).fit(x, y == k, sample_weight=sides)
        coefficients[machine.support_, k], bias[k] = machine.dual_coef_[0], machine.intercept_[0]
    support = coefficients.any(axis=1)
    return kernel_state(x[support], coefficients[support], bias, gamma, 0.0)


def class_targets(y: Array, weights: Array) -> tuple[Array, Array]:
    """A problem for `fit_ridge`: centred indicators of the classes, which all weigh the same."""
    return np.eye(y.max() + 1)[y] - 1 / (y.max() + 1), weights * balanced_weights(y, weights)


def fit_ridge(
    x: Array,
    problems: list[tuple[Array, Array]],
    *,
    landmarks: Array,
    penalty: float | None,
    gamma: float,
    linear: float,
    seed: int,
) -> Arrays:
    """Weighted least squares on one kernel, for each (targets, weights) in `problems`.

    Beyond `MAX_BASIS` rows, a random subset spans the solution, so cost grows linearly.
    Without a `penalty`, each problem gets the one that its data makes likeliest.
    The solution is a sum over training rows, so it is projected onto `landmarks` to keep none.
    """
    from scipy.linalg import cho_factor, cho_solve

    chosen = np.sort(np.random.default_rng(seed).permutation(len(x))[:MAX_BASIS])
    similarity = kernel(x, x[chosen], gamma, linear).astype(np.float64) + 1  # the 1 gives a bias
    solutions = []
    for targets, weights in problems:
        ridge = penalty or _likeliest_penalty(similarity[chosen], targets[chosen], weights[chosen])
        if len(chosen) == len(x):
            matrix, right = similarity + np.diag(ridge / (weights + 1e-9)), targets
        else:
            weighted = similarity.T * weights
            matrix = weighted @ similarity + ridge * similarity[chosen] + 1e-3 * np.eye(len(chosen))
            right = weighted @ targets
        solutions.append(cho_solve(cho_factor(matrix, overwrite_a=True), right))
    coefficients = np.hstack(solutions)
    exact = kernel_state(x[chosen], coefficients, coefficients.sum(axis=0), gamma, linear)
    points = landmarks.astype(np.float64)
    wanted = kernel(points, x[chosen].astype(np.float64), gamma, 0) @ exact["coefficients"]
    among = kernel(points, points, gamma, 0) + 1e-9 * np.eye(len(points))
    return exact | {"landmarks": landmarks, "coefficients": np.linalg.solve(among, wanted)}


def _likeliest_penalty(similarity: Array, targets: Array, weights: Array) -> float:
    """Ridge is a Gaussian process whose noise is the penalty; maximise its marginal likelihood."""
    used = weights > 0
    root = np.sqrt(weights[used])[:, None]
    spectrum, basis = np.linalg.eigh(similarity[np.ix_(used, used)] * root * root.T)
    energy = ((basis.T @ (targets[used] * root)) ** 2).sum(axis=1) + 1e-12
    variances = spectrum + _PENALTIES[:, None]
    surprise = len(energy) * np.log((energy / variances).sum(axis=1)) + np.log(variances).sum(
        axis=1
    )
    return float(_PENALTIES[surprise.argmin()])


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
