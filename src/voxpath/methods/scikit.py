"""`sklearn`: a user's own estimator, on voxpath's features or on theirs."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from msgspec.structs import replace

from voxpath.arrays import Array, Arrays
from voxpath.errors import ConfigError
from voxpath.features.acoustic import GROUPS, Acoustic
from voxpath.features.clinical import MODEL_MEASURES, Clinical
from voxpath.features.extractor import Extractor
from voxpath.features.mfcc import Mfcc
from voxpath.methods.base import FeatureTable, Method, Problem, Rows
from voxpath.models.scaling import fit_scaler, scale

_EXTRACTORS = {"acoustic": Acoustic(), "clinical": Clinical(), "mfcc": Mfcc()}
_MIN_PROBABILITY = 1e-3
"""Added before the logarithm, since trees and neighbours give zeros."""
_MAX_AUDITED = 40
"""With more columns of a table, the report does not shuffle each in turn."""


class Scikit(Method, frozen=True, tag="sklearn"):
    """A fitted estimator is code, so this method saves no model."""

    stored: ClassVar[bool] = False
    rates: ClassVar[bool] = True

    estimator: dict[str, Any] = {}
    """For Hydra's `instantiate`. The keys of `space` are those of its `set_params`."""
    features: Literal["auto", "acoustic", "clinical", "mfcc"] | None = "auto"
    """`auto` is `acoustic`, or none if there is a `table`."""
    table: str | None = None
    columns: tuple[str, ...] = ()
    """With `table`, the `FeatureTable`."""
    standardise: bool = True
    """Fill gaps with the median and take standard scores, both from the training speakers."""
    use_age: bool = False
    chosen: dict[str, int | float] = {}
    """A point of `space`. The search sets it."""

    def __post_init__(self) -> None:
        if not (self.extractors() or self.table):
            raise ValueError("needs features, a table or both")

    def extractors(self) -> tuple[Extractor, ...]:
        if self.features == "auto":
            return () if self.table else (Acoustic(),)
        return (_EXTRACTORS[self.features],) if self.features else ()

    def feature_table(self) -> FeatureTable | None:
        return FeatureTable(self.table, self.columns) if self.table else None

    def with_columns(self, columns: tuple[str, ...]) -> Self:
        return replace(self, columns=columns)

    def hears_age(self) -> bool:
        return self.use_age

    def pinned(self) -> Self:
        """Build the estimator once, so that a mistake in it shows before the long work."""
        known = self._build(seed=0).get_params()
        if unknown := sorted(set(self.space) - set(known)):
            raise ConfigError(f"{self._name} has no {unknown[0]}; search one of {', '.join(known)}")
        return self

    def tuned(self, settings: Mapping[str, float]) -> Self:
        return replace(self, space={}, chosen=dict(settings))

    def counts(self, setting: str) -> bool:
        """Where its default is no number, as for `max_depth`, the ends of the range decide."""
        default, span = self._build(seed=0).get_params()[setting], self.space[setting]
        whole_ends = span.low >= 1 and span.low % 1 == span.high % 1 == 0
        return whole_ends and not isinstance(default, float)

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        return fit_scaler(self._inputs(rows)) if self.standardise else {}

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        x = self._inputs(rows)
        return scale(learned, x, np.inf) if self.standardise else x

    def fit(self, problem: Problem) -> Arrays:
        from sklearn.base import is_regressor

        y, columns = problem.y, [problem.y]
        if is_regressor(self._build(problem.seed)):
            columns = list((y if problem.rated else np.eye(y.max() + 1)[y]).T)
        elif problem.rated:
            raise ConfigError(
                f"{self._name} is no regressor, and cannot predict ratings; add task.ratings=[]"
            )
        fitted = np.empty(len(columns), object)
        for i, column in enumerate(columns):
            fitted[i] = self._fitted(problem, column)
        return {"estimators": fitted}

    def score(self, state: Arrays, x: Array) -> Array:
        from sklearn.base import is_regressor

        first = state["estimators"][0]
        if is_regressor(first):
            return np.column_stack([each.predict(x) for each in state["estimators"]])
        if hasattr(first, "predict_proba"):
            return np.asarray(np.log(first.predict_proba(x) + _MIN_PROBABILITY))
        if hasattr(first, "decision_function"):
            scores = first.decision_function(x)
            return np.column_stack([-scores, scores] if scores.ndim == 1 else [scores])
        return np.asarray(first.predict(x)[:, None] == first.classes_, float)

    def input_names(self, utterances: int) -> list[str]:
        names = {
            Acoustic(): [name for name, size in GROUPS.items() for _ in range(size)],
            Clinical(): list(MODEL_MEASURES[1:]),
        }
        if not set(self.extractors()) <= set(names) or len(self.columns) > _MAX_AUDITED:
            return []
        own = [name for each in self.extractors() for name in names[each]] * utterances
        return [*own, *self.columns, *(["age", "sex"] if self.use_age else [])]

    @property
    def _name(self) -> str:
        return str(self.estimator.get("_target_"))

    def _inputs(self, rows: Rows) -> Array:
        blocks = []
        for extractor in self.extractors():
            values = rows.values(extractor)
            if extractor == Clinical():  # a recording's length can give the class away
                values = values[:, :, 1:]
            blocks.append(values.reshape(len(values), -1))
        if table := self.feature_table():
            blocks.append(rows.tables[table])
        if self.use_age:
            blocks += [rows.age, rows.sex]
        return np.column_stack(blocks).astype(float)

    def _build(self, seed: int) -> Any:
        from hydra.errors import InstantiationException
        from hydra.utils import instantiate

        try:
            estimator = instantiate(self.estimator, _convert_="all")
        except InstantiationException as error:
            cause = str(error.__cause__ or error).splitlines()[0]
            raise ConfigError(f"the estimator {self._name} cannot be built: {cause}") from error
        if not all(hasattr(estimator, name) for name in ("fit", "get_params")):
            raise ConfigError(f"{self._name} is no scikit-learn estimator")
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, seed) | self.chosen)

    def _fitted(self, problem: Problem, y: Array) -> Any:
        from sklearn.pipeline import Pipeline

        estimator, weights = self._build(problem.seed), {}
        if np.ptp(problem.weights) or problem.variants > 1:
            step = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
            weights[f"{step}sample_weight"] = problem.weights
        try:
            return estimator.fit(problem.x, y, **weights)
        except (ValueError, TypeError) as error:
            raise ConfigError(f"{self._name} could not be fitted: {error}") from error
