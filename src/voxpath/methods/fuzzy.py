"""Chui et al. 2020: fuzzy c-means on a training set balanced by a CGAN, and its ablations."""

import dataclasses
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from voxpath.arrays import Array, Arrays, balanced_weights, nest, part
from voxpath.balancing import rows_to_add, smote
from voxpath.cache import Cache, digest
from voxpath.methods.base import Method, Problem, Rows
from voxpath.methods.four_measures import FourMeasures
from voxpath.models import ifcm
from voxpath.settings import Count
from voxpath.versions import code_digest

_Exponent = Annotated[float, Meta(ge=0, le=20)]


class Fuzzy(FourMeasures, Method, frozen=True, tag="fuzzy"):
    """`cgan_ifcm`, `ifcm`, `cgan_fcm`, `smote_ifcm` and `csl_ifcm`."""

    searchable: ClassVar[tuple[str, ...]] = ("clusters", "omega_n", "omega_0")
    objectives: ClassVar[dict[str, int]] = {"calinski_harabasz": 1, "last_change": -1}
    holds_rows: ClassVar[bool] = False

    balancing: Literal["none", "cgan", "smote", "cost"] = "none"
    neighbours: Annotated[int, Meta(ge=0)] = 10
    """Zero gives plain fuzzy c-means."""
    clusters: Annotated[int, Meta(ge=2)] = 6
    omega_n: _Exponent = 2.0
    omega_0: _Exponent = 2.0
    steps: Count = 40
    gan_steps: Count = 1000

    def load_libraries(self) -> None:
        if self.balancing == "cgan":
            import voxpath.balancing.cgan  # noqa: F401

    def prepare(self, problems: list[Problem], cache: Cache) -> list[Problem]:
        prepared = []
        for problem, new in zip(problems, self._synthetic_rows(problems, cache), strict=True):
            x, y = np.vstack([problem.x, new["x"]]), np.append(problem.y, new["y"])
            typical = np.bincount(problem.y, problem.weights) / np.bincount(problem.y)
            weights = np.append(problem.weights, typical[new["y"]])
            if self.balancing == "cost":
                weights *= balanced_weights(y, weights)
            extra = nest("new", new)
            if self.neighbours:
                extra["neighbours"] = ifcm.find_neighbours(x, self.neighbours)
            prepared.append(dataclasses.replace(problem, x=x, y=y, weights=weights, extra=extra))
        return prepared

    def fit(self, problem: Problem) -> Arrays:
        return ifcm.fit_classifier(
            problem.x,
            problem.y,
            problem.weights,
            clusters=self.clusters,
            neighbours=problem.extra.get("neighbours"),
            exponents=(self.omega_n, self.omega_0),
            steps=self.steps,
            seed=problem.seed,
        )

    def score(self, state: Arrays, x: Array) -> Array:
        return np.asarray(np.log(ifcm.class_probabilities(state, x) + 1e-3))

    def exhibits(self, rows: Rows, learned: Arrays, problem: Problem) -> Arrays:
        if self.balancing not in ("cgan", "smote"):
            return {}
        synthetic = np.arange(len(problem.y)) >= len(rows.age)
        shown = nest("generated", {"x": problem.x[:, :4], "y": problem.y, "synthetic": synthetic})
        if self.balancing == "cgan":
            shown["gan_losses.losses"] = problem.extra["new.losses"]
        return shown

    def _synthetic_rows(self, problems: list[Problem], cache: Cache) -> list[Arrays]:
        if self.balancing == "smote":
            return [smote.interpolate(p.x, p.y, p.seed) for p in problems]
        if self.balancing != "cgan":
            return [{"x": p.x[:0], "y": p.y[:0]} for p in problems]
        sets, seed = [(p.x, p.y, p.metadata, rows_to_add(p.y)) for p in problems], problems[0].seed

        def train() -> Arrays:
            from voxpath.balancing.cgan import generate

            results = enumerate(generate(sets, steps=self.gan_steps, seed=seed))
            return {key: a for i, result in results for key, a in nest(str(i), result).items()}

        # `cgan_ifcm` and `cgan_fcm` need the same GANs.
        arrays = cache.fetch(digest("cgan", code_digest(), sets, self.gan_steps, seed), train)
        return [part(str(i), arrays) for i in range(len(problems))]
