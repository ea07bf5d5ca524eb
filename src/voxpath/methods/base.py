"""What every method implements, and what it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from msgspec import Meta, structs

from voxpath.arrays import Array, Arrays
from voxpath.cache import Cache
from voxpath.features.extractor import Extractor
from voxpath.settings import Settings


class FeatureTable(Settings, frozen=True):
    """A sheet of numbers, with one row for each visit or file."""

    file: str
    columns: tuple[str, ...] = ()
    """By default all that do not describe the visit. Training fills them in."""


@dataclass(frozen=True)
class Rows:
    """Visits as a method sees them: no names and no labels."""

    features: Mapping[Extractor, list[list[Arrays]]]
    """Indexed by extractor, visit and utterance; empty where a visit lacks the utterance."""
    age: Array
    sex: Array
    """0 for female, 1 for male; like `age`, NaN when unknown."""
    metadata: Array
    """Age, sex and whatever else the corpus records, shape (visits, items). For the CGAN only."""
    variants: int = 1
    """The rows are this many blocks of the same visits: as recorded, and then degraded copies."""
    tables: Mapping[FeatureTable, Array] = field(default_factory=dict)
    """Shape (visits, columns)."""

    @classmethod
    def stack(cls, blocks: Sequence["Rows"]) -> "Rows":
        """The variants of the same visits as one training set."""
        first, count = blocks[0], len(blocks)
        features = {
            key: [visit for block in blocks for visit in block.features[key]]
            for key in first.features
        }
        age, sex = np.tile(first.age, count), np.tile(first.sex, count)
        tables = {key: np.tile(each, (count, 1)) for key, each in first.tables.items()}
        return cls(features, age, sex, np.tile(first.metadata, (count, 1)), count, tables)

    def subset(self, index: Array) -> "Rows":
        features = {key: [visits[i] for i in index] for key, visits in self.features.items()}
        tables = {key: each[index] for key, each in self.tables.items()}
        return Rows(features, self.age[index], self.sex[index], self.metadata[index], 1, tables)

    def only(self, extractors: tuple[Extractor, ...]) -> "Rows":
        return replace(self, features={key: self.features[key] for key in extractors})

    def without(self, outputs: tuple[str, ...]) -> "Rows":
        if not outputs:
            return self

        def kept(take: Arrays) -> Arrays:
            return {name: array for name, array in take.items() if name not in outputs}

        features = {
            key: [list(map(kept, takes)) for takes in visits]
            for key, visits in self.features.items()
        }
        return replace(self, features=features)

    def values(self, extractor: Extractor) -> Array:
        """An extractor's `values`, shape (visits, utterances, values)."""
        return np.array([[take["values"] for take in visit] for visit in self.features[extractor]])


@dataclass(frozen=True)
class Problem:
    """One training set, transformed."""

    x: Array
    y: Array
    """Classes, of which each from 0 to `y.max()` occurs; or ratings, shape (rows, scales)."""
    weights: Array
    """Before any balancing of classes. A visit's variants share its weight."""
    metadata: Array
    """Age, sex and whatever else the corpus records, standardised."""
    seed: int
    extra: Arrays = field(default_factory=dict)
    """Whatever `Method.prepare` adds."""
    variants: int = 1
    """As in `Rows`."""

    @property
    def rated(self) -> bool:
        return self.y.ndim == 2

    def subset(self, rows: Array) -> "Problem":
        """Some visits, each with all of its variants."""
        own = (self.x[rows], self.y[rows], self.weights[rows], self.metadata[rows])
        return Problem(*own, self.seed, variants=self.variants)


