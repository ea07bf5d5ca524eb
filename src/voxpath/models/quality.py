"""How a recording was made, judged from its features. The degraded copies teach this without labels."""

import math

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.models.ridge import solve

ESTIMATES = ("degraded", "noise", "echo", "processing", "novelty")
"""`degraded` is near 0 for a recording like the originals, and near 1 for one like their copies.

The next three are on the scale of `Harm`. `novelty` passes 1 for one training recording in a hundred.
"""
_PENALTY = 0.5
_MAX_INPUTS = 800
_MAX_AXES, _ROWS_PER_AXIS = 32, 8
_USUAL = 0.99
"""The share of unseen training recordings whose novelty stays under 1."""


def fit_quality(x: Array, harm: Array, variants: int, seed: int) -> Arrays:
    """Learn from standard scores, in `variants` blocks of the same visits with the originals first."""
    x, visits = _thinned(x), len(x) // variants
    degraded = np.arange(len(x)) >= visits
    weights = np.where(degraded, 1, variants - 1)
    slopes, bias = solve(x, np.column_stack([degraded, harm]), weights / weights.mean(), _PENALTY)
    early = np.arange(len(x)) % visits % 2 == 0
    distances = [_distance(_axes(x[half], seed), x[~half]) for half in (early, ~early)]
    usual = np.quantile(np.concatenate(distances), _USUAL) + 1e-6
    return {"slopes": slopes, "bias": bias, "axes": _axes(x, seed), "usual": np.asarray(usual)}


def estimate_quality(state: Arrays, x: Array) -> Array:
    """`ESTIMATES` for each row."""
    x = _thinned(x)
    novelty = _distance(state["axes"], x) / state["usual"]
    return np.column_stack([x @ state["slopes"] + state["bias"], novelty])


def _thinned(x: Array) -> Array:
    """Evenly spaced columns, scaled so that a usual row has length 1."""
    kept = x[:, :: math.ceil(x.shape[1] / _MAX_INPUTS)]
    return np.asarray(kept / np.sqrt(kept.shape[1]), np.float32)


def _axes(x: Array, seed: int) -> Array:
    """The main directions of the rows, by subspace iteration."""
    count = max(min(_MAX_AXES, len(x) // _ROWS_PER_AXIS, x.shape[1] // 2), 1)
    axes = np.random.default_rng([seed, 4]).standard_normal((x.shape[1], count), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(x.T @ (x @ axes)).Q
    return axes.astype(np.float16)


def _distance(axes: Array, x: Array) -> Array:
    """What those directions leave unexplained. A worse voice lies further along them, not off them."""
    axes = axes.astype(np.float32)
    return np.asarray(np.linalg.norm(x - x @ axes @ axes.T, axis=1))
