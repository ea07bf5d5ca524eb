"""Average a recording's frames separately for each kind of sound that occurs in the training set."""

import numpy as np

from voxpath.arrays import Array, Arrays, softmax
from voxpath.models.codebook import fit_codebook

_SOUNDS = 16
_SHAPE = 8
"""The leading columns, which tell sounds apart."""
_PRIOR_FRAMES = 2
"""How many frames of the training mean each sound starts with, in case it's rare."""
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
    return np.array([_pooled(frames, sounds, mean) for frames in recordings], np.float32)


def _pooled(frames: Array, sounds: Array, mean: Array) -> Array:
    # Minus twice the squared distance, without the part that all sounds share.
    nearness = 4 * sounds @ _shape(frames).T - 2 * np.vecdot(sounds, sounds)[:, None]
    weights = softmax(nearness.T).T
    mass = weights.sum(axis=1)
    means = weights @ (frames - mean) / (mass + _PRIOR_FRAMES)[:, None]
    return np.concatenate([means.ravel(), np.log(mass / len(frames) + 0.01)])


def _shape(frames: Array) -> Array:
    shapes = frames[:, :_SHAPE] / np.float32(20)
    return np.asarray(shapes - shapes.sum(axis=0) / len(shapes))
