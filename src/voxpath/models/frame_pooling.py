"""Average a recording's frames separately for each kind of sound that occurs in the training set."""

import numpy as np

from voxpath.arrays import Array, Arrays, softmax, squared_distances
from voxpath.models.codebook import fit_codebook

_SOUNDS = 16
_SHAPE = 8
"""The leading columns, which tell sounds apart."""
_PRIOR_FRAMES = 2
POOLED_SIZE = _SOUNDS * 31
"""For frames of 30 columns."""


def fit_pooling(recordings: list[Array], seed: int) -> Arrays:
    """Cluster the frames by spectral shape, relative to each recording's own mean."""
    shapes = np.vstack([_shape(frames) for frames in recordings])
    mean = np.mean([frames.mean(axis=0) for frames in recordings], axis=0)
    return {"sounds": fit_codebook(shapes, _SOUNDS, seed), "mean": mean}


def pool(state: Arrays, recordings: list[Array]) -> Array:
    """Per sound, the mean frame (shrunk towards the training mean) and the log share of the time."""
    rows = []
    for frames in recordings:
        weights = softmax(-2 * squared_distances(_shape(frames), state["sounds"]))
        mass = weights.sum(axis=0)
        means = weights.T @ (frames - state["mean"]) / (mass[:, None] + _PRIOR_FRAMES)
        rows.append(np.append(means, np.log(mass / len(frames) + 0.01)))
    return np.array(rows)


def _shape(frames: Array) -> Array:
    return np.asarray((frames[:, :_SHAPE] - frames[:, :_SHAPE].mean(axis=0)) / 20)
