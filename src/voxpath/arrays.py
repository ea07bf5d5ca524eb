"""Array types, and flat dictionaries of arrays: the only form in which fitted state is kept."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]


def nest(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """Put every key under `prefix`, so that several parts can share one dictionary."""
    return {f"{prefix}.{key}": value for key, value in arrays.items()}


def part(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """Undo `nest` for one prefix."""
    start = f"{prefix}."
    return {
        key.removeprefix(start): value for key, value in arrays.items() if key.startswith(start)
    }


def parts(arrays: Mapping[str, Array]) -> dict[str, Arrays]:
    """Undo `nest` for every prefix that has no dot."""
    by_prefix: dict[str, Arrays] = {}
    for key, array in arrays.items():
        prefix, _, name = key.partition(".")
        by_prefix.setdefault(prefix, {})[name] = array
    return by_prefix


def mean(series: Array) -> float:
    """As `np.mean`, which takes three times as long over a short series."""
    return float(series.sum() / len(series))


def softmax(scores: Array) -> Array:
    """Normalised exponentials along the last axis. Importing SciPy's would slow `predict`."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def scored_classes(count: int) -> range:
    """Those to set against the rest. Of two classes, the second says all about the first."""
    return range(1, 2) if count == 2 else range(count)


def balanced_weights(y: Array, weights: Array | None = None) -> Array:
    """Factors for the rows' `weights` that give each class the same part of their total."""
    _, index = np.unique(y, return_inverse=True)
    totals = np.bincount(index, weights)
    return np.asarray(totals.sum() / (len(totals) * totals[index]))


def squared_distances(a: Array, b: Array) -> Array:
    """Squared Euclidean distances between the rows of `a` and of `b`, shape (len(a), len(b))."""
    distances = (-2 * a) @ b.T
    distances += np.einsum("ij,ij->i", a, a)[:, None]
    distances += np.einsum("ij,ij->i", b, b)
    return np.asarray(np.maximum(distances, 0, out=distances))
