"""Arias-Londoño et al. 2009: HMMs of attractors in a dissimilarity space, and its baseline."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from voxpath.arrays import Array, Arrays, nest
from voxpath.features.attractor import MAX_DELAY, MAX_DIMENSION, Attractor, Chaos, embed
from voxpath.features.extractor import Extractor
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models import hmm
from voxpath.models.codebook import fit_codebook, quantise
from voxpath.models.prototypes import nearest_scores, select_prototypes
from voxpath.models.scaling import fit_scaler, scale
from voxpath.settings import Count, Positive

_PORTRAITS = 3


class HmmDissimilarity(Method, frozen=True, tag="hmm"):
    """`hmm_dissimilarity`. A visit is one HMM, whose sequences are its utterances."""

    searchable: ClassVar[tuple[str, ...]] = ("gamma", "rho", "neighbours")
    max_visits: ClassVar[int] = 2500
    weighted: ClassVar[bool] = False

    attractor: Attractor = Attractor()
    dimension: Annotated[int, Meta(ge=2, le=MAX_DIMENSION)] | None = None
    """By default 2d + 1, where d is the training median of the false-neighbour dimension."""
    words: Annotated[int, Meta(ge=2, le=1024)] = 256
    states: Annotated[int, Meta(ge=1, le=16)] = 3
    steps: Annotated[int, Meta(ge=1, le=200)] = 5
    floor: Positive = 0.1
    horizon: Annotated[int, Meta(ge=0, le=200)] = 10
    rho: Annotated[float, Meta(gt=0, le=2)] = 0.5
    gamma: Positive = 1.0
    neighbours: Count = 1

    def extractors(self) -> tuple[Extractor, ...]:
        return (self.attractor,)

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        takes = [take for visit in rows.features[self.attractor] for take in visit]
        delay, unfolded = np.median([take["embedding"] for take in takes], axis=0).astype(int)
        dimension = self.dimension or min(2 * unfolded + 1, MAX_DIMENSION)
        points = np.vstack([embed(take["series"], delay, dimension)[::7] for take in takes])
        codebook = fit_codebook(points, self.words, seed)
        # In this order a run of words is a region of the attractor, which gives each state a start.
        return {
            "delay": np.asarray(delay),
            "codebook": codebook[np.argsort(codebook[:, dimension // 2])],
        }

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        codebook, delay = learned["codebook"], min(int(learned["delay"]), MAX_DELAY)
        models = []
        for visit in rows.features[self.attractor]:
            words = [
                quantise(codebook, embed(take["series"], delay, codebook.shape[1]))
                for take in visit
            ]
            models.append(hmm.fit_hmm(words, self.states, self.words, self.steps, self.floor))
        return np.array(models)

    def dissimilarities(self, a: Array, b: Array) -> Array:
        return hmm.dissimilarity(a, b, self.states, self.horizon, self.rho)

    def fit(self, problem: Problem) -> Arrays:
        x, y = problem.x, problem.y
        between = self.dissimilarities(x, x)
        chosen = select_prototypes(between, y, self.gamma)
        if not (y[chosen] == 0).any():  # severity needs one: take the most central healthy voice
            central = np.where(y == 0, between[:, y == 0].sum(axis=1), np.inf).argmin()
            chosen = np.append(chosen, central)
        return {
            "prototypes": x[chosen],
            "healthy": y[chosen] == 0,
            "known": between[:, chosen],
            "y": y,
        }

    def score(self, state: Arrays, x: Array) -> Array:
        points = self.dissimilarities(x, state["prototypes"])
        return nearest_scores(points, state["known"], state["y"], self.neighbours)

    def grades(self, state: Arrays, x: Array) -> Arrays:
        return {
            "severity": self.dissimilarities(x, state["prototypes"][state["healthy"]]).mean(axis=1)
        }

    def exhibits(self, rows: Rows, learned: Arrays, problem: Problem) -> Arrays:
        shown = np.concatenate(
            [np.flatnonzero((problem.y > 0) == ill)[:_PORTRAITS] for ill in (0, 1)]
        )
        visits = rows.features[self.attractor]
        points = [embed(visits[i][0]["series"], int(learned["delay"]), 3) for i in shown]
        return nest("phase_portraits", {"points": np.array(points), "y": problem.y[shown]})


class ChaosNeighbours(Method, frozen=True, tag="chaos"):
    """`chaos_knn`."""

    searchable: ClassVar[tuple[str, ...]] = ("neighbours",)
    weighted: ClassVar[bool] = False

    chaos: Chaos = Chaos()
    neighbours: Count = 1

    def extractors(self) -> tuple[Extractor, ...]:
        return (self.chaos,)

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        # Too few close pairs to fit a dimension means that the dimension is high.
        return fit_scaler(rows.values(self.chaos).reshape(len(rows.age), -1), 0.99)

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        return scale(learned, rows.values(self.chaos).reshape(len(rows.age), -1), 4)

    def fit(self, problem: Problem) -> Arrays:
        return {"known": problem.x, "y": problem.y}

    def score(self, state: Arrays, x: Array) -> Array:
        return nearest_scores(x, state["known"], state["y"], self.neighbours)

    def input_names(self, utterances: int) -> list[str]:
        return ["Lyapunov exponent", "correlation dimension"] * utterances

    def exhibits(self, rows: Rows, learned: Arrays, problem: Problem) -> Arrays:
        return nest("feature_space", {"x": rows.values(self.chaos)[:, 0], "y": problem.y})
