"""Row weights under which age and sex say nothing about health."""

import numpy as np

from voxpath.arrays import Array
from voxpath.models.scaling import fit_scaler, scale


def overlap_weights(ill: Array, age: Array, sex: Array) -> Array:
    """Weigh each row by the chance that someone of that age and sex is in the other group."""
    from sklearn.linear_model import LogisticRegression

    traits = np.column_stack([age, age**2, sex, age * sex])
    traits = scale(fit_scaler(traits), traits, 5)
    propensity = (
        LogisticRegression(C=100, max_iter=1000).fit(traits, ill).predict_proba(traits)[:, 1]
    )
    weights = np.maximum(np.where(ill, 1 - propensity, propensity), 0.01)
    return np.asarray(weights / weights.mean())
