"""Glottal cycles by waveform matching, and their jitter and shimmer."""

import math
from dataclasses import dataclass

import numpy as np

from voxpath.arrays import Array, mean
from voxpath.features.frames import frame
from voxpath.features.peaks import REACH, refine_peak
from voxpath.features.pitch import Pitch
from voxpath.jit import jit_in_place, jit_inline

MAX_PERIOD_RATIO, MAX_AMPLITUDE_RATIO = 1.3, 1.6
"""Praat's limits between successive cycles. A larger step is a slip of the marks, not the voice."""
MIN_MATCH = 0.3
"""The correlation below which Praat, too, takes a cycle for noise."""
_MIN_TERMS = 3
"""Fewer steps between cycles give no jitter or shimmer."""
_SHORTER, _LONGER = 0.8, 1.25
"""The next pulse is sought between these multiples of the pitch track's period."""
_SHORTEST_STEP = 0.7
"""Of a period: safely under `_SHORTER`, to size the list of pulses."""
_PITCH_TOLERANCE = 0.07
"""The share by which `forward_correlation` lets a period differ from the pitch track's."""
_PULSE_WIDTH = 0.2
"""The share of a period, on each side of a pulse, over which Praat takes its amplitude."""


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
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    (changes,) = (padded[1:] != padded[:-1]).nonzero()
    return np.asarray(changes.reshape(-1, 2))


