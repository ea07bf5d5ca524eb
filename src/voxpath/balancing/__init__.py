"""Evening out a training set: synthetic rows for small classes, and weights for age."""

import numpy as np

from voxpath.arrays import Array


def rows_to_add(y: Array) -> Array:
    """For each class min(n, n_max - n): at most doubling it, and never passing the largest."""
    counts = np.bincount(y)
    return np.asarray(np.minimum(counts, counts.max() - counts))
