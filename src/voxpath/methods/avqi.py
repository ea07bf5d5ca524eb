"""`avqi`: a straight line through the Acoustic Voice Quality Index, the clinics' usual grade."""

from typing import ClassVar

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.errors import ConfigError
from voxpath.features.extractor import Extractor
from voxpath.hearing.indices import Avqi
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models import ridge

_MAX_UNDEFINED = 0.5
"""The share of visits without an AVQI beyond which the corpus must lack one of its tasks."""


class AvqiLine(Method, frozen=True, tag="avqi"):
    """The transform is the index, and whether it was undefined and the mean stands in for it."""

    holds_rows: ClassVar[bool] = False
    rates: ClassVar[bool] = True

    def extractors(self) -> tuple[Extractor, ...]:
        return (Avqi(),)

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        index = rows.values(Avqi())[:, 0, 0]
        if np.isnan(index).mean() > _MAX_UNDEFINED:
            raise ConfigError("avqi needs /a/ and speech in one recording, with sound up to 10 kHz")
        return {"mean": np.asarray(np.nanmean(index))}

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        index = rows.values(Avqi())[:, 0, 0]
        return np.column_stack([np.where(np.isnan(index), learned["mean"], index), np.isnan(index)])

    def fit(self, problem: Problem) -> Arrays:
        stage = (problem.y, problem.weights)
        targets, weights = stage if problem.rated else ridge.class_targets(*stage)
        slopes, bias = ridge.solve(problem.x[:, :1], targets, weights, penalty=1e-9)
        return {"slopes": slopes, "bias": bias}

    def score(self, state: Arrays, x: Array) -> Array:
        return np.asarray(x[:, :1] @ state["slopes"] + state["bias"])

    def doubts(self, learned: Arrays, x: Array) -> Arrays:
        return {"undefined": x[:, 1]}
