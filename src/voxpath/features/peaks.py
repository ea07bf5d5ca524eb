"""The position and height of a peak between samples."""

import numpy as np

from voxpath.arrays import Array
from voxpath.jit import jit

REACH = 8
_PHASES = 16
_OFFSETS = np.arange(-_PHASES, _PHASES + 1)[:, None] / _PHASES - np.arange(-REACH, REACH + 1)
_KERNELS = np.sinc(_OFFSETS) * np.cos(np.pi * _OFFSETS / (2 * REACH + 2)) ** 4
_KERNELS /= _KERNELS.sum(axis=1, keepdims=True)


@jit
def parabola(left: float, middle: float, right: float) -> tuple[float, float]:
    """Offset from the middle, and height, of the top of the parabola through three points."""
    curvature = 2 * middle - left - right
    offset = min(max(0.5 * (right - left) / curvature, -1.0), 1.0) if curvature > 0 else 0.0
    return offset, middle + 0.5 * offset * (right - left - offset * curvature)


@jit
def refine_peak(values: Array, index: int) -> tuple[float, float]:
    """Sinc-interpolate the local maximum at `index`, which needs `REACH` values on each side."""
    guess, _ = parabola(float(values[index - 1]), float(values[index]), float(values[index + 1]))
    phase = _PHASES + min(max(int(np.rint(guess * _PHASES)), 2 - _PHASES), _PHASES - 2)
    left = middle = right = 0.0
    for tap in range(2 * REACH + 1):
        value = values[index - REACH + tap]
        left += _KERNELS[phase - 2, tap] * value
        middle += _KERNELS[phase, tap] * value
        right += _KERNELS[phase + 2, tap] * value
    offset, height = parabola(left, middle, right)
    return index + (phase - _PHASES + 2 * offset) / _PHASES, height
