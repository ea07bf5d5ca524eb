"""Average a recording's frames separately for each kind of sound that occurs in the training set."""

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.jit import jit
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
    sounds, mean = state["sounds"].astype(np.float32), state["mean"].astype(np.float32)
    if sounds.shape[1:] != (_SHAPE,) or mean.shape != recordings[0].shape[1:]:
        raise ValueError("the codebook is for other frames")
    return np.array([_pooled(frames, sounds, mean) for frames in recordings])


@jit
def _pooled(frames: Array, sounds: Array, mean: Array) -> Array:
    shapes, count = _shape(frames), len(sounds)
    sums, mass = np.zeros((count, len(mean)), np.float32), np.zeros(count, np.float32)
    weights, centred = np.empty(count, np.float32), frames - mean
    for t in range(len(frames)):
        for k in range(count):
            distance = np.float32(0)
            for i in range(_SHAPE):
                distance += (shapes[t, i] - sounds[k, i]) ** 2
            weights[k] = -2 * distance
        weights[:] = np.exp(weights - weights.max())
        weights /= weights.sum()
        mass += weights
        for k in range(count):
            for i in range(len(mean)):
                sums[k, i] += weights[k] * centred[t, i]
    means = sums / (mass + _PRIOR_FRAMES).reshape(count, 1)
    return np.concatenate((means.ravel(), np.log(mass / len(frames) + 0.01))).astype(np.float32)


@jit
def _shape(frames: Array) -> Array:
    shapes = frames[:, :_SHAPE] / np.float32(20)
    for i in range(_SHAPE):
        shapes[:, i] -= shapes[:, i].mean()
    return shapes