def find_cycles(signal: Array, pitch: Pitch) -> Cycles:
    """From the largest peak in the middle of each voiced stretch, step outwards cycle by cycle."""
    pulses = [np.empty((0, 2))]
    for start, stop in runs(pitch.period > 0).tolist():
        periods = pitch.period[start:stop]
        origin = pitch.first + start * pitch.hop
        middle, half = origin + (stop - start - 1) / 2 * pitch.hop, periods[len(periods) // 2] / 2
        first, end = max(int(middle - half), REACH), int(middle + half) + 1
        anchor = _largest_peak(signal, first, min(end, len(signal) - REACH))
        if anchor >= 0:
            pulses += _pulses_around(anchor, signal, periods, origin, pitch.hop)
    position, match = np.concatenate(pulses).T.copy()
    period = np.full(len(position), np.nan)
    period[:-1] = position[1:] - position[:-1]
    return Cycles(period, _amplitudes(signal, position, period), match)


def perturbation(values: Array, points: int, max_ratio: float) -> float:
    """Mean absolute deviation from the neighbours, as a percentage of the mean value.

    Two `points` give the local measure; an odd number compares each value with the moving average
    of that many (RAP, PPQ5, APQ11). Windows with a step beyond `max_ratio` are left out.
    """
    if len(values) < points + _MIN_TERMS:
        return np.nan
    ratios = values[1:] / values[:-1]
    alike = (ratios <= max_ratio) & (ratios >= 1 / max_ratio)
    if points == 2:
        deviation = (values[1:] - values[:-1])[alike]
    else:
        average = np.convolve(values, np.full(points, 1 / points), "valid")
        usable = frame(alike, points - 1, 1).all(axis=1)
        deviation = (values[points // 2 : -(points // 2)] - average)[usable]
    if len(deviation) < _MIN_TERMS:
        return np.nan
    return 100 * mean(np.abs(deviation)) / mean(values[np.isfinite(values)])


def shimmer_db(amplitude: Array) -> float:
    """Mean absolute level difference between successive cycles."""
    steps = np.abs(20 * np.log10(amplitude[1:] / amplitude[:-1]))
    steps = steps[steps <= 20 * math.log10(MAX_AMPLITUDE_RATIO)]
    return mean(steps) if len(steps) >= _MIN_TERMS else np.nan


def forward_correlation(signal: Array, centres: Array, periods: Array, width: int) -> Array:
    """Around each centre, how well `width` samples match those about one period later."""
    best, match = np.zeros(len(centres)), np.empty(len(signal), np.float32)
    for t, (centre, period) in enumerate(zip(centres.tolist(), periods.tolist(), strict=True)):
        first = int((1 - _PITCH_TOLERANCE) * period) - REACH
        last = int((1 + _PITCH_TOLERANCE) * period) + 1 + REACH
        start = int(centre) - width
        if first > 0 and start >= 0 and start + last + width <= len(signal):
            _, best[t] = _best_match(signal, start, width, first, last, match)
    return best


def _largest_peak(signal: Array, start: int, stop: int) -> float:
    """The position of the largest excursion of either sign, or -1."""
    around = signal[start - REACH : stop + REACH]
    steps = np.diff(signal[start - 1 : stop + 1])  # step i leads to sample `start + i`
    turns = np.flatnonzero(steps[:-1] * steps[1:] < 0)
    upside_down = -around
    position, largest = -1.0, 0.0
    for i, rise in zip(turns.tolist(), steps[turns].tolist(), strict=True):
        place, height = refine_peak(around if rise > 0 else upside_down, REACH + i)
        if height > largest:
            position, largest = start - REACH + place, height
    return position


def _pulses_around(
    anchor: float, signal: Array, periods: Array, origin: float, hop: int
) -> list[Array]:
    """Rows of (position, match) through one voiced stretch. NaN marks a poor match, and the end."""
    most = int(len(periods) * hop / (_SHORTEST_STEP * periods.min())) + 4
    before, after = np.empty((most, 2)), np.empty((most, 2))
    match = np.empty(int(periods.max()) + 2 * REACH + 4, np.float32)
    earlier = _follow(signal, periods, origin, hop, anchor, -1, match, before)
    later = _follow(signal, periods, origin, hop, anchor, 1, match, after)
    middle, end = np.array([[[anchor, np.nan]], [[np.nan, np.nan]]])
    return [before[:earlier][::-1], middle, after[:later], end]


def _amplitudes(signal: Array, position: Array, period: Array) -> Array:
    amplitude = np.full(len(position), np.nan)
    _fill_amplitudes(signal, position, period, amplitude)
    return amplitude


@jit_inline
def _best_match(
    signal: Array, start: int, width: int, first: int, last: int, match: Array
) -> tuple[float, float]:
    """The shift between `first` and `last` at which a stretch recurs best, and its correlation.

    Both are zero if the correlation has no peak. `match` is room to work in.
    """
    here, there, count = signal[start:], signal[start + first :], last - first + 1
    # Four shifts in one pass take little longer than one. The last four may overlap earlier ones.
    for group in range(0, count, 4):
        k = group if group < count - 4 else count - 4
        shifted = there[k:]
        a = b = c = d = np.float32(0)
        for i in range(width):
            sample = here[i]
            a += sample * shifted[i]
            b += sample * shifted[i + 1]
            c += sample * shifted[i + 2]
            d += sample * shifted[i + 3]
        match[k], match[k + 1], match[k + 2], match[k + 3] = a, b, c, d
    # The other stretch's energy is a running sum, which rounding can take just below zero.
    energy = other_energy = 0.0
    for i in range(width):
        own, other = here[i], there[i]
        energy += own * own
        other_energy += other * other
    for k in range(count):
        if k > 0:
            leaving, entering = there[k - 1], there[k - 1 + width]
            other_energy += entering * entering
            other_energy -= leaving * leaving
        match[k] /= math.sqrt(np.float32(energy * abs(other_energy) + 1e-30))
    best = count  # none yet; for a literal, numba would compile `refine_peak` once more
    for i in range(REACH, count - REACH):
        if match[i - 1] < match[i] >= match[i + 1] and (best == count or match[i] > match[best]):
            best = i
    if best == count:
        return 0.0, 0.0
    place, height = refine_peak(match, best)
    return first + place, height


@jit_in_place
def _follow(
    signal: Array,
    periods: Array,
    origin: float,
    hop: int,
    position: float,
    direction: int,
    match: Array,
    pulses: Array,
) -> int:
    """Fill `pulses` until the voiced stretch or the signal ends. Returns how many there are."""
    for count in range(len(pulses)):
        place = (position - origin) / hop
        if place < -0.5 or place > len(periods) - 0.5:
            return count
        below = math.trunc(place)
        period = periods[below]
        if place > 0 and below + 1 < len(periods):
            period += (place - below) * (periods[below + 1] - period)
        width, start = math.trunc(period + 0.5), math.trunc(position - period / 2 + 0.5)
        first = math.trunc(_SHORTER * period) - REACH
        last = math.trunc(_LONGER * period) + 1 + REACH
        earliest, latest = start, start + last
        if direction < 0:
            earliest, latest, first, last = start - last, start, -last, -first
        if earliest < 0 or latest + width > len(signal):
            return count
        shift, height = _best_match(signal, start, width, first, last, match)
        position += shift if shift != 0 else direction * period
        pulses[count, 0] = position if height > MIN_MATCH else math.nan
        pulses[count, 1] = height
    return len(pulses)


@jit_in_place
def _fill_amplitudes(signal: Array, position: Array, period: Array, amplitude: Array) -> None:
    for i in range(1, len(position)):
        before, pulse, after = period[i - 1], position[i], period[i]
        if not 1 / MAX_PERIOD_RATIO <= after / before <= MAX_PERIOD_RATIO:
            continue
        left, right = _PULSE_WIDTH * before, _PULSE_WIDTH * after
        energy = weights = 0.0
        for n in range(math.trunc(pulse - left) + 1, math.trunc(pulse + right) + 1):
            offset, sample = n - pulse, signal[n]
            phase = np.float32(math.pi * offset / (left if offset < 0 else right))
            weight = 0.5 + 0.5 * math.cos(phase)
            energy += weight * weight * sample * sample
            weights += weight * weight
        if energy > 0:
            amplitude[i] = math.sqrt(energy / weights)
