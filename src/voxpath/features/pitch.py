"""Fundamental frequency and harmonicity by normalised autocorrelation (Boersma 1993)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from voxpath.arrays import Array
from voxpath.features.frames import blockwise, even_transform, frame, hann, margin, power_spectra
from voxpath.features.peaks import REACH, refine_peak
from voxpath.jit import jit

HOP_SECONDS = 0.01
_CANDIDATES = 12
_VOICING = 0.45
_SILENCE = 0.03
_OCTAVE_COST = 0.01
_JUMP_COST = 0.35
_SWITCH_COST = 0.14


@dataclass(frozen=True)
class Pitch:
    """One value per frame. Frame i is centred on sample `first + i * hop`."""

    period: Array
    """In samples; 0 where the frame is unvoiced."""
    strength: Array
    """Height of the chosen autocorrelation peak, or of the highest one where unvoiced."""
    first: float
    hop: int

    def frames_at(self, positions: Array) -> Array:
        """The frame nearest to each position, which is in samples."""
        nearest = np.rint((positions - self.first) / self.hop).astype(int)
        return np.asarray(nearest.clip(0, len(self.period) - 1))


def track_pitch(
    signal: Array, rate: int, floor_hz: float, ceiling_hz: float, hop_s: float = HOP_SECONDS
) -> Pitch:
    """Choose one autocorrelation peak per frame along the cheapest path."""
    length, hop = round(3 * rate / floor_hz), round(hop_s * rate)
    skip = margin(len(signal), length, hop)
    peaks, level = _frame_peaks(signal[skip:], length, hop, rate / ceiling_hz, rate / floor_hz)
    unvoiced = _VOICING + np.maximum(0, 2 - level * (1 + _VOICING) / _SILENCE)
    choice = _best_path(peaks, unvoiced, rate / ceiling_hz, HOP_SECONDS / hop_s)
    chosen = peaks[np.arange(len(peaks)), choice]
    strength = np.where(choice > 0, chosen[:, 1], peaks[:, :, 1].max(axis=1))
    return Pitch(chosen[:, 0], strength, skip + (length - 1) / 2, hop)


def harmonicity_db(signal: Array, rate: int, floor_hz: float) -> Array:
    """10 log10(r / (1 - r)) of the highest peak r of each frame that is not near silence."""
    length = round(4.9 * rate / floor_hz)  # as wide as Praat's Gaussian of 4.5 periods
    peaks, level = _frame_peaks(signal, length, round(0.02 * rate), REACH, rate / floor_hz)
    best = peaks[:, :, 1].max(axis=1)
    best = np.minimum(best[best > np.maximum(0, 2 - level / 0.1)], 1 - 1e-6)
    return np.asarray(10 * np.log10(best / (1 - best)))


def _frame_peaks(
    signal: Array, length: int, hop: int, shortest: float, longest: float
) -> tuple[Array, Array]:
    """(lag, height) of each frame's peaks, and the peak level at its centre over the signal's."""
    lags = int(longest) + REACH + 3
    size = 2 * fft.next_fast_len((length + lags + 1) // 2, real=True)
    correction = _window_correction(length, size, lags)
    frames = frame(signal, length, hop)

    def peaks(block: Array) -> Array:
        correlation = even_transform(power_spectra(block, hann(length), size))[:, :lags]
        return _find_peaks(correlation * correction, shortest, longest)

    centre = frames[:, (length - int(longest)) // 2 : (length + int(longest)) // 2]
    level = np.maximum(centre.max(axis=1), -centre.min(axis=1)) / np.abs(signal).max()
    return blockwise(peaks, frames), level.astype(np.float64)


@lru_cache
def _window_correction(length: int, size: int, lags: int) -> Array:
    correlation = fft.irfft(np.abs(fft.rfft(hann(length).astype(np.float64), size)) ** 2)[:lags]
    return np.asarray(correlation[0] / correlation, np.float32)


@jit
def _find_peaks(correlation: Array, shortest: float, longest: float) -> Array:
    """The best peaks of each row, shape (frames, candidates, 2). Slot 0 stays empty: unvoiced."""
    peaks = np.zeros((len(correlation), _CANDIDATES, 2))
    merit = np.zeros(_CANDIDATES)
    for t in range(len(correlation)):
        row = correlation[t]
        if row[0] <= 0:
            continue
        for slot in range(_CANDIDATES):
            merit[slot] = -1.0
        for i in range(max(int(shortest), REACH), int(longest) + 2):
            if row[i] > 0 and row[i] > row[i - 1] and row[i] >= row[i + 1]:
                lag, height = refine_peak(row, i)
                height /= row[0]
                height = min(height, 1 / height)
                worst = 1
                for slot in range(2, _CANDIDATES):
                    if merit[slot] < merit[worst]:
                        worst = slot
                value = height - _OCTAVE_COST * np.log2(lag)
                if lag >= shortest and value > merit[worst]:
                    merit[worst], peaks[t, worst, 0], peaks[t, worst, 1] = value, lag, height
    return peaks


@jit
def _best_path(peaks: Array, unvoiced: Array, shortest: float, cost_scale: float) -> Array:
    """Viterbi search that charges for octave jumps and for switching voicing on or off."""
    frames = len(peaks)
    total = np.zeros((frames, _CANDIDATES))
    octave = np.zeros((frames, _CANDIDATES))
    back = np.zeros((frames, _CANDIDATES), np.int64)
    for t in range(frames):
        for j in range(_CANDIDATES):
            if j > 0 and peaks[t, j, 1] < 0.5 * _VOICING:
                total[t, j] = -np.inf
                continue
            gain = unvoiced[t]
            if j > 0:
                octave[t, j] = np.log2(peaks[t, j, 0] / shortest)
                gain = peaks[t, j, 1] - _OCTAVE_COST * octave[t, j]
            best = -np.inf if t else 0.0
            for i in range(_CANDIDATES if t else 0):
                if i > 0 and j > 0:
                    cost = _JUMP_COST * abs(octave[t, j] - octave[t - 1, i])
                else:
                    cost = _SWITCH_COST if i != j else 0.0
                cost *= cost_scale
                if total[t - 1, i] - cost > best:
                    best, back[t, j] = total[t - 1, i] - cost, i
            total[t, j] = best + gain
    path = np.zeros(frames, np.int64)
    for j in range(_CANDIDATES):
        if total[-1, j] > total[-1, path[-1]]:
            path[-1] = j
    for t in range(frames - 1, 0, -1):
        path[t - 1] = back[t, path[t]]
    return path
