"""Kernel ridge regression on landmarks that are nobody's row, steadied by degraded copies."""

import numpy as np

from voxpath.arrays import Array, Arrays, balanced_weights, squared_distances

_MAX_LANDMARKS = 128
_ROWS_PER_LANDMARK = 4
_LANDMARK_RADIUS = 0.6
"""As a share of a usual row's distance from the mean. Nearer landmarks are within reach of more rows."""
_MAX_LINEAR = 1000
"""With more inputs than this, the linear part acts on this many blends of them."""
_PENALTIES = 2.0 ** np.arange(-5, 7)
_RELEVANCE_FLOOR = 0.02
"""Added to each correlation, so that chance silences no input."""


def blends(x: Array, count: int, seed: int) -> Array:
    """Random points along the directions in which the rows vary most, as far out as a usual row.

    They depend on the rows only through their covariance.
    """
    directions = np.random.default_rng([seed, 3]).standard_normal((count, x.shape[1]), np.float32)
    points = directions @ x.T @ x
    return np.asarray(points * np.sqrt(np.mean(x**2) / (np.mean(points**2) + 1e-30)), np.float32)


def landmarks_for(x: Array, seed: int) -> Array:
    """Blends that are too few to span the rows, in half precision to keep models small."""
    count = min(_MAX_LANDMARKS, max(len(x) // _ROWS_PER_LANDMARK, 1))
    return (_LANDMARK_RADIUS * blends(x, count, seed)).astype(np.float16)


def class_targets(y: Array, weights: Array) -> tuple[Array, Array]:
    """Centred indicators of the classes, and weights under which all classes count the same."""
    return np.eye(y.max() + 1)[y] - 1 / (y.max() + 1), weights * balanced_weights(y, weights)


def relevance(x: Array, targets: Array, weights: Array) -> Array:
    """A factor for each input that grows with its correlation with the targets, and keeps the rows' size."""
    shares = (weights / weights.sum()).astype(np.float32)
    centred, wanted = x - shares @ x, targets - shares @ targets
    wanted = (wanted / np.sqrt(shares @ wanted**2 + 1e-12)).astype(np.float32)
    variance = shares @ centred**2 + 1e-20
    correlations = (wanted.T * shares) @ centred / np.sqrt(variance)
    factors = np.sqrt(np.mean(correlations**2, axis=0)) + _RELEVANCE_FLOOR
    return np.asarray(factors * np.sqrt(variance.sum() / (variance @ factors**2)), np.float32)


class Design:
    """Rows as explicit features, whose products approximate `kernel_machine.kernel`."""

    def __init__(self, x: Array, landmarks: Array, gamma: float, linear: float, seed: int) -> None:
        self._landmarks, self._gamma = landmarks, gamma
        points = landmarks.astype(np.float64)
        among = np.exp(-gamma * squared_distances(points, points))
        self._to_gaussian = np.sqrt(1 - linear) * _whitener(among)
        nearness = np.exp(-gamma * squared_distances(x, landmarks.astype(np.float32)))
        self._slope, self._basis = np.sqrt(linear, dtype=np.float32), _linear_basis(x, seed)
        straight = self._slope * (x if self._basis is None else x @ self._basis)
        self.rows = np.hstack([nearness @ self._to_gaussian, straight], dtype=np.float32)

    def state(self, solutions: list[tuple[Array, Array]]) -> Arrays:
        """What `kernel_scores` needs to give the outputs of each of `solve`'s results in turn."""
        gaussian, linear = np.split(np.hstack([s for s, _ in solutions]), [len(self._landmarks)])
        return {
            "landmarks": self._landmarks,
            "coefficients": self._to_gaussian @ gaussian,
            "slopes": self._slope * (linear if self._basis is None else self._basis @ linear),
            "bias": np.concatenate([bias for _, bias in solutions]),
            "gamma": np.asarray(self._gamma),
        }


def solve(
    rows: Array,
    targets: Array,
    weights: Array,
    penalty: float,
    variants: int = 1,
    steadiness: float = 1,
) -> tuple[Array, Array]:
    """Slopes and bias by weighted least squares, where `rows` are `variants` blocks of the same visits.

    A difference between the outputs for one visit's variants costs `steadiness` times as much as
    an error does. At 1, the variants are rows like any other.
    """
    if variants > 1:
        blocks = rows.reshape(variants, -1, rows.shape[1])
        visits = blocks.mean(axis=0)
        rows = (visits + np.float32(np.sqrt(steadiness)) * (blocks - visits)).reshape(rows.shape)
    scaled, wanted, centre, mean = _centred(rows, targets, weights)
    if len(scaled) < scaled.shape[1]:
        slopes = scaled.T @ _penalised(scaled @ scaled.T, wanted, penalty)
    else:
        slopes = _penalised(scaled.T @ scaled, scaled.T @ wanted, penalty)
    return slopes.astype(np.float64), mean - centre @ slopes


def _penalised(gram: Array, right: Array, penalty: float) -> Array:
    from scipy.linalg import cho_solve

    # Single precision leaves errors of about this size, which must not outweigh the penalty.
    root = _cholesky(gram, penalty + 1e-6 * gram.trace())
    return np.asarray(cho_solve((root, True), right, check_finite=False))


def _cholesky(gram: Array, penalty: float) -> Array:
    """Of `gram`, which it overwrites, with `penalty` on the diagonal. The lower triangle counts."""
    from scipy.linalg import cho_factor

    gram[np.diag_indices_from(gram)] += penalty
    return np.asarray(cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)[0])


def likeliest_penalty(rows: Array, targets: Array, weights: Array) -> float:
    """Ridge is a Gaussian process whose noise is the penalty; maximise its marginal likelihood."""
    from scipy.linalg import solve_triangular

    scaled, wanted, _, _ = _centred(rows, targets, weights)
    few_rows = len(scaled) < scaled.shape[1]
    gram = scaled @ scaled.T if few_rows else scaled.T @ scaled
    right = wanted if few_rows else scaled.T @ wanted
    costs = []
    for penalty in _PENALTIES.tolist():
        root = _cholesky(gram.copy(), penalty)
        fitted = float(np.sum(solve_triangular(root, right, lower=True, check_finite=False) ** 2))
        left = penalty * fitted if few_rows else float(np.sum(wanted**2)) - fitted
        complexity = np.log(root.diagonal() ** 2 / penalty).sum(dtype=float)
        costs.append((np.count_nonzero(weights) - 1) * np.log(max(left, 1e-12)) + complexity)
    return float(_PENALTIES[np.argmin(costs)])


def _centred(rows: Array, targets: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
    """Rows and targets less their weighted means and times the root of their weights; and those means."""
    shares, root = weights / weights.sum(), np.sqrt(weights, dtype=np.float32)[:, None]
    centre, mean = shares.astype(np.float32) @ rows, shares @ targets
    return (rows - centre) * root, ((targets - mean) * root).astype(np.float32), centre, mean


def _whitener(gram: Array) -> Array:
    """W such that Wᵀ gram W is the identity, as far as `gram` has full rank."""
    from scipy.linalg import solve_triangular

    identity = np.eye(len(gram))
    root = np.linalg.cholesky(gram + (1e-6 * gram.diagonal().mean() + 1e-30) * identity)
    return np.asarray(solve_triangular(root, identity, lower=True).T)


def _linear_basis(x: Array, seed: int) -> Array | None:
    """Orthonormal columns for the likeliest directions; None if there is room for all."""
    if x.shape[1] <= _MAX_LINEAR:
        return None
    points = x if len(x) <= _MAX_LINEAR else blends(x, _MAX_LINEAR, seed + 1)
    wide = points.astype(np.float64)
    return np.asarray(points.T @ _whitener(wide @ wide.T).astype(np.float32))
