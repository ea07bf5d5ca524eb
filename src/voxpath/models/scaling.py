"""Imputation, standardisation, and the link between ratings and scores."""

import numpy as np

from voxpath.arrays import Array, Arrays

_LINK_MARGIN = 0.08
"""Of the ratings' range. It keeps the log odds of the extreme ratings moderate."""
_CONSTANT = 1e-4
"""A column with less spread varies only by rounding, which scaling must not magnify."""


def fit_scaler(x: Array, fill_quantiles: Array | float = 0.5) -> Arrays:
    """Missing values will take the given quantile of each column's known values."""
    known = np.isfinite(x)
    rank = (np.maximum(known.sum(axis=0) - 1, 0) * fill_quantiles).astype(int)
    ordered = np.sort(np.where(known, x, np.inf), axis=0)
    fill = np.nan_to_num(ordered[rank, np.arange(x.shape[1])], posinf=0)
    filled = np.where(known, x, fill).astype(np.float64)
    mean, spread = filled.mean(axis=0), filled.std(axis=0)
    return {"fill": fill, "mean": mean, "scale": np.where(spread > _CONSTANT, spread, 1)}


def scale(scaler: Arrays, x: Array, limit: float) -> Array:
    """Standard scores, cut off at ±`limit` so that one wild measure cannot decide a visit."""
    filled = np.where(np.isfinite(x), x, scaler["fill"])
    return np.asarray(np.clip((filled - scaler["mean"]) / scaler["scale"], -limit, limit))


def fit_link(ratings: Array) -> Arrays:
    """Bounds a little beyond each scale's ratings, rounded so that they are nobody's own."""
    low, high = ratings.min(axis=0), ratings.max(axis=0)
    span = np.maximum(high - low, 1e-6)
    step = 10 ** np.floor(np.log10(span / 10))
    return {
        "low": np.floor((low - _LINK_MARGIN * span) / step) * step,
        "high": np.ceil((high + _LINK_MARGIN * span) / step) * step,
    }


def link(limits: Arrays, ratings: Array) -> Array:
    """Log odds between the bounds: ratings level off at both ends, where measures do not."""
    return np.asarray(np.log((ratings - limits["low"]) / (limits["high"] - ratings)))


def unlink(limits: Arrays, scores: Array) -> Array:
    share = (1 + np.tanh(scores / 2)) / 2
    return np.asarray(limits["low"] + share * (limits["high"] - limits["low"]))
