"""The position and height of a peak between samples."""

import numpy as np

from voxpath.arrays import Array
from voxpath.jit import jit_helper, jit_in_place

REACH = 8
"""Samples on each side that the interpolation reads."""
_PHASES = 16
"""Positions between two samples for which it is tabulated."""
_OFFSETS = np.arange(-_PHASES, _PHASES + 1)[:, None] / _PHASES - np.arange(-REACH, REACH + 1)
_KERNELS = np.sinc(_OFFSETS) * np.cos(np.pi * _OFFSETS / (2 * REACH + 2)) ** 4
_KERNELS /= _KERNELS.sum(axis=1, keepdims=True)


@jit_in_place
def refine_peak(values: Array, index: int) -> tuple[float, float]:
    """Sinc-interpolate a local maximum that has `REACH` values on each side."""
    before, top, after = values[index - 1], values[index], values[index + 1]
    guess, _ = _parabola(np.float64(before), np.float64(top), np.float64(after))
    shift = round(guess * _PHASES)  # half a sample at most, since it is a maximum
    left = middle = right = 0.0
    for tap in range(2 * REACH + 1):
        value = values[index - REACH + tap]
        left += _KERNELS[_PHASES + shift - 2, tap] * value
        middle += _KERNELS[_PHASES + shift, tap] * value
        right += _KERNELS[_PHASES + shift + 2, tap] * value
    offset, height = _parabola(left, middle, right)
    return index + (shift + 2 * offset) / _PHASES, height


@jit_helper
def _parabola(left: float, middle: float, right: float) -> tuple[float, float]:
    """Offset from the middle, and height, of the top of the parabola through three points."""
    curvature = 2 * middle - left - right
    if curvature <= 0:
        return 0.0, middle
    offset = 0.5 * (right - left) / curvature
    if abs(offset) > 1:
        offset /= abs(offset)
    return offset, middle + 0.5 * offset * (right - left - offset * curvature)
