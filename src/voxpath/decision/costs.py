"""What each action costs."""

import math

import numpy as np
from msgspec.structs import astuple

from voxpath.arrays import Array
from voxpath.settings import Settings


class Costs(Settings, frozen=True):
    """The defaults are Table 2 of Kotropoulos and Arce (2009). A negative cost is a gain."""

    true_negative: float = -1.0
    miss: float = 10.0
    false_alarm: float = 5.0
    true_positive: float = -1.0
    refer_healthy: float = 1.0
    refer_pathological: float = 2.0
    wrong_disorder: float = 3.0

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))):
            raise ValueError("costs must be finite")
        if self.miss <= self.true_positive or self.false_alarm <= self.true_negative:
            raise ValueError("a wrong answer must cost more than a right one")

    def matrix(self, classes: int) -> Array:
        """Cost by action (rows; the last is to refer) and truth (columns)."""
        matrix = np.full((classes + 1, classes), float(self.wrong_disorder))
        np.fill_diagonal(matrix, self.true_positive)
        matrix[0], matrix[-1] = self.miss, self.refer_pathological
        matrix[:, 0] = self.false_alarm
        matrix[0, 0], matrix[-1, 0] = self.true_negative, self.refer_healthy
        return matrix

    def rejection_can_pay(self) -> bool:
        """Eq. 16: whether referring is cheapest where the two answers cost the same."""
        alarm, miss = self.false_alarm - self.true_negative, self.miss - self.true_positive
        undecided = np.array([miss, alarm]) / (alarm + miss)
        say_healthy, _, refer = self.matrix(2) @ undecided
        return bool(refer < say_healthy)
