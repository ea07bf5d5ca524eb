"""`acoustic` and `embedding`: kernel ridge regression on broad descriptions of the voice."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from voxpath.arrays import Array, Arrays, nest, part
from voxpath.audio.conditions import Harm
from voxpath.cache import Cache
from voxpath.features.acoustic import GROUPS, HIGH_GROUP, Acoustic
from voxpath.features.embedding import Embedding
from voxpath.features.extractor import Extractor
from voxpath.methods.base import Method, Problem, Rows
from voxpath.models import ridge
from voxpath.models.frame_pooling import POOLED_SIZE, fit_pooling, pool
from voxpath.models.kernel_machine import kernel_scores
from voxpath.models.quality import ESTIMATES, estimate_quality, fit_quality
from voxpath.models.scaling import fit_link, fit_scaler, link, scale, unlink
from voxpath.settings import Positive

_Share = Annotated[float, Meta(ge=0, le=1)]
_BLOCK_WEIGHTS = {"statistics": 0.6, "frames": 0.4, "encoder": 1.0, "age": 0.1}
_POOLED = "sound by sound"
"""The group of the frames' means for each kind of sound."""
_NAMES = [name for name, size in GROUPS.items() for _ in range(size)]
_MIN_CLASS_PENALTY = 0.5
"""The likelihood takes a rare class's heavy weights for as many visits, and would ask for less."""
_ORIGINAL, _DEGRADED = 0.25, 0.5
"""Between these estimates of `degraded`, the steady fit takes over from that to the originals."""


