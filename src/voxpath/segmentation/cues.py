"""What the segmenter hears every 20 ms.

It listens below 4 kHz and ignores level, so that all equipment sounds alike to it.
"""

from functools import cache

import numpy as np
from scipy import fft

from voxpath.arrays import Array
from voxpath.audio.sound import PREVIEW_RATE
from voxpath.features.frames import decibels, frame, hann, spectrogram

RATE = PREVIEW_RATE
HOP = RATE // 50
COUNT = 58
MEL_BANDS, MEL_STEP_DB = 36, 15
"""The first cues are the shape of the spectrum, in steps of this size."""
PITCH_STRENGTH, PITCH_OCTAVES = 49, 50
"""Columns of the cues. The strength is positive for a clearly periodic frame."""
_WINDOW, _SIZE = 352, 512
_MEL_CORNERS_HZ = np.geomspace(60 + 700, 3700 + 700, MEL_BANDS + 2) - 700
_HEARD = slice(4, 237)
"""The bins from 60 to 3700 Hz."""
_LAG_EDGES = np.rint(RATE / np.geomspace(1000, 55, 13)).astype(int)
_RANGE_DB = 60
"""Anything this far below the loudest frame within a second counts as silence."""
_CONTEXT_FRAMES = 50
_LAGS = (1, 5)


def cues_and_level(signal: Array) -> tuple[Array, Array]:
    """Shapes (frames, `COUNT`) and (frames,), the latter in dB below the loudest frame.

    Frame i is centred on the i-th `HOP` of a signal at `RATE`.
    """
    scaled = signal - signal.sum() / len(signal)
    scaled /= np.abs(scaled).max() + np.float32(1e-30)
    padded = _between_zeros(scaled, (_WINDOW - HOP) // 2)
    power = spectrogram(padded, hann(_WINDOW), HOP, _SIZE)[:, _HEARD].copy()
    energy = power.sum(axis=1)
    nearby = frame(_between_zeros(energy, _CONTEXT_FRAMES), 2 * _CONTEXT_FRAMES + 1, 1).max(axis=1)
    floor = (nearby + np.float32(1e-12))[:, None] * np.float32(10 ** (-_RANGE_DB / 10))
    power += floor / power.shape[1]
    total = energy[:, None] + floor
    power /= total
    magnitude = np.sqrt(power)
    # Compressed, so that weak harmonics count beside the strong.
    compressed = np.sqrt(magnitude / magnitude.sum(axis=1, keepdims=True))
    cues = [
        decibels(power @ _mel_filters(), 3e-6) / MEL_STEP_DB + 1.7,
        decibels(total / floor, 0) / 20 - 2,
        *_periodicity(compressed),
        _steadiness(magnitude, compressed),
        decibels(1 - _line_share(power), 1e-4) / 10,
        np.log(power + np.float32(1e-9)).sum(axis=1) / (2 * power.shape[1]) + 4,
    ]
    level = decibels(energy / (energy.max() + np.float32(1e-30)), 1e-10)
    return np.column_stack(cues), level


def _between_zeros(series: Array, count: int) -> Array:
    zeros = np.zeros(count, series.dtype)
    return np.concatenate([zeros, series, zeros])


def _around(rows: Array, columns: Array, reach: int) -> Array:
    """From each row, its column and `reach` more on both sides, shape (2 * reach + 1, rows)."""
    places = np.arange(0, rows.size, rows.shape[1]) + columns
    return rows.take(places + np.arange(-reach, reach + 1)[:, None])


def _line_share(power: Array) -> Array:
    """The share of each frame's power in its strongest spectral line."""
    line = np.minimum(np.maximum(power.argmax(axis=1), 2), power.shape[1] - 3)
    return np.asarray(_around(power, line, 2).sum(axis=0))


@cache
def _mel_filters() -> Array:
    hz = fft.rfftfreq(_SIZE, 1 / RATE)[_HEARD]
    corners = frame(_MEL_CORNERS_HZ, 3, 1)
    return np.column_stack([np.interp(hz, each, [0, 1, 0]) for each in corners]).astype(np.float32)


@cache
def _cosines() -> Array:
    """From a spectrum to its autocorrelation. For so few lags, this is quicker than an FFT."""
    turns = np.outer(fft.rfftfreq(_SIZE)[_HEARD], np.arange(_LAG_EDGES[-1] + 1))
    return np.cos(2 * np.pi * turns).astype(np.float32)


def _periodicity(spectra: Array) -> list[Array]:
    """Autocorrelation peaks by range of pitch, the highest of them, and how fast it moves."""
    correlation = spectra @ _cosines()
    correlation = correlation / correlation[:, :1]
    by_range = np.maximum.reduceat(correlation, _LAG_EDGES[:-1], axis=1)
    lag = _LAG_EDGES[0] + correlation[:, _LAG_EDGES[0] : -1].argmax(axis=1)
    left, peak, right = _around(correlation, lag, 1)
    offset = 0.5 * (right - left) / (2 * peak - left - right + 1e-6)
    octaves = np.log2(lag + offset.clip(-0.5, 0.5)).astype(np.float32)
    movement = np.log10(np.abs(octaves - _earlier(octaves, 1)) + 1e-4)
    return [5 * by_range - 0.5, 5 * peak - 1.5, octaves - 5, movement + 1.5]


def _steadiness(*spectra: Array) -> Array:
    """How much the fine spectrum differs from that of earlier frames. A machine's hardly does.

    The rows of `spectra` have unit length.
    """
    alike = [np.vecdot(each, _earlier(each, lag)) for each in spectra for lag in _LAGS]
    return np.asarray(np.log10(np.maximum(1 - np.transpose(alike), 1e-5)) + 1.5)


def _earlier(rows: Array, lag: int) -> Array:
    """For each frame, the one `lag` before it, or else the first."""
    return rows.take(np.arange(-lag, len(rows) - lag), axis=0, mode="clip")
