"""Fuzzy c-means, and its improved form with neighbourhood terms (Chui et al. 2020).

The fuzzifier is 2. Inside this module clusters run along rows and points along columns, so that
the compiled loops vectorise.
"""

from dataclasses import dataclass

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.jit import jit


@dataclass(frozen=True)
class Clustering:
    """The result of `cluster`."""

    centres: Array
    plain: Array
    """Memberships of Eq. 5, shape (clusters, points)."""
    memberships: Array
    """Memberships of Eq. 8; the same as `plain` without neighbours."""
    change: float
    """The largest change of a membership in the last step."""


def find_neighbours(known: Array, count: int, points: Array | None = None) -> Array:
    """The `count` rows of `known` nearest by Chebyshev distance to each point, or to each other."""
    from scipy.spatial import KDTree

    skip = 1 if points is None and len(known) > 1 else 0  # a row is not its own neighbour
    ranks = range(1 + skip, min(count + skip, len(known)) + 1)
    return np.asarray(KDTree(known).query(known if points is None else points, ranks, p=np.inf)[1])


def cluster(
    x: Array,
    centres: Array,
    *,
    weights: Array | None = None,
    neighbours: Array | None = None,
    exponents: tuple[float, float] = (0.0, 1.0),
    steps: int = 100,
    tolerance: float = 1e-3,
) -> Clustering:
    """Alternate memberships and centres from `centres`. `exponents` are ωn and ω0 of Eq. 8."""
    columns, centres = (
        np.array(x.T, np.float64, order="C"),
        np.array(centres, np.float64, order="C"),
    )
    weights = np.ones(len(x)) if weights is None else np.array(weights, np.float64)
    previous, change = np.zeros((len(centres), len(x))), np.inf
    for step in range(steps):
        if step:
            _move_centres(columns, previous, weights, centres)
        memberships = plain = _memberships(columns, centres)
        if neighbours is not None:
            memberships = _improve(plain, plain, neighbours, *exponents)
        change, previous = _largest_change(memberships, previous), memberships
        if change < tolerance:
            break
    return Clustering(centres, plain, memberships, change)


def calinski_harabasz(x: Array, assignment: Array) -> float:
    """Eq. 11; zero where it is undefined: with one cluster, or one for each point."""
    from sklearn.metrics import calinski_harabasz_score

    if not 1 < len(np.unique(assignment)) < len(x):
        return 0.0
    return float(calinski_harabasz_score(x, assignment))


def fit_classifier(
    x: Array,
    y: Array,
    weights: Array,
    *,
    clusters: int,
    neighbours: Array | None,
    exponents: tuple[float, float],
    steps: int,
    seed: int,
) -> Arrays:
    """Cluster the rows, then give each cluster the class mix of its members."""
    start = x[np.random.default_rng(seed).permutation(len(x))[:clusters]]
    result = cluster(
        x, start, weights=weights, neighbours=neighbours, exponents=exponents, steps=steps
    )
    mass = result.memberships @ (np.eye(y.max() + 1)[y] * weights[:, None]) + 1e-9
    state = {
        "centres": result.centres,
        "classes": mass / mass.sum(axis=1, keepdims=True),
        "last_change": np.asarray(result.change),
        "calinski_harabasz": np.asarray(calinski_harabasz(x, result.memberships.argmax(axis=0))),
    }
    if neighbours is not None:
        state |= {"points": x, "plain": result.plain, "exponents": np.array(exponents, float)}
        state["neighbours"] = np.asarray(neighbours.shape[1])
    return state


def class_probabilities(state: Arrays, x: Array) -> Array:
    """Σ_c u_c P(class | c). A new point's neighbours are training points, never other new ones."""
    centres = np.array(state["centres"], np.float64)
    if x.shape[1] != centres.shape[1]:
        raise ValueError("the rows and the centres differ in width")
    memberships = _memberships(np.array(x.T, np.float64, order="C"), centres)
    if "points" in state:
        plain = np.array(state["plain"].reshape(len(centres), len(state["points"])), np.float64)
        neighbours = find_neighbours(state["points"], int(state["neighbours"]), x)
        memberships = _improve(memberships, plain, neighbours, *state["exponents"])
    return np.asarray(memberships.T @ state["classes"])


def _improve(plain: Array, known: Array, neighbours: Array, shared: float, own: float) -> Array:
    """Eq. 8: u ∝ (C·u)^ωn · u^ω0, where C is the neighbours' mean membership."""
    exponent = shared * np.log(_neighbour_means(known, neighbours)) + (shared + own) * np.log(plain)
    exponent -= exponent.max(axis=0)
    weights = np.exp(exponent, out=exponent)
    return np.asarray(weights / weights.sum(axis=0))


@jit
def _memberships(columns: Array, centres: Array) -> Array:
    points = columns.shape[1]
    result, total = np.zeros((len(centres), points)), np.zeros(points)
    for c in range(len(centres)):
        row = result[c]
        for d in range(len(columns)):
            centre = centres[c, d]
            for p in range(points):
                gap = columns[d, p] - centre
                row[p] += gap * gap
        for p in range(points):
            row[p] = 1 / (row[p] + 1e-24)
            total[p] += row[p]
    for p in range(points):
        total[p] = 1 / total[p]
    for c in range(len(centres)):
        for p in range(points):
            result[c, p] *= total[p]
    return result


@jit
def _move_centres(columns: Array, memberships: Array, weights: Array, centres: Array) -> None:
    pull = np.empty(len(weights))
    for c in range(len(centres)):
        total = 0.0
        for p in range(len(pull)):
            pull[p] = weights[p] * (memberships[c, p] * memberships[c, p])
            total += pull[p]
        if total == 0:
            continue
        for d in range(len(columns)):
            moment = 0.0
            for p in range(len(pull)):
                moment += pull[p] * columns[d, p]
            centres[c, d] = moment / total


@jit
def _neighbour_means(memberships: Array, neighbours: Array) -> Array:
    points, count = neighbours.shape
    means = np.empty((len(memberships), points))
    for c in range(len(memberships)):
        row = memberships[c]
        for p in range(points):
            total = 0.0
            for k in range(count):
                total += row[np.uint64(neighbours[p, k])]
            means[c, p] = total / count
    return means


@jit
def _largest_change(new: Array, old: Array) -> float:
    """Floats that are not negative sort like their bits, and an integer maximum vectorises."""
    a, b = new.ravel(), old.ravel()
    difference = np.empty(len(a))
    for i in range(len(a)):
        difference[i] = abs(a[i] - b[i])
    bits = difference.view(np.int64)
    largest = bits[0]
    for i in range(len(bits)):
        largest = max(largest, bits[i])
    bits[0] = largest
    return float(difference[0])
