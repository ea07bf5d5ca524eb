"""Ratings with intervals that hold for unseen speakers, by normalised conformal prediction."""

import math
from collections.abc import Sequence

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.visits import CAPE_V, CAPE_V_TOP

COVERAGE = 0.9
_MIN_SPREAD = 0.3
"""As a share of the mean error."""


def limits_of(scales: Sequence[str], y: Array) -> Array:
    """The lowest and highest possible rating on each scale, shape (2, scales)."""
    known = np.array([scale in CAPE_V for scale in scales]) & (y.max(axis=0) <= CAPE_V_TOP)
    return np.array([np.where(y.min(axis=0) < 0, -np.inf, 0), np.where(known, CAPE_V_TOP, np.inf)])


def fit_intervals(predicted: Array, y: Array, limits: Array, speakers: int) -> Arrays:
    """Learn from out-of-fold predictions how errors grow with the rating, and how far they reach."""
    predicted = predicted.clip(*limits)
    state = {"limits": limits, "centre": y.mean(axis=0), "scale": y.std(axis=0) + 1e-9}
    errors, levels = y - predicted, _levels(state, predicted)
    size = np.abs(errors).mean(axis=0) + 1e-9
    levels_centred = levels - levels.mean(axis=0)
    slope = (levels_centred * np.abs(errors)).sum(axis=0) / ((levels_centred**2).sum(axis=0) + 1)
    state |= {"size": size, "slope": slope, "level": levels.mean(axis=0)}
    share = min(math.ceil((speakers + 1) * COVERAGE) / speakers, 1)
    return state | {"reach": np.quantile(np.abs(errors) / _spread(state, predicted), share, axis=0)}


def intervals(state: Arrays, predicted: Array) -> Array:
    """Value, low and high, shape (3, visits, scales)."""
    value = predicted.clip(*state["limits"])
    half = state["reach"] * _spread(state, value)
    return np.asarray(np.array([value, value - half, value + half]).clip(*state["limits"]))


def _levels(state: Arrays, predicted: Array) -> Array:
    return np.asarray(np.tanh((predicted - state["centre"]) / state["scale"]))


def _spread(state: Arrays, predicted: Array) -> Array:
    spread = state["size"] + state["slope"] * (_levels(state, predicted) - state["level"])
    return np.asarray(np.maximum(spread, _MIN_SPREAD * state["size"]))