class Range(Settings, frozen=True):
    """Values to search, ends included. A setting whose current value is an integer stays one."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("needs low <= high, and low > 0 on a log scale")


class Method(Settings, frozen=True, tag_field="kind"):
    """Settings plus pure functions; what they learn is returned as arrays and passed back in.

    Training calls `learn_transform` and `transform` once per fold, `prepare` once for all of the fold's
    training sets, and `fit` and `score` once per trial and set. Prediction calls `transform` and `score`.
    """

    searchable: ClassVar[tuple[str, ...]] = ()
    """Settings that only `fit` and `score` read."""
    objectives: ClassVar[dict[str, int]] = {}
    """Scalars of the fitted state that the search raises (1) or lowers (-1), besides TNR and TPR."""
    max_visits: ClassVar[int] = 20_000
    weighted: ClassVar[bool] = True
    """Whether `fit` honours the rows' weights."""
    holds_rows: ClassVar[bool] = True
    """Whether what it learns includes numbers of single training visits."""
    rates: ClassVar[bool] = False
    """Whether `fit` also takes ratings, for which `score` then gives one column per scale."""
    stored: ClassVar[bool] = True
    """Whether what it learns is numbers. Otherwise it is neither cached nor saved as a model."""

    space: dict[str, Range] = {}
    """The settings to search inside the training folds."""
    copies: Annotated[int, Meta(ge=0, le=16)] | Literal["auto"] = 0
    """Degraded copies of each training visit. `auto` gives fewer to a larger corpus."""
    heads: bool = False
    """Also fit the vowels alone and the speech alone, each for narrower bands too."""
    telephone: bool = True
    """Whether those bands include the telephone's, the only one that needs features of its own."""

    def __post_init__(self) -> None:
        if unknown := set(self.space) - set(self.searchable):
            raise ValueError(f"cannot search {sorted(unknown)}; only {list(self.searchable)}")

    def extractors(self) -> tuple[Extractor, ...]:
        raise NotImplementedError

    def unread(self) -> tuple[str, ...]:
        """Outputs of its extractors that it ignores, and that workers need not be sent."""
        return ()

    def feature_table(self) -> FeatureTable | None:
        """A user's own features, which then arrive in `Rows.tables`."""
        return None

    def with_columns(self, columns: tuple[str, ...]) -> Self:
        """The same method with the columns of its `feature_table` spelt out."""
        return self

    def tuned(self, settings: Mapping[str, float]) -> Self:
        """The same method at one point of its `space`."""
        return structs.replace(self, space={}, **settings)

    def counts(self, setting: str) -> bool:
        """Whether a setting of its `space` takes whole numbers."""
        return isinstance(getattr(self, setting), int)

    def hears_age(self) -> bool:
        """Whether age and sex are inputs."""
        return False

    def pinned(self) -> Self:
        """The same method with any outside resource fetched and identified."""
        return self

    def load_libraries(self) -> None:
        """In a new worker, import whatever is large and would otherwise be imported later."""

    def narrowed(self) -> Self:
        """The same method without any input that a recording at 16 kHz lacks."""
        return self

    def for_utterances(self, speech: Sequence[bool]) -> Self:
        """The same method for utterances of which these are running speech."""
        return self

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        """Learn, without labels, whatever `transform` needs."""
        return {}

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        """One row of numbers per visit, each from that visit alone."""
        raise NotImplementedError

    def prepare(self, problems: list[Problem], cache: Cache) -> list[Problem]:
        """Work that no trial changes."""
        return problems

    def fit(self, problem: Problem) -> Arrays:
        raise NotImplementedError

    def score(self, state: Arrays, x: Array) -> Array:
        """Shape (visits, classes); higher is likelier, on a scale like log odds."""
        raise NotImplementedError

    def input_names(self, utterances: int) -> list[str]:
        """What each column of `transform` is a measure of; empty if the columns have no names."""
        return []

    def grades(self, state: Arrays, x: Array) -> Arrays:
        """Further named numbers per visit."""
        return {}

    def doubts(self, learned: Arrays, x: Array) -> Arrays:
        """For those of `DOUBTS` that the method can judge, each visit's level."""
        return {}

    def exhibits(self, rows: Rows, learned: Arrays, problem: Problem) -> Arrays:
        """Arrays for the report's figures, keyed `<figure>.<array>`."""
        return {}
