"""Vector quantisation."""

import warnings

import numpy as np

from voxpath.arrays import Array, squared_distances

_POINTS_PER_WORD = 200


def fit_codebook(points: Array, words: int, seed: int) -> Array:
    """k-means centres from a random sample of `points`."""
    # SciPy's k-means loads a second sooner than scikit-learn's, which matters in every worker.
    from scipy.cluster.vq import kmeans2

    random = np.random.default_rng(seed)
    sample = points[random.choice(len(points), _POINTS_PER_WORD * words)].astype(np.float32)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        return np.asarray(kmeans2(sample, sample[:words], iter=15, minit="matrix")[0])


def quantise(codebook: Array, points: Array) -> Array:
    """The nearest word to each point."""
    return np.asarray(squared_distances(points, codebook).argmin(axis=1))
