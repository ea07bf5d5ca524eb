"""Labelled visits."""

from dataclasses import dataclass

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models.scaling import fit_scaler, scale


@dataclass(frozen=True)
class Cohort:
    """All that training may know about a set of visits."""

    rows: Rows
    y: Array
    speakers: Array
    metadata: Array

    def take(self, index: Array) -> "Cohort":
        return Cohort(
            self.rows.take(index), self.y[index], self.speakers[index], self.metadata[index]
        )

    def encoded(
        self, method: Method, seed: int, *, balance_age: bool = False
    ) -> tuple[Arrays, Problem]:
        """The method's encoder, learned from these visits, and these visits encoded by it."""
        encoder = method.learn_encoder(self.rows, seed)
        weights = np.ones(len(self.y))
        if balance_age and not method.hears_age():
            from voxpath.balancing.age import overlap_weights

            weights = overlap_weights(self.y > 0, self.rows.age, self.rows.sex)
        metadata = scale(fit_scaler(self.metadata), self.metadata, 4)
        return encoder, Problem(method.encode(encoder, self.rows), self.y, weights, metadata, seed)
