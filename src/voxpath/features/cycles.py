"""Glottal cycles by waveform matching, and their jitter and shimmer."""

from dataclasses import dataclass

import numpy as np

from voxpath.arrays import Array
from voxpath.features.peaks import REACH, refine_peak
from voxpath.features.pitch import Pitch
from voxpath.jit import jit

MAX_PERIOD_RATIO = 1.3
MAX_AMPLITUDE_RATIO = 1.6
_MIN_MATCH = 0.3
_MIN_TERMS = 3


@dataclass(frozen=True)
class Cycles:
    """One value per glottal pulse."""

    period: Array
    """Samples until the next pulse; NaN across a gap in voicing."""
    amplitude: Array
    """Windowed RMS around the pulse; NaN unless the periods on both sides are alike."""
    match: Array
    """Correlation of the cycle with its neighbour."""


def runs(mask: Array) -> Array:
    """Start and end (exclusive) of each run of true values, shape (runs, 2)."""
    padded = np.concatenate(([False], mask, [False]))
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def find_cycles(signal: Array, pitch: Pitch) -> Cycles:
    """From the largest peak in the middle of each voiced stretch, step outwards cycle by cycle."""
    stretches = [np.empty((0, 2))]
    for start, stop in runs(pitch.period > 0):
        periods = pitch.period[start:stop]
        origin = pitch.first + start * pitch.hop
        middle, half = origin + (stop - start - 1) / 2 * pitch.hop, periods[len(periods) // 2] / 2
        anchor = _largest_peak(signal, int(middle - half), int(middle + half) + 1)
        if anchor >= 0:
            before, after = (
                _follow(signal, periods, origin, pitch.hop, anchor, s) for s in (-1, 1)
            )
            stretches += [
                before[::-1],
                np.array([[anchor, np.nan]]),
                after,
                np.full((1, 2), np.nan),
            ]
    position, match = np.concatenate(stretches).T.copy()
    period = np.diff(position, append=np.nan)
    return Cycles(period, _amplitudes(signal, position, period), match)


def perturbation(values: Array, points: int, max_ratio: float) -> float:
    """Mean absolute deviation from the neighbours, as a percentage of the mean value.

    Two `points` give the local measure; an odd number compares each value with the moving average
    of that many (RAP, PPQ5, APQ11). Windows with a step beyond `max_ratio` are left out.
    """
    if len(values) < points + _MIN_TERMS:
        return np.nan
    alike = np.abs(np.log(values[1:] / values[:-1])) <= np.log(max_ratio)
    usable = np.convolve(alike, np.ones(points - 1), "valid") == points - 1
    if usable.sum() < _MIN_TERMS:
        return np.nan
    if points == 2:
        deviation = np.diff(values)
    else:
        average = np.convolve(values, np.full(points, 1 / points), "valid")
        deviation = values[points // 2 : -(points // 2)] - average
    return float(100 * np.abs(deviation[usable]).mean() / values[np.isfinite(values)].mean())


def shimmer_db(amplitude: Array) -> float:
    """Mean absolute level difference between successive cycles."""
    steps = np.abs(20 * np.diff(np.log10(amplitude)))
    steps = steps[steps <= 20 * np.log10(MAX_AMPLITUDE_RATIO)]
    return float(steps.mean()) if len(steps) >= _MIN_TERMS else np.nan


@jit
def forward_correlation(signal: Array, centres: Array, periods: Array, width: int) -> Array:
    """Around each centre, how well `width` samples match those about one period later."""
    best = np.zeros(len(centres))
    for t in range(len(centres)):
        first, last = int(0.93 * periods[t]) - REACH, int(1.07 * periods[t]) + 1 + REACH
        start = int(centres[t]) - width
        if first < 1 or start < 0 or start + last + width > len(signal):
            continue
        match = np.empty(last - first + 1, np.float32)
        peak = _match_lags(signal, start, width, first, last, 1, match)
        if peak >= 0:
            best[t] = refine_peak(match, peak)[1]
    return best


@jit
def _match_lags(
    signal: Array, start: int, width: int, first: int, last: int, direction: int, match: Array
) -> int:
    """Fill `match` with the correlations at lags `first` to `last`. Returns its best peak, or -1."""
    here = signal[start : start + width]
    energy = _dot(here, here)
    for lag in range(first, last + 1):
        there = signal[start + direction * lag : start + direction * lag + width]
        match[lag - first] = _dot(here, there) / (np.sqrt(energy * _dot(there, there)) + 1e-20)
    best = -1
    for i in range(REACH, last - first - REACH + 1):
        if match[i - 1] < match[i] >= match[i + 1] and (best < 0 or match[i] > match[best]):
            best = i
    return best


@jit
def _largest_peak(signal: Array, start: int, stop: int) -> float:
    """The position of the largest excursion of either sign, or -1."""
    position, largest = -1.0, 0.0
    for i in range(max(start, REACH), min(stop, len(signal) - REACH)):
        if (signal[i] - signal[i - 1]) * (signal[i] - signal[i + 1]) > 0:
            sign = np.float32(1 if signal[i] > signal[i - 1] else -1)
            around = np.empty(2 * REACH + 1, np.float32)
            for tap in range(len(around)):
                around[tap] = sign * signal[i - REACH + tap]
            place, height = refine_peak(around, REACH)
            if height > largest:
                position, largest = i - REACH + place, height
    return position


@jit
def _follow(
    signal: Array, periods: Array, origin: float, hop: int, position: float, direction: int
) -> Array:
    """(position, match) of the pulses on one side of `position`. A poor match leaves NaN."""
    shortest, longest = periods[0], periods[0]
    for period in periods:
        shortest, longest = min(shortest, period), max(longest, period)
    pulses = np.empty((int(len(periods) * hop / (0.7 * shortest)) + 4, 2))
    match = np.zeros(int(longest) + 2 * REACH + 4, np.float32)
    count = 0
    while count < len(pulses):
        place = (position - origin) / hop
        if place < -0.5 or place > len(periods) - 0.5:
            break
        below = min(max(int(place), 0), len(periods) - 1)
        above = min(below + 1, len(periods) - 1)
        period = periods[below] + max(place - below, 0.0) * (periods[above] - periods[below])
        width = int(period + 0.5)
        start = int(position - period / 2 + 0.5)
        first, last = int(0.8 * period) - REACH, int(1.25 * period) + 1 + REACH
        far = start + direction * last
        if min(start, far) < 0 or max(start, far) + width > len(signal):
            break
        best = _match_lags(signal, start, width, first, last, direction, match)
        step, height = period - first, 0.0
        if best >= 0:
            step, height = refine_peak(match, best)
        position += direction * (first + step)
        pulses[count, 0] = position if height > _MIN_MATCH else np.nan
        pulses[count, 1] = height
        count += 1
    return pulses[:count]


@jit
def _dot(a: Array, b: Array) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jit
def _amplitudes(signal: Array, position: Array, period: Array) -> Array:
    amplitude = np.empty(len(position))
    for i in range(len(position)):
        amplitude[i] = np.nan
        if i == 0 or not 1 / MAX_PERIOD_RATIO <= period[i] / period[i - 1] <= MAX_PERIOD_RATIO:
            continue
        left, right = 0.2 * period[i - 1], 0.2 * period[i]
        energy = weights = 0.0
        for n in range(int(position[i] - left) + 1, int(position[i] + right) + 1):
            offset = n - position[i]
            weight = 0.5 + 0.5 * np.cos(np.pi * offset / (left if offset < 0 else right))
            energy += (weight * signal[n]) ** 2
            weights += weight**2
        if energy > 0:
            amplitude[i] = np.sqrt(energy / weights)
    return amplitude
