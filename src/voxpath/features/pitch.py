"""Fundamental frequency and harmonicity by normalised autocorrelation (Boersma 1993)."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from voxpath.arrays import Array
from voxpath.features.frames import (
    blockwise,
    even_transform,
    frame,
    frame_starts,
    hann,
    margin,
    power_spectra,
)
from voxpath.features.peaks import REACH, refine_peak
from voxpath.features.viterbi import best_path
from voxpath.jit import jit_in_place

HOP_SECONDS = 0.01
_BLOCK = 160
"""Frames at a time: all those of a usual vowel."""
_CANDIDATES = 12
"""For each frame. The first stands for unvoiced."""
# Praat's standard settings, so that both programs find the same voicing and octave.
_VOICING = 0.45
"""The autocorrelation that a voiced frame needs."""
_WEAKEST = _VOICING / 2
"""A lower peak is no candidate."""
_SILENCE = 0.03
"""A frame whose peak is this share of the signal's is silent."""
_OCTAVE_COST, _JUMP_COST, _SWITCH_COST = 0.01, 0.35, 0.14
"""In autocorrelation: for each octave lower, for each octave jumped, and for a change of voicing."""
_HNR_HOP_SECONDS, _HNR_SILENCE = 0.02, 0.1
_HNR_PERIODS = 4.9
"""A Hann window of this many periods is as wide as Praat's Gaussian of 4.5."""
MAX_CORRELATION = 1 - 1e-6
"""Keeps a harmonics-to-noise ratio under 60 dB."""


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


def window_length(rate: int, floor_hz: float) -> int:
    """Of the frames of `track_pitch`: three of the longest periods."""
    return round(3 * rate / floor_hz)


def track_pitch(
    signal: Array,
    rate: int,
    floor_hz: float,
    ceiling_hz: float,
    hop_s: float = HOP_SECONDS,
    spectra: Array | None = None,
) -> Pitch:
    """Choose one autocorrelation peak per frame along the cheapest path.

    A caller that has the power `spectra` of the same frames, at any scale, spares it their FFTs.
    """
    length, hop = window_length(rate, floor_hz), round(hop_s * rate)
    skip = margin(len(signal), length, hop)
    shortest = rate / ceiling_hz
    peaks, level = _frame_peaks(signal[skip:], length, hop, shortest, rate / floor_hz, spectra)
    lags, heights = peaks[:, :, 0], peaks[:, :, 1]
    octaves = np.log2(np.maximum(lags, shortest) / shortest)
    gains = np.where(heights < _WEAKEST, -np.inf, heights - _OCTAVE_COST * octaves)
    gains[:, 0] = _VOICING + np.maximum(0, 2 - level * (1 + _VOICING) / _SILENCE)
    scale = HOP_SECONDS / hop_s
    choice = best_path(gains, octaves, scale * _JUMP_COST, scale * _SWITCH_COST)
    chosen = peaks[np.arange(len(peaks)), choice]
    strength = np.where(choice > 0, chosen[:, 1], heights.max(axis=1))
    return Pitch(chosen[:, 0].copy(), strength, skip + (length - 1) / 2, hop)


def harmonicity_db(signal: Array, rate: int, floor_hz: float) -> Array:
    """10 log10(r / (1 - r)) of the highest peak r of each frame that is not near silence."""
    length, hop = round(_HNR_PERIODS * rate / floor_hz), round(_HNR_HOP_SECONDS * rate)
    peaks, level = _frame_peaks(signal, length, hop, float(REACH), rate / floor_hz)
    best = peaks[:, :, 1].max(axis=1)
    sounding = best > np.maximum(0, 2 - level / _HNR_SILENCE)
    best = np.minimum(best[sounding], MAX_CORRELATION)
    return np.asarray(10 * np.log10(best / (1 - best)))


def _frame_peaks(
    signal: Array,
    length: int,
    hop: int,
    shortest: float,
    longest: float,
    spectra: Array | None = None,
) -> tuple[Array, Array]:
    """(lag, height) of each frame's peaks, and the peak level at its centre over the signal's."""
    lags = int(longest) + REACH + 3
    size = 2 * fft.next_fast_len((length + lags + 1) // 2, real=True)
    if spectra is not None:
        size = 2 * (spectra.shape[1] - 1)
    correction = _window_correction(length, size, lags)
    first_lag, last_lag = max(int(shortest), REACH), int(longest) + 1

    def peaks(starts: Array) -> Array:
        if spectra is None:
            correlation = even_transform(power_spectra(signal, starts, hann(length), size))
        else:
            first = starts[0] // hop
            correlation = even_transform(spectra[first : first + len(starts)], overwrite=False)
        corrected = correlation[:, :lags] * correction
        found = np.zeros((len(starts), _CANDIDATES, 2))
        merits, tops = np.full((len(starts), _CANDIDATES), -1.0), np.empty(lags, np.int64)
        _find_peaks(corrected, first_lag, last_lag, shortest, tops, merits, found)
        return found

    magnitude = np.abs(signal)
    centre = slice((length - int(longest)) // 2, (length + int(longest)) // 2)
    level = frame(magnitude, length, hop)[:, centre].max(axis=1) / magnitude.max()
    starts = frame_starts(len(signal), length, hop)
    return blockwise(peaks, starts, rows=_BLOCK), level.astype(np.float64)


@lru_cache
def _window_correction(length: int, size: int, lags: int) -> Array:
    correlation = fft.irfft(np.abs(fft.rfft(hann(length).astype(np.float64), size)) ** 2)[:lags]
    return np.asarray(correlation[0] / correlation, np.float32)


@jit_in_place
def _find_peaks(
    correlation: Array,
    first_lag: int,
    last_lag: int,
    shortest: float,
    tops: Array,
    merits: Array,
    peaks: Array,
) -> None:
    """Fill `peaks`, shape (frames, candidates, 2), with each row's best. Slot 0 stays empty.

    `tops` and `merits` are room to work in, the latter filled with -1.
    """
    for t in range(len(correlation)):
        row, count = correlation[t], 0
        left, middle = row[first_lag - 1], row[first_lag]
        for i in range(first_lag, last_lag + 1):
            # Noting every lag, and keeping only the tops, leaves no branch to mispredict.
            tops[count], right = i, row[i + 1]
            if (middle > left) & (middle >= right) & (middle > 0):
                count += 1
            left, middle = middle, right
        for top in range(count):
            lag, height = refine_peak(row, tops[top])
            height /= row[0]
            if height > 1:
                height = 1 / height
            merit, worst = height - _OCTAVE_COST * math.log2(lag), 1
            for slot in range(2, _CANDIDATES):
                if merits[t, slot] < merits[t, worst]:
                    worst = slot
            if lag >= shortest and merit > merits[t, worst]:
                merits[t, worst], peaks[t, worst, 0], peaks[t, worst, 1] = merit, lag, height
