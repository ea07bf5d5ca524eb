"""`acoustic` and `embedding`: kernel ridge classification on broad descriptions of the voice."""

from typing import Annotated, ClassVar, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from voxpath.arrays import Array, Arrays, nest, part
from voxpath.features.acoustic import GROUPS, Acoustic
from voxpath.features.embedding import Embedding
from voxpath.features.extractor import Extractor
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models.frame_pooling import POOLED_SIZE, fit_pooling, pool
from voxpath.models.kernel_machine import blends, class_targets, fit_ridge, kernel_scores
from voxpath.models.scaling import fit_scaler, scale
from voxpath.settings import Positive

_Share = Annotated[float, Meta(ge=0, le=1)]
_BLOCK_WEIGHTS = {"statistics": 0.6, "frames": 0.4, "encoder": 1.0, "age": 0.1}


class Ridge(Method, frozen=True, tag="ridge"):
    """Each block of inputs is standardised and given a fixed share of the kernel, whatever its size."""

    searchable: ClassVar[tuple[str, ...]] = ("penalty", "gamma", "linear")
    holds_rows: ClassVar[bool] = False

    acoustic: bool = True
    encoder: Embedding | None = None
    use_age: bool = False
    """Add age and sex as inputs."""
    two_stage: bool = False
    """Decide healthy or not, and separately which disorder."""
    penalty: Positive | None = None
    """By default the likeliest, which is stronger on small or noisy data."""
    gamma: Positive = 0.5
    linear: _Share = 0.5
    """The linear kernel's share beside the Gaussian one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.extractors():
            raise ValueError("needs acoustic features, an encoder or both")

    def extractors(self) -> tuple[Extractor, ...]:
        extractors: list[Extractor] = [Acoustic()] if self.acoustic else []
        if self.encoder:
            extractors.append(self.encoder)
        return tuple(extractors)

    def hears_age(self) -> bool:
        return self.use_age

    def pinned(self) -> Self:
        return replace(self, encoder=self.encoder and self.encoder.pinned())

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        learned: Arrays = {}
        for i, frames in enumerate(self._frames(rows)):
            learned |= nest(f"pooling{i}", fit_pooling(frames, seed))
        for name, block in self._blocks(learned, rows).items():
            learned |= nest(name, fit_scaler(block))
        return learned

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        blocks = self._blocks(learned, rows)
        total = sum(_BLOCK_WEIGHTS[name] for name in blocks)
        return np.hstack(
            [
                scale(part(name, learned), x, 3)
                * np.sqrt(_BLOCK_WEIGHTS[name] / total / x.shape[1])
                for name, x in blocks.items()
            ],
            dtype=np.float32,
        )

    def fit(self, problem: Problem) -> Arrays:
        y, weights = problem.y, problem.weights
        stages = [(y, weights)]
        if self.two_stage:
            stages = [(np.minimum(y, 1), weights), (np.maximum(y - 1, 0), weights * (y > 0))]
        targets = [class_targets(*stage) for stage in stages]
        return fit_ridge(
            problem.x,
            targets,
            landmarks=blends(problem.x, problem.seed),
            penalty=self.penalty,
            gamma=self.gamma,
            linear=self.linear,
            seed=problem.seed,
        )

    def score(self, state: Arrays, x: Array) -> Array:
        scores = kernel_scores(state, x)
        if not self.two_stage:
            return scores
        healthy, ill, which = np.split(scores, [1, 2], axis=1)
        return np.hstack([healthy, ill + which - which.max(axis=1, keepdims=True)])

    def input_names(self, utterances: int) -> list[str]:
        if self.encoder:
            return []
        statistics = [name for name, size in GROUPS.items() for _ in range(size)]
        pooled = ["sound by sound"] * POOLED_SIZE
        return statistics * utterances + pooled * utterances + ["age", "sex"] * self.use_age

    def _frames(self, rows: Rows) -> list[list[Array]]:
        """Indexed by utterance and visit."""
        visits = rows.features[Acoustic()] if self.acoustic else []
        return [[take["frames"] for take in takes] for takes in zip(*visits, strict=True)]

    def _blocks(self, learned: Arrays, rows: Rows) -> Arrays:
        blocks, count = {}, len(rows.age)
        if self.acoustic:
            blocks["statistics"] = rows.values(Acoustic()).reshape(count, -1)
            pooled = (
                pool(part(f"pooling{i}", learned), f) for i, f in enumerate(self._frames(rows))
            )
            blocks["frames"] = np.hstack(list(pooled))
        if self.encoder:
            blocks["encoder"] = rows.values(self.encoder).reshape(count, -1)
        if self.use_age:
            blocks["age"] = np.column_stack([rows.age, rows.sex])
        return blocks
