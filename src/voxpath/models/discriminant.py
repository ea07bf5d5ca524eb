"""Gaussian discriminants: Eq. 4 (linear) and Eq. 2 (quadratic) of Kotropoulos and Arce 2009.

A row is one frame, or the mean of several frames with their covariance beside it. Either way the
result is exactly what the frames themselves would give.
"""

import numpy as np

from voxpath.arrays import Array, Arrays


def fit_discriminants(
    means: Array, y: Array, weights: Array, covariances: Array | None = None, *, quadratic: bool
) -> Arrays:
    """The linear form uses the gross covariance of all frames, whatever their class."""

    def moments(rows: Array) -> tuple[Array, Array]:
        share = weights[rows] / weights[rows].sum()
        mean = share @ means[rows]
        centred = means[rows] - mean
        covariance = centred.T @ (centred * share[:, None])
        if covariances is not None:
            covariance += np.tensordot(share, covariances[rows], 1)
        return mean, covariance + (1e-12 * np.trace(covariance) + 1e-30) * np.eye(len(mean))

    centres, spreads = map(
        np.array, zip(*(moments(y == k) for k in range(y.max() + 1)), strict=True)
    )
    if not quadratic:
        spreads[:] = moments(y >= 0)[1]
    return {
        "centres": centres,
        "precisions": np.linalg.inv(spreads),
        "log_determinants": np.linalg.slogdet(spreads)[1],
    }


def discriminants(state: Arrays, means: Array, covariances: Array | None = None) -> Array:
    """Each class's discriminant, averaged over a row's frames. The paper's h is column 1 - column 0."""
    offsets = means[:, None] - state["centres"]
    distances = np.einsum("nki,kij,nkj->nk", offsets, state["precisions"], offsets)
    if covariances is not None:
        distances += np.einsum("nij,kij->nk", covariances, state["precisions"])
    scores = -(distances + state["log_determinants"]) / 2
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))
