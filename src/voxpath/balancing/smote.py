"""SMOTE with the same number of new rows as the CGAN adds."""

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.balancing import rows_to_add


def interpolate(x: Array, y: Array, seed: int) -> Arrays:
    """The synthetic rows, as `x` and `y`."""
    from imblearn.over_sampling import SMOTE

    counts = np.bincount(y)
    wanted = {k: total for k, total in enumerate(counts + rows_to_add(y)) if total > counts[k] > 1}
    if not wanted:
        return {"x": x[:0], "y": y[:0]}
    neighbours = min(5, int(counts[list(wanted)].min()) - 1)
    sampler = SMOTE(sampling_strategy=wanted, k_neighbors=neighbours, random_state=seed)
    all_x, all_y = sampler.fit_resample(x, y)
    return {"x": all_x[len(x) :], "y": all_y[len(y) :]}
