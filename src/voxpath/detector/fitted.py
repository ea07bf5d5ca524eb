"""From features to decisions. Cross-validation and `predict` both go through this class."""

from dataclasses import dataclass

from voxpath.arrays import Array, Arrays, part
from voxpath.detector.targets import Target
from voxpath.methods.base import Method, Rows


@dataclass(frozen=True)
class Fitted:
    """A method with its chosen settings, and all that it and the calibration learned for one target."""

    method: Method
    arrays: Arrays
    """Under `transform`, `model` and `policy`."""

    def transform(self, rows: Rows) -> Array:
        return self.method.transform(part("transform", self.arrays), rows)

    def score(self, x: Array) -> Array:
        return self.method.score(part("model", self.arrays), x)

    def grades(self, x: Array) -> Arrays:
        return self.method.grades(part("model", self.arrays), x)

    def doubts(self, x: Array) -> Arrays:
        return self.method.doubts(part("transform", self.arrays), x)

    def answer(self, target: Target, scores: Array, doubts: Arrays) -> Arrays:
        return target.answer(part("policy", self.arrays), scores, doubts)
