"""The comparators: a random forest, SVMs on the four measures and on MFCCs, and age and sex alone."""

from typing import ClassVar

import numpy as np

from voxpath.arrays import Array, Arrays, balanced_weights
from voxpath.features.extractor import Extractor
from voxpath.features.mfcc import COEFFICIENTS, Mfcc
from voxpath.methods.base import Method, Problem, Rows
from voxpath.methods.four_measures import FourMeasures
from voxpath.models import ridge
from voxpath.models.forest import fit_forest, forest_probabilities
from voxpath.models.kernel_machine import fit_svm, kernel_scores
from voxpath.models.scaling import fit_scaler, scale
from voxpath.settings import Count, Positive

_GRID = np.mgrid[-4:4:13j, -4:4:13j].reshape(2, -1).T
"""Standard scores of age and sex, close enough together to carry any fit, and nobody's own."""


class Forest(FourMeasures, Method, frozen=True, tag="forest"):
    """`random_forest`."""

    searchable: ClassVar[tuple[str, ...]] = ("trees", "leaf")

    trees: Count = 100
    leaf: Count = 5

    def fit(self, problem: Problem) -> Arrays:
        weights = problem.weights * balanced_weights(problem.y, problem.weights)
        return fit_forest(
            problem.x, problem.y, weights, trees=self.trees, leaf=self.leaf, seed=problem.seed
        )

    def score(self, state: Arrays, x: Array) -> Array:
        return np.asarray(np.log(forest_probabilities(state, x) + 0.02))


class Svm(FourMeasures, Method, frozen=True, tag="svm"):
    """`svm`."""

    searchable: ClassVar[tuple[str, ...]] = ("c", "gamma")

    c: Positive = 1.0
    gamma: Positive = 1.0
    """Divided by the number of inputs."""

    def fit(self, problem: Problem) -> Arrays:
        gamma = self.gamma / problem.x.shape[1]
        return fit_svm(problem.x, problem.y, problem.weights, c=self.c, gamma=gamma)

    def score(self, state: Arrays, x: Array) -> Array:
        return kernel_scores(state, x)


class MfccSvm(Svm, frozen=True, tag="mfcc_svm"):
    """`mfcc_svm`: the field's usual baseline."""

    def extractors(self) -> tuple[Extractor, ...]:
        return (Mfcc(),)

    def load_libraries(self) -> None:
        import librosa.feature.spectral  # noqa: F401
        import sklearn.svm  # noqa: F401

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        return fit_scaler(rows.values(Mfcc()).reshape(len(rows.age), -1))

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        return scale(learned, rows.values(Mfcc()).reshape(len(rows.age), -1), 4)

    def input_names(self, utterances: int) -> list[str]:
        groups = [f"{track} {of}" for track in ("MFCC", "Δ", "ΔΔ") for of in ("means", "spread")]
        return [group for group in groups for _ in range(COEFFICIENTS)] * utterances


class Demographics(Method, frozen=True, tag="demographics"):
    """`demographics`: the baseline that never hears the voice. Kernel ridge with a fixed penalty."""

    holds_rows: ClassVar[bool] = False
    rates: ClassVar[bool] = True

    def extractors(self) -> tuple[Extractor, ...]:
        return ()

    def hears_age(self) -> bool:
        return True

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        return fit_scaler(np.column_stack([rows.age, rows.sex]))

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        return scale(learned, np.column_stack([rows.age, rows.sex]), 4)

    def fit(self, problem: Problem) -> Arrays:
        stage = (problem.y, problem.weights)
        design = ridge.Design(problem.x, _GRID, gamma=0.5, linear=0.5, seed=problem.seed)
        targets, weights = stage if problem.rated else ridge.class_targets(*stage)
        return design.state([ridge.solve(design.rows, targets, weights, penalty=3)])

    def score(self, state: Arrays, x: Array) -> Array:
        return kernel_scores(state, x)

    def input_names(self, utterances: int) -> list[str]:
        return ["age", "sex"]
