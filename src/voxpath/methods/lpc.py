"""Kotropoulos and Arce 2009: a Gaussian discriminant on the LPCs of each frame."""

from typing import ClassVar

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.features.extractor import Extractor
from voxpath.features.lpc import Lpc
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models.discriminant import discriminants, fit_discriminants


class LpcDiscriminant(Method, frozen=True, tag="lpc"):
    """`lpc_linear`. A visit's score is the mean over the frames of all its utterances."""

    holds_rows: ClassVar[bool] = False

    lpc: Lpc = Lpc()
    quadratic: bool = False

    def extractors(self) -> tuple[Extractor, ...]:
        return (self.lpc,)

    def frames(self, rows: Rows) -> list[Array]:
        return [np.vstack([take["frames"] for take in visit]) for visit in rows.features[self.lpc]]

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        """The number of frames, their mean and their covariance say all that the model uses."""
        return np.array(
            [
                np.hstack([len(f), f.mean(axis=0), np.cov(f.T, bias=True).ravel()])
                for f in self.frames(rows)
            ]
        )

    def fit(self, problem: Problem) -> Arrays:
        counts, means, covariances = self._unpack(problem.x)
        weights = counts * problem.weights
        return fit_discriminants(means, problem.y, weights, covariances, quadratic=self.quadratic)

    def score(self, state: Arrays, x: Array) -> Array:
        return discriminants(state, *self._unpack(x)[1:])

    def _unpack(self, x: Array) -> tuple[Array, Array, Array]:
        order = self.lpc.order
        return x[:, 0], x[:, 1 : order + 1], x[:, order + 1 :].reshape(-1, order, order)
