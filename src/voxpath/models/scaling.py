"""Imputation and standardisation."""

import numpy as np

from voxpath.arrays import Array, Arrays


def fit_scaler(x: Array, fill_quantiles: Array | float = 0.5) -> Arrays:
    """Missing values will take the given quantile of each column's known values."""
    known = np.isfinite(x)
    rank = (np.maximum(known.sum(axis=0) - 1, 0) * fill_quantiles).astype(int)
    ordered = np.sort(np.where(known, x, np.inf), axis=0)
    fill = np.nan_to_num(ordered[rank, np.arange(x.shape[1])], posinf=0)
    filled = np.where(known, x, fill).astype(np.float64)
    mean, spread = filled.mean(axis=0), filled.std(axis=0)
    return {"fill": fill, "mean": mean, "scale": np.where(spread > 1e-4, spread, 1)}


def scale(scaler: Arrays, x: Array, limit: float) -> Array:
    """Standard scores, cut off at ±`limit` so that one wild measure cannot decide a visit."""
    filled = np.where(np.isfinite(x), x, scaler["fill"])
    return np.asarray(np.clip((filled - scaler["mean"]) / scaler["scale"], -limit, limit))