class Ridge(Method, frozen=True, tag="ridge"):
    """Each block of inputs is standardised and given a fixed share of the kernel, whatever its size.

    With degraded copies there are two fits: one to the originals, for recordings like them, and a
    steady one to all variants, for any other. The transform then ends with `quality.ESTIMATES`.
    """

    searchable: ClassVar[tuple[str, ...]] = ("penalty", "gamma", "linear", "steadiness")
    holds_rows: ClassVar[bool] = False
    rates: ClassVar[bool] = True

    acoustic: bool = True
    leave_out: tuple[str, ...] = ()
    """Groups of the acoustic inputs."""
    encoder: Embedding | None = None
    encoded: tuple[int, ...] | None = None
    """Which utterances the encoder hears. Training sets it."""
    use_age: bool = False
    """Add age and sex as inputs."""
    two_stage: bool = False
    """Decide healthy or not, and separately which disorder."""
    penalty: Positive | None = None
    """By default the likeliest, which is stronger on small or noisy data."""
    gamma: Positive = 0.5
    linear: _Share = 0.5
    """The linear kernel's share beside the Gaussian one."""
    steadiness: Positive = 10.0
    """What a difference between a visit's variants costs, against an error of the same size."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.extractors():
            raise ValueError("needs acoustic features, an encoder or both")
        if not set(self.leave_out) - {_POOLED} < set(GROUPS):
            raise ValueError(f"leave_out must name some, and not all, of {[*GROUPS, _POOLED]}")

    def extractors(self) -> tuple[Extractor, ...]:
        extractors: list[Extractor] = [Acoustic()] if self.acoustic else []
        if self.encoder:
            extractors.append(self.encoder)
        return tuple(extractors)

    def unread(self) -> tuple[str, ...]:
        return ("frames",) if _POOLED in self.leave_out else ()

    def load_libraries(self) -> None:
        if self.encoder and self.encoder.at_hand():
            self.encoder.pinned().load()

    def hears_age(self) -> bool:
        return self.use_age

    def pinned(self) -> Self:
        return replace(self, encoder=self.encoder and self.encoder.pinned())

    def narrowed(self) -> Self:
        if not self.acoustic or HIGH_GROUP in self.leave_out:
            return self
        return self._without(HIGH_GROUP)

    def for_utterances(self, speech: Sequence[bool]) -> Self:
        """A vowel is all one sound, and beside speech an encoder's view of it is mostly noise."""
        if not any(speech):
            return self._without(_POOLED)
        if not (self.encoder and self.acoustic):
            return self
        return replace(self, encoded=tuple(np.flatnonzero(speech).tolist()))

    def learn_transform(self, rows: Rows, seed: int) -> Arrays:
        learned: Arrays = {}
        for i, frames in enumerate(self._frames(rows)):
            learned |= nest(f"pooling{i}", fit_pooling(frames, seed))
        blocks = self._blocks(learned, rows)
        for name, block in blocks.items():
            learned |= nest(name, fit_scaler(block))
        if rows.variants > 1:
            name, visits = next(iter(blocks)), rows.features[self.extractors()[0]]
            harm = np.array([[take.get("harm", Harm()) for take in takes] for takes in visits])
            x = scale(part(name, learned), blocks[name], 3)
            learned |= nest("quality", fit_quality(x, harm.mean(axis=1), rows.variants, seed))
        return learned

    def transform(self, learned: Arrays, rows: Rows) -> Array:
        blocks = self._blocks(learned, rows)
        scores = {name: scale(part(name, learned), x, 3) for name, x in blocks.items()}
        total = sum(_BLOCK_WEIGHTS[name] for name in blocks)
        columns = [
            x * np.sqrt(_BLOCK_WEIGHTS[name] / total / x.shape[1]) for name, x in scores.items()
        ]
        if quality := part("quality", learned):
            columns.append(estimate_quality(quality, next(iter(scores.values()))))
        return np.hstack(columns, dtype=np.float32)

    def prepare(self, problems: list[Problem], cache: Cache) -> list[Problem]:
        """The likeliest penalty of each stage, from the originals in the largest training set."""
        if self.penalty or "penalty" in self.space:
            return problems
        whole = max(problems, key=lambda problem: len(problem.y))
        stages, _ = self._stages(whole)
        rows, visits = self._design(whole, stages)[0].rows, len(whole.y) // whole.variants
        penalties = [
            ridge.likeliest_penalty(rows[:visits], y[:visits], weights[:visits] * whole.variants)
            for y, weights in stages
        ]
        extra = {"penalties": np.maximum(penalties, 0 if whole.rated else _MIN_CLASS_PENALTY)}
        return [dataclasses.replace(problem, extra=extra) for problem in problems]

    def fit(self, problem: Problem) -> Arrays:
        stages, state = self._stages(problem)
        design, state["relevance"] = self._design(problem, stages)
        rows, variants, visits = design.rows, problem.variants, len(problem.y) // problem.variants
        penalties = problem.extra.get("penalties", np.full(len(stages), self.penalty))
        originals, steady = [], []
        for (y, weights), penalty in zip(stages, penalties, strict=True):
            own = (rows[:visits], y[:visits], weights[:visits] * variants)
            originals.append(ridge.solve(*own, penalty))
            if variants > 1:  # copies regularise the fit themselves
                steady.append(ridge.solve(rows, y, weights, penalty / 2, variants, self.steadiness))
        return state | design.state(originals + steady)

    def score(self, state: Arrays, x: Array) -> Array:
        inputs, quality = np.split(x, [len(state["relevance"])], axis=1)
        scores = kernel_scores(state, inputs * state["relevance"])
        if quality.shape[1]:
            original, steady = np.split(scores, 2, axis=1)
            share = np.interp(quality[:, :1], [_ORIGINAL, _DEGRADED], [0, 1])
            scores = original + share * (steady - original)
        if limits := part("link", state):
            return unlink(limits, scores)
        if not self.two_stage:
            return scores
        healthy, ill, which = np.split(scores, [1, 2], axis=1)
        return np.hstack([healthy, ill + which - which.max(axis=1, keepdims=True)])

    def doubts(self, learned: Arrays, x: Array) -> Arrays:
        if not part("quality", learned):
            return {}
        causes = ESTIMATES[1:]
        return dict(zip(causes, x[:, -len(causes) :].T, strict=True))

    def input_names(self, utterances: int) -> list[str]:
        if self.encoder:
            return []
        names = [name for name in _NAMES if name not in self.leave_out] * utterances
        if _POOLED not in self.leave_out:
            names += [_POOLED] * POOLED_SIZE * utterances
        if self.use_age:
            names += ["age", "sex"]
        return names

    def _without(self, group: str) -> Self:
        return replace(self, leave_out=tuple(dict.fromkeys([*self.leave_out, group])))

    def _stages(self, problem: Problem) -> tuple[list[tuple[Array, Array]], Arrays]:
        """Targets and weights for each part of the output, and what `score` needs to undo them."""
        y, weights = problem.y, problem.weights
        if problem.rated:
            limits = fit_link(y)
            return [(link(limits, y), weights)], nest("link", limits)
        stages = [(y, weights)]
        if self.two_stage:
            ill, disorder = np.minimum(y, 1), np.maximum(y - 1, 0)
            stages = [(ill, weights), (disorder, np.where(y > 0, weights, 0))]
        return [ridge.class_targets(*stage) for stage in stages], {}

    def _design(
        self, problem: Problem, stages: list[tuple[Array, Array]]
    ) -> tuple[ridge.Design, Array]:
        """The rows as explicit features, and the relevance by which their inputs were scaled."""
        x = problem.x[:, : -len(ESTIMATES)] if problem.variants > 1 else problem.x
        relevance = np.ones(x.shape[1], np.float32)
        if problem.rated:  # classes say too little about each input for this to help
            relevance = ridge.relevance(x, *stages[0])
            x = x * relevance
        landmarks = ridge.landmarks_for(x, problem.seed)
        return ridge.Design(x, landmarks, self.gamma, self.linear, problem.seed), relevance

    def _frames(self, rows: Rows) -> list[list[Array]]:
        """Indexed by utterance and visit."""
        visits = (
            rows.features[Acoustic()] if self.acoustic and _POOLED not in self.leave_out else []
        )
        return [[take["frames"] for take in takes] for takes in zip(*visits, strict=True)]

    def _blocks(self, learned: Arrays, rows: Rows) -> Arrays:
        blocks, count = {}, len(rows.age)
        if self.acoustic:
            values = rows.values(Acoustic())[:, :, ~np.isin(_NAMES, self.leave_out)]
            blocks["statistics"] = values.reshape(count, -1)
        if frames := self._frames(rows):
            pooled = [pool(part(f"pooling{i}", learned), each) for i, each in enumerate(frames)]
            blocks["frames"] = np.hstack(pooled)
        if self.encoder:
            heard = rows.values(self.encoder)[:, list(self.encoded or ()) or slice(None)]
            blocks["encoder"] = heard.reshape(count, -1)
        if self.use_age:
            blocks["age"] = np.column_stack([rows.age, rows.sex])
        return blocks
