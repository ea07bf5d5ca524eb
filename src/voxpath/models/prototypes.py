"""Prototype selection by linear programming, and the nearest-neighbour score."""

import numpy as np

from voxpath.arrays import Array, scored_classes, squared_distances

_BLOCK = 512
_ADDED_AT_ONCE = 60
"""Broken constraints. More make each programme larger, and fewer make more rounds."""
_SOLVER_TOLERANCE = 1e-6


def select_prototypes(dissimilarities: Array, y: Array, gamma: float) -> Array:
    """Columns with weight in the sparsest hyperplane that separates each class from the rest.

    Minimises Σ|w| + γΣξ subject to y(D·w + w0) ≥ 1 - ξ, with D divided by its mean.
    """
    from scipy.optimize import linprog

    scaled = dissimilarities / (dissimilarities.mean() or 1)
    rows, columns = scaled.shape
    chosen = np.zeros(columns, bool)
    for k in scored_classes(y.max() + 1):
        sign = np.where(y == k, 1.0, -1.0)
        signed = (scaled * sign[:, None]).T
        # The dual has the prototypes as constraints. Few bind, so they are added as they are broken.
        active = np.zeros(columns, bool)
        while True:
            result = linprog(
                -np.ones(rows),
                A_ub=np.vstack([signed[active], -signed[active]]),
                b_ub=np.ones(2 * active.sum()),
                A_eq=sign[None],
                b_eq=[0],
                bounds=(0, gamma),
                options={"presolve": False},
            )
            excess = np.where(active, 0, np.abs(signed @ np.asarray(result.x)) - 1)
            broken = np.argsort(-excess)[:_ADDED_AT_ONCE]
            if excess[broken[0]] < _SOLVER_TOLERANCE:
                break
            active[broken[excess[broken] > _SOLVER_TOLERANCE]] = True
        weights = np.abs(result.ineqlin.marginals).reshape(2, -1).sum(axis=0)
        chosen[np.flatnonzero(active)[weights > 1e-8]] = True
    return np.flatnonzero(chosen) if chosen.any() else np.arange(columns)


def nearest_scores(points: Array, known: Array, y: Array, neighbours: int = 1) -> Array:
    """Minus the log of each point's mean distance to its nearest `known` rows of each class."""
    classes = np.unique(y)
    scores = np.empty((len(points), len(classes)))
    for start in range(0, len(points), _BLOCK):
        distances = squared_distances(points[start : start + _BLOCK], known)
        for k, label in enumerate(classes):
            nearest = np.sqrt(np.sort(distances[:, y == label])[:, :neighbours])
            scores[start : start + _BLOCK, k] = -np.log(np.maximum(nearest.mean(axis=1), 1e-4))
    return scores
