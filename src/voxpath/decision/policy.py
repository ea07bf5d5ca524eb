"""The decision rule of a detector."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.decision import hull
from voxpath.decision.calibration import apply_prior, calibrate, fit_calibrator
from voxpath.decision.costs import Costs
from voxpath.settings import Fraction, Settings


@dataclass(frozen=True)
class Decisions:
    """One row per visit."""

    probabilities: Array
    balanced: Array
    """The probabilities if all classes were equally common."""
    predicted: Array
    """The forced choice with classes weighted equally."""
    action: Array
    """The least costly action."""
    action_without_reject: Array


class Policy(Settings, frozen=True):
    """`bayes` minimises expected cost on the probabilities; `hull` thresholds a binary score."""

    rule: Literal["bayes", "hull"] = "bayes"
    reject: bool = True
    costs: Costs = Costs()
    prevalence: Fraction | None = None
    """The share of visits with any disorder; by default that of the training visits."""

    def fit(self, scores: Array, y: Array, weights: Array | None = None) -> Arrays:
        """Learn from out-of-fold scores. Costs and prevalence can still change afterwards."""
        state = fit_calibrator(scores, y, weights)
        state["mix"] = np.bincount(y, minlength=scores.shape[1]) / len(y)
        if self.rule == "hull":
            state["hull"] = hull.convex_hull(hull.roc(y > 0, scores[:, 1] - scores[:, 0], weights))
        return state

    def prior(self, mix: Array) -> Array:
        """Class proportions at `prevalence`, with the disorders in the proportions of `mix`."""
        if self.prevalence is None:
            return mix
        return np.append(1 - self.prevalence, self.prevalence * mix[1:] / mix[1:].sum())

    def half_width(self, state: Arrays) -> float:
        """Half the distance between the thresholds of the `hull` rule."""
        prevalence = self.prior(state["mix"])[1]
        limits = hull.thresholds(state["hull"], self.costs, prevalence, reject=self.reject)
        return hull.half_width(state["hull"], *limits)

    def decide(self, state: Arrays, scores: Array) -> Decisions:
        """Apply the rule to a method's scores, shape (visits, classes)."""
        prior = self.prior(state["mix"])
        balanced = calibrate(state, scores)
        probabilities = apply_prior(balanced, prior)
        if self.rule == "hull":
            score, points = scores[:, 1] - scores[:, 0], state["hull"]
            predicted = (score > hull.minimum_cost_point(points)).astype(int)
            action, forced = (
                hull.apply_thresholds(
                    score, *hull.thresholds(points, self.costs, prior[1], reject=r)
                )
                for r in (self.reject, False)
            )
        else:
            expected = probabilities @ self.costs.matrix(len(prior)).T
            predicted, forced = balanced.argmax(axis=1), expected[:, :-1].argmin(axis=1)
            action = expected.argmin(axis=1) if self.reject else forced
        return Decisions(probabilities, balanced, predicted, action, forced)
