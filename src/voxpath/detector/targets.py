"""What a model learns to say: a class, or ratings. Each knows how it is dealt, judged and calibrated."""

from dataclasses import asdict, dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from voxpath import metrics
from voxpath.arrays import Array, Arrays
from voxpath.decision.calibration import calibrate, fit_calibrator
from voxpath.decision.doubt import doubted
from voxpath.decision.intervals import fit_intervals, intervals, limits_of
from voxpath.decision.policy import Policy

_RATING_STRATA = 5


@dataclass(frozen=True)
class Classes:
    """`y` is each visit's class, from 0; -1 where that is unknown."""

    name: ClassVar[str] = "classes"
    objectives: ClassVar[tuple[str, str]] = ("tnr", "tpr")

    policy: Policy
    mix: tuple[float, ...] = ()
    """The classes' shares; by default those among the visits that it is fitted to."""

    def known(self, y: Array) -> Array:
        return np.asarray(y >= 0)

    def strata(self, y: Array) -> Array:
        """The groups that each fold should have its share of."""
        return y

    def ill(self, y: Array) -> Array:
        """The two groups between which `cv.balance_age` evens out age and sex."""
        return np.asarray(y > 0)

    def merits(self, y: Array, scores: Array, weights: Array) -> list[float]:
        """The `objectives`, which a search raises."""
        predicted = calibrate(fit_calibrator(scores, y, weights), scores).argmax(axis=1)
        return list(metrics.tnr_tpr(y, predicted, scores.shape[1]))

    def calibrate(self, y: Array, scores: Array, weights: Array, speakers: int) -> Arrays:
        """Learn from out-of-fold scores what `answer` needs."""
        state = self.policy.fit(scores, y, weights)
        return state | {"mix": np.array(self.mix)} if self.mix else state

    def adapt(self, y: Array, scores: Array, speakers: int) -> Arrays:
        """`calibrate` for another clinic."""
        return self.calibrate(y, scores, np.ones(len(y)), speakers)

    def answer(self, state: Arrays, scores: Array, doubts: Arrays) -> Arrays:
        """The fields of `Decisions`, with one row per visit."""
        decided = self.policy.decide(state, scores)
        extra = {"scores": scores, "sure_action": decided.action}
        if self.policy.rule == "hull":
            extra["column.reject_half_width"] = np.full(len(scores), self.policy.half_width(state))
        if self.policy.reject:
            decided = doubted(decided, doubts, self.policy.prior(state["mix"]))
        return asdict(decided) | extra


@dataclass(frozen=True)
class Ratings:
    """`y` has one column per scale; NaN where a rating is unknown."""

    name: ClassVar[str] = "ratings"
    objectives: ClassVar[tuple[str, str]] = ("r", "explained")

    scales: tuple[str, ...]

    def known(self, y: Array) -> Array:
        return np.asarray(np.isfinite(y).all(axis=1))

    def strata(self, y: Array) -> Array:
        edges = np.quantile(y[:, 0], np.arange(1, _RATING_STRATA) / _RATING_STRATA)
        return np.searchsorted(edges, y[:, 0])

    def ill(self, y: Array) -> Array:
        return np.asarray(y[:, 0] > y[:, 0].mean())

    def merits(self, y: Array, scores: Array, weights: Array) -> list[float]:
        pairs = zip(y.T, scores.T, strict=True)
        r = np.nan_to_num([metrics.correlation(*pair, weights[None]) for pair in pairs]).mean()
        explained = 1 - np.mean((y - scores) ** 2, axis=0) / (y.var(axis=0) + 1e-12)
        return [float(r), float(explained.mean())]

    def calibrate(self, y: Array, scores: Array, weights: Array, speakers: int) -> Arrays:
        return fit_intervals(scores, y, limits_of(self.scales, y), speakers)

    def adapt(self, y: Array, scores: Array, speakers: int) -> Arrays:
        """`calibrate` for another clinic, whose listeners may be stricter or milder."""
        centred = scores - scores.mean(axis=0)
        slope = np.maximum(np.sum(centred * y, axis=0) / (np.sum(centred**2, axis=0) + 1e-9), 0)
        line = {"line.slope": slope, "line.bias": y.mean(axis=0) - slope * scores.mean(axis=0)}
        return line | self.calibrate(y, _on_line(line, scores), np.ones(len(y)), speakers)

    def answer(self, state: Arrays, scores: Array, doubts: Arrays) -> Arrays:
        """`value`, `low` and `high`, each of shape (visits, scales)."""
        ends = intervals(state, _on_line(state, scores))
        return dict(zip(("value", "low", "high"), ends, strict=True))


def _on_line(state: Arrays, scores: Array) -> Array:
    return np.asarray(scores * state.get("line.slope", 1) + state.get("line.bias", 0))


Target: TypeAlias = Classes | Ratings
