"""Short-time spectra."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fft

from voxpath.arrays import Array
from voxpath.jit import jit

_BLOCK = 128

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise each temporary
# array is mapped and faulted in afresh, which takes a third of the time of every analysis.
np.empty(30 * 2**20, np.uint8)


@lru_cache
def hann(length: int) -> Array:
    """A Hann window without zeros at its ends."""
    return np.hanning(length + 2)[1:-1].astype(np.float32)


def frame(signal: Array, length: int, hop: int) -> Array:
    """A view of shape (frames, length). A signal shorter than one frame is padded with zeros."""
    if len(signal) < length:
        signal = np.pad(signal, (0, length - len(signal)))
    shape = ((len(signal) - length) // hop + 1, length)
    step = signal.strides[0]
    return np.lib.stride_tricks.as_strided(signal, shape, (hop * step, step), writeable=False)


def margin(samples: int, length: int, hop: int) -> int:
    """How many samples to skip so that the frames lie in the middle of a signal."""
    return max(samples - length, 0) % hop // 2


def power_spectra(frames: Array, window: Array, size: int) -> Array:
    """|FFT|² of each frame after removing its mean and windowing, shape (frames, size/2 + 1)."""
    spectra = fft.rfft(_windowed(frames, window, size), overwrite_x=True)
    return _squared_magnitudes(spectra.view(np.float32))


@jit
def _windowed(frames: Array, window: Array, size: int) -> Array:
    padded = np.zeros((len(frames), size), np.float32)
    for t in range(len(frames)):
        row, total = padded[t], np.float32(0)
        for i in range(len(window)):
            row[i] = frames[t, i]
        for i in range(len(window)):
            total += row[i]
        mean = total / np.float32(len(window))
        for i in range(len(window)):
            row[i] = (row[i] - mean) * window[i]
    return padded


@jit
def _squared_magnitudes(pairs: Array) -> Array:
    """Of complex numbers given as real and imaginary parts in turn."""
    power = np.empty((len(pairs), pairs.shape[1] // 2), np.float32)
    for t in range(len(pairs)):
        for k in range(power.shape[1]):
            power[t, k] = pairs[t, 2 * k] ** 2 + pairs[t, 2 * k + 1] ** 2
    return power


def decibels(power: Array, floor: float) -> Array:
    return np.asarray(10 * np.log10(power + floor))


def even_transform(half: Array) -> Array:
    """Inverse FFT of real, even rows given by their first halves; returns first halves too."""
    return np.asarray(fft.idct(half, type=1))


def blockwise(function: Callable[..., Array], *arrays: Array) -> Array:
    """Apply `function` to blocks of rows, so that memory stays flat on long recordings."""
    starts = range(0, len(arrays[0]), _BLOCK)
    return np.concatenate([function(*(a[i : i + _BLOCK] for a in arrays)) for i in starts])
