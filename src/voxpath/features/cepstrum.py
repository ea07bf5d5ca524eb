"""Cepstral measures: smoothed peak prominence and de Krom's harmonics-to-noise ratio."""

import numpy as np
from scipy import fft

from voxpath.arrays import Array
from voxpath.features.frames import blockwise, even_transform, frame, hann, power_spectra
from voxpath.features.pitch import Pitch
from voxpath.jit import jit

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
_CPPS_HOP = 50
_CPPS_WINDOW = (np.exp(-48 * np.linspace(-0.5, 0.5, 1000) ** 2) - np.exp(-12)).astype(np.float32)
_CPPS_FLOOR = 1e-9


def peak_prominence_db(signal: Array, *, smooth_frames: int = 4, smooth_bins: float = 5) -> Array:
    """Smoothed cepstral peak prominence (Hillenbrand and Houde 1996) every 20 ms, at `CPPS_RATE`.

    CPPS is the mean. A frame of smoothing is 5 ms, and a bin 0.1 ms of quefrency.
    """
    # What an odd number of bins leaves over is shared between both ends.
    reach = int(smooth_bins // 2)
    taps = np.minimum((smooth_bins + 1) / 2 - np.abs(np.arange(-reach, reach + 1)), 1).tolist()
    emphasised = signal[1:] - np.float32(np.exp(-2 * np.pi * 50 / CPPS_RATE)) * signal[:-1]
    floor = np.float32(_CPPS_FLOOR * emphasised.var() + 1e-30)

    def prominence(groups: Array) -> Array:
        groups = groups[:, :smooth_frames]
        spectra = power_spectra(groups.reshape(-1, groups.shape[2]), _CPPS_WINDOW, 1024)
        cepstra = even_transform(np.log(spectra + floor)) ** 2
        mean = cepstra.reshape(*groups.shape[:2], -1).mean(axis=1)
        padded = np.pad(mean, ((0, 0), (reach, reach)), "edge")
        smooth = sum(tap * padded[:, i : i + mean.shape[1]] for i, tap in enumerate(taps))
        return _height_above_trend(10 * np.log10(smooth + 1e-30))

    frames = frame(emphasised, len(_CPPS_WINDOW), _CPPS_HOP)
    size = min(4, len(frames))
    return blockwise(prominence, frames[: len(frames) // size * size].reshape(-1, size, 1000))


def _height_above_trend(cepstra_db: Array) -> Array:
    start, half = 10, 251
    tail = cepstra_db[:, start : start + 2 * half]
    slope = np.sort(tail[:, half:] - tail[:, :half])[:, half // 2] / half
    intercept = np.sort(tail - slope[:, None] * np.arange(2 * half, dtype=np.float32))[:, half]
    low, high = CPPS_RATE // 330 + 1, CPPS_RATE // 60 + 1
    peak = low + cepstra_db[:, low:high].argmax(axis=1)
    height = cepstra_db[np.arange(len(peak)), peak]
    return np.asarray(height - intercept - slope * (peak - start))


def de_krom_energies(signal: Array, rate: int, pitch: Pitch, edges_hz: Array) -> Array:
    """Total and noise energy between `edges_hz` in each voiced frame, shape (frames, 2, bands).

    After de Krom (1993): comb-liftering the rahmonics out of the cepstrum leaves the spectrum's
    envelope, which is then lowered, harmonic by harmonic, until it lies in the valleys.
    """
    length, hop, size = 1536, 640, 2048
    frames = frame(signal, length, hop)
    periods = pitch.period[pitch.frames_at(length / 2 + hop * np.arange(len(frames)))]
    voiced = np.flatnonzero(periods > 0)
    if not len(voiced):
        return np.empty((0, 2, len(edges_hz) - 1))
    edges = np.rint(edges_hz * size / rate).astype(int)
    quefrency = np.arange(size // 2 + 1, dtype=np.float32)

    def energies(index: Array) -> Array:
        period = periods[index, None].astype(np.float32)
        power = power_spectra(frames[index], hann(length), size)
        power += np.float32(1e-10) * power.mean() + np.float32(1e-30)
        level = np.log(power)
        rahmonic = np.rint(quefrency / period)
        comb = (rahmonic == 0) | (np.abs(quefrency - rahmonic * period) > 0.15 * period)
        envelope = fft.dct(even_transform(level) * comb, type=1)
        noise = np.exp(_lower_into_valleys(envelope, level, size / periods[index]))
        return np.add.reduceat(np.stack([power, noise], axis=1), edges, axis=2)[:, :, :-1]

    return blockwise(energies, voiced)


@jit
def _lower_into_valleys(envelope: Array, level: Array, spacing: Array) -> Array:
    """Shift each stretch between harmonics to the mean level of its central half."""
    bins = level.shape[1]
    for t in range(len(level)):
        for harmonic in range(int(bins / spacing[t]) + 1):
            start, stop = int(harmonic * spacing[t]), min(int((harmonic + 1) * spacing[t]), bins)
            quarter = (stop - start + 2) // 4
            excess = 0.0
            for k in range(start + quarter, stop - quarter):
                excess += (envelope[t, k] - level[t, k]) / (stop - start - 2 * quarter)
            for k in range(start, stop):
                envelope[t, k] -= max(excess, 0.0)
    return envelope
