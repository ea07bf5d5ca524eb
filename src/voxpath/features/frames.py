"""Short-time spectra."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fftpack

from voxpath.arrays import Array
from voxpath.jit import jit_in_place

MIN_VALUES = 3
"""Fewer have no spread worth the name."""
DB_PER_LOG = 10 / math.log(10)
"""From a power's natural logarithm. Without AVX-512, `log10` takes three times as long."""
_BLOCK = 96
"""Frames. The arrays of this many stay in the processor's cache."""


@lru_cache
def hann(length: int) -> Array:
    """A Hann window without zeros at its ends."""
    return np.hanning(length + 2)[1:-1].astype(np.float32)


def frame(signal: Array, length: int, hop: int) -> Array:
    """A view of shape (frames, length). A signal shorter than one frame is padded with zeros."""
    signal = _at_least(signal, length)
    shape = ((len(signal) - length) // hop + 1, length)
    strides = (hop * signal.itemsize, signal.itemsize)
    view = np.ndarray(shape, signal.dtype, signal, strides=strides)
    view.flags.writeable = False  # its rows overlap
    return view


def frame_starts(samples: int, length: int, hop: int) -> Array:
    """Where each row of `frame` starts."""
    return np.arange(0, max(samples - length, 0) + 1, hop)


def margin(samples: int, length: int, hop: int) -> int:
    """How many samples to skip so that the frames lie in the middle of a signal."""
    return max(samples - length, 0) % hop // 2


def spectrogram(signal: Array, window: Array, hop: int, size: int) -> Array:
    """`power_spectra` every `hop` samples."""
    starts = frame_starts(len(signal), len(window), hop)
    return blockwise(lambda block: power_spectra(signal, block, window, size), starts)


def power_spectra(signal: Array, starts: Array, window: Array, size: int) -> Array:
    """|FFT|² of the frames at `starts`, less their means and windowed, for an even `size`."""
    # `fftpack`, unlike `fft`, works in place. It gives real and imaginary parts in turn, between
    # two real bins, so with a zero at each end a row reads as complex numbers.
    rows = np.zeros((len(starts), size + 2), np.float32)
    _fill_frames(_at_least(signal, len(window)), starts, window, rows)
    frames = rows[:, 1:-1]
    frames[:] = np.asarray(fftpack.rfft(frames, overwrite_x=True), np.float32)  # copies nothing
    power = np.empty((len(starts), size // 2 + 1), np.float32)
    _fill_power(rows.ravel().view(np.complex64), power.ravel())
    return power


def _at_least(signal: Array, length: int) -> Array:
    if len(signal) < length:
        return np.pad(signal, (0, length - len(signal)))
    return np.ascontiguousarray(signal)


@jit_in_place
def _fill_frames(signal: Array, starts: Array, window: Array, rows: Array) -> None:
    """Each frame starts at the second value of its row."""
    for t in range(len(starts)):
        samples, total = signal[starts[t] :], np.float32(0)
        for i in range(len(window)):
            total += samples[i]
        mean = total / np.float32(len(window))
        for i in range(len(window)):
            rows[t, np.uint64(i + 1)] = (samples[i] - mean) * window[i]


@jit_in_place
def _fill_power(bins: Array, power: Array) -> None:
    for k in range(len(power)):
        real, imaginary = bins[k].real, bins[k].imag
        power[k] = real * real + imaginary * imaginary


def decibels(power: Array, floor: float) -> Array:
    return np.asarray(DB_PER_LOG * np.log(power + floor))


def quantiles(values: Array, levels: Array) -> Array:
    """Of a series with gaps, or of each column in one row; NaN when there are too few.

    `np.nanquantile` gives the same, and would slow the features (`make bench ARGS=libraries`).
    """
    ordered = np.sort(values[np.isfinite(values)] if values.ndim == 1 else values, axis=0)
    if len(ordered) < MIN_VALUES:
        return np.full(len(levels) * math.prod(values.shape[1:]), np.nan)
    places = levels * (len(ordered) - 1)
    if values.ndim == 1:
        return np.asarray(np.interp(places, np.arange(len(ordered)), ordered))
    share, below = np.modf(places)
    index = below.astype(int)
    return np.ravel((ordered[index].T * (1 - share) + ordered[index + 1].T * share).T)


def median(values: Array) -> float:
    """Of a series without gaps. `np.median` takes several times as long over a short one."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def even_transform(half: Array, *, overwrite: bool = True) -> Array:
    """FFT of real, even rows given by their first halves.

    It is its own inverse, but for a factor of the whole length.
    """
    return np.asarray(fftpack.dct(half, type=1, overwrite_x=overwrite))


def blockwise(function: Callable[..., Array], *arrays: Array, rows: int = _BLOCK) -> Array:
    """Apply `function` to blocks of `rows`, so that memory stays flat on long recordings."""
    count = len(arrays[0])
    if count <= rows:
        return function(*arrays)
    starts = range(0, count, rows)
    return np.concatenate([function(*(a[i : i + rows] for a in arrays)) for i in starts])
