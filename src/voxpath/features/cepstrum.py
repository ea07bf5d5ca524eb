"""Cepstral measures: smoothed peak prominence and de Krom's harmonics-to-noise ratio."""

import math

import numpy as np

from voxpath.arrays import Array
from voxpath.features.frames import (
    DB_PER_LOG,
    blockwise,
    even_transform,
    frame_starts,
    hann,
    power_spectra,
)
from voxpath.features.pitch import Pitch
from voxpath.jit import jit_in_place

CPPS_RATE = 10_000
CPPS_SETTINGS = {
    "max_frequency_hz": CPPS_RATE // 2,
    "pre_emphasis_hz": 50,
    "window_s": 0.1,
    "time_smoothing_s": 0.02,
    "quefrency_smoothing_s": 0.0005,
    "peak_search_hz": [60, 330],
    "trend": "straight line from 1 ms, Theil's robust fit",
}
_CPPS_HOP, _CPPS_SIZE = 50, 1024
_CPPS_GROUP = 4
"""Frames in the 20 ms that each value stands for."""
_CPPS_WINDOW = (np.exp(-48 * np.linspace(-0.5, 0.5, 1000) ** 2) - np.exp(-12)).astype(np.float32)
_RAHMONIC_WIDTH = 0.15
"""Of the period, on each side. Jitter spreads a rahmonic this far."""
_DE_KROM_BLOCK = 128
"""Frames that share one floor under their spectra, so another number would change the measure."""
_CPPS_FLOOR = 1e-9
"""90 dB below the signal. An empty band would otherwise fill the cepstrum with rounding noise."""


def peak_prominence_db(signal: Array, *, smooth_frames: int = 4, smooth_bins: float = 5) -> Array:
    """Smoothed cepstral peak prominence (Hillenbrand and Houde 1996) every 20 ms, at `CPPS_RATE`.

    CPPS is the mean. A frame of smoothing is 5 ms, and a bin 0.1 ms of quefrency.
    """
    # What an odd number of bins leaves over is shared between both ends.
    reach = int(smooth_bins // 2)
    taps = np.minimum((smooth_bins + 1) / 2 - np.abs(np.arange(-reach, reach + 1)), 1).tolist()
    emphasised = signal[1:] - np.float32(np.exp(-2 * np.pi * 50 / CPPS_RATE)) * signal[:-1]
    floor = np.float32(_CPPS_FLOOR * emphasised.var() + 1e-30)
    bins = _CPPS_SIZE // 2 + 1

    def squared_cepstra(starts: Array) -> Array:
        spectra = power_spectra(emphasised, starts, _CPPS_WINDOW, _CPPS_SIZE)
        spectra += floor
        cepstra = even_transform(np.log(spectra, out=spectra))
        return np.square(cepstra, out=cepstra)

    def prominence(groups: Array) -> Array:
        first, *later = groups.T[:smooth_frames].copy()
        total = squared_cepstra(first)  # a sum will do: a factor lifts peak and trend alike
        for starts in later:
            total += squared_cepstra(starts)
        padded = np.hstack([total[:, :1]] * reach + [total] + [total[:, -1:]] * reach)
        smooth = taps[0] * padded[:, :bins]
        for i, tap in enumerate(taps[1:], 1):
            smooth += padded[:, i : i + bins] if tap == 1 else tap * padded[:, i : i + bins]
        smooth += 1e-30
        return DB_PER_LOG * _height_above_trend(np.log(smooth, out=smooth))

    starts = frame_starts(len(emphasised), len(_CPPS_WINDOW), _CPPS_HOP)
    size = min(_CPPS_GROUP, len(starts))
    return blockwise(prominence, starts[: len(starts) // size * size].reshape(-1, size))


def _height_above_trend(cepstra: Array) -> Array:
    """Of each row's peak, in the rows' own logarithmic unit."""
    start, half = 10, 251
    tail = cepstra[:, start : start + 2 * half]
    rises = tail[:, half:] - tail[:, :half]
    rises.sort()
    slope = rises[:, half // 2] / half
    levelled = np.outer(-slope, np.arange(2 * half, dtype=np.float32))
    levelled += tail
    levelled.partition(half)
    intercept = levelled[:, half]
    low, high = CPPS_RATE // 330 + 1, CPPS_RATE // 60 + 1
    peak = low + cepstra[:, low:high].argmax(axis=1)
    height = cepstra[np.arange(len(peak)), peak]
    return np.asarray(height - intercept - slope * (peak - start))


def de_krom_energies(signal: Array, rate: int, pitch: Pitch, edges_hz: Array) -> Array:
    """Total and noise energy between `edges_hz` in each voiced frame, shape (frames, 2, bands).

    After de Krom (1993): comb-liftering the rahmonics out of the cepstrum leaves the spectrum's
    envelope, which is then lowered, harmonic by harmonic, until it lies in the valleys.
    """
    length, hop, size = 1536, 640, 2048
    starts = frame_starts(len(signal), length, hop)
    periods = pitch.period[pitch.frames_at(starts + length / 2)]
    voiced = np.flatnonzero(periods > 0)
    if not len(voiced):
        return np.empty((0, 2, len(edges_hz) - 1))
    edges = np.rint(edges_hz * size / rate).astype(int)
    quefrency = np.arange(size // 2 + 1, dtype=np.float32)

    def energies(index: Array) -> Array:
        period = periods[index, None].astype(np.float32)
        power = power_spectra(signal, starts[index], hann(length), size)
        power += np.float32(1e-10) * power.mean() + np.float32(1e-30)
        level = np.log(power)
        rahmonic = np.rint(quefrency / period)
        distance = np.abs(quefrency - rahmonic * period)
        cepstra = even_transform(level / size)
        cepstra *= (rahmonic == 0) | (distance > _RAHMONIC_WIDTH * period)
        envelope = even_transform(cepstra)
        _lower_into_valleys(envelope, level, size / periods[index])
        sums = [np.add.reduceat(each, edges, axis=1)[:, :-1] for each in (power, np.exp(envelope))]
        return np.stack(sums, axis=1)

    return blockwise(energies, voiced, rows=_DE_KROM_BLOCK)


@jit_in_place
def _lower_into_valleys(envelope: Array, level: Array, spacing: Array) -> None:
    """Shift each stretch between harmonics to the mean level of its central half."""
    bins = len(level[0])
    for t in range(len(level)):
        for harmonic in range(math.trunc(bins / spacing[t]) + 1):
            start, stop = math.trunc(harmonic * spacing[t]), math.trunc((harmonic + 1) * spacing[t])
            if stop > bins:
                stop = bins
            quarter = (stop - start + 2) // 4
            excess = 0.0
            for k in range(start + quarter, stop - quarter):
                excess += envelope[t, k] - level[t, k]
            if excess > 0:
                for k in range(start, stop):
                    envelope[t, k] -= excess / (stop - start - 2 * quarter)
