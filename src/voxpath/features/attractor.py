"""Delay embedding and the classical measures of an attractor."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from voxpath.arrays import Array, Arrays
from voxpath.features.extractor import Extractor, register
from voxpath.features.voice import MAX_RATE, Voice
from voxpath.jit import jit

MAX_DELAY = 40
MAX_DIMENSION = 10
_BINS = 16
_FALSE_RATIO, _FALSE_SPREADS = 10, 2
"""Kennel's criteria: one more dimension parts false neighbours tenfold, or by two deviations."""
_FEW_FALSE = 0.02
"""The share of false neighbours at which an attractor counts as unfolded."""
_MIN_PAIRS = 10
"""Within a radius. The logarithm of fewer is mostly noise."""
_FAR = np.float32(1e30)


@register
class Attractor(Extractor, frozen=True):
    """`series`: the standardised middle of the phonation at 25 kHz. `embedding`: delay, dimension."""

    kind: ClassVar[str] = "Attractor"
    version: ClassVar[int] = 1

    points: Annotated[int, Meta(ge=1000, le=10_000)] = 2000

    def __call__(self, voice: Voice) -> Arrays:
        signal = voice.at(MAX_RATE)
        start = max(len(signal) - self.points, 0) // 2
        series = np.resize(signal[start:], self.points)
        series = (series - series.mean()) / (series.std() + np.float32(1e-12))
        delay = first_minimum_delay(series)
        return {
            "series": series,
            "embedding": np.array([delay, embedding_dimension(series, delay)]),
        }


@register
class Chaos(Extractor, frozen=True):
    """`values`: the largest Lyapunov exponent, per sample, and the correlation dimension."""

    kind: ClassVar[str] = "Chaos"
    version: ClassVar[int] = 1

    points: Annotated[int, Meta(ge=1000, le=10_000)] = 2000
    dimension: Annotated[int, Meta(ge=2, le=MAX_DIMENSION)] = 5

    def __call__(self, voice: Voice) -> Arrays:
        attractor = Attractor(self.points)(voice)
        delay = int(attractor["embedding"][0])
        measures = chaos_measures(attractor["series"], delay, self.dimension, exclude=50, steps=10)
        return {"values": np.array(measures)}


def embed(series: Array, delay: int, dimension: int) -> Array:
    """Delay vectors, shape (points, dimension)."""
    return np.lib.stride_tricks.sliding_window_view(series, (dimension - 1) * delay + 1)[:, ::delay]


def mutual_information(series: Array, delay: int) -> float:
    """Between the series and itself `delay` samples later, in nats, from 16 equal bins."""
    symbols = np.minimum((series - series.min()) / (np.ptp(series) + 1e-12) * _BINS, _BINS - 1)
    symbols = symbols.astype(int)
    joint = np.bincount(symbols[:-delay] * _BINS + symbols[delay:], minlength=_BINS**2)
    p = joint.reshape(_BINS, _BINS) / joint.sum()
    independent = np.outer(p.sum(axis=1), p.sum(axis=0))
    return float(np.sum(p[p > 0] * np.log(p[p > 0] / independent[p > 0])))


def first_minimum_delay(series: Array) -> int:
    """The first delay after which the mutual information rises (Fraser and Swinney 1986)."""
    current = mutual_information(series, 1)
    for delay in range(1, MAX_DELAY):
        current, previous = mutual_information(series, delay + 1), current
        if current > previous:
            return delay
    return MAX_DELAY


def embedding_dimension(series: Array, delay: int) -> int:
    """The first dimension with under 2% false nearest neighbours (Kennel et al. 1992).

    Noise keeps some neighbours false in every dimension; then it is the one with the fewest.
    """
    false = _false_neighbours(series.astype(np.float32), delay, float(series.std()))
    return 1 + int(np.argmin(np.maximum(false, _FEW_FALSE)))


def chaos_measures(
    series: Array, delay: int, dimension: int, *, exclude: int, steps: int
) -> tuple[float, float]:
    """Rosenstein's largest Lyapunov exponent and the Grassberger-Procaccia dimension.

    Pairs within `exclude` samples of each other are ignored. Divergence is followed for `steps`
    samples, and the correlation sum is fitted from 5% to 40% of the attractor's RMS radius.
    """
    vectors = embed(series.astype(np.float32), delay, dimension)
    radii = np.geomspace(0.05, 0.4, 6) * series.std() * np.sqrt(dimension)
    squared = (radii**2).astype(np.float32)
    neighbour, counts = _scan_pairs(vectors[:-steps].T.copy(), exclude, squared)
    gaps = _squared_gaps(np.ascontiguousarray(vectors), neighbour, steps)
    exponent = np.polyfit(np.arange(steps), np.log(gaps + 1e-20).mean(axis=0) / 2, 1)[0]
    enough = counts >= _MIN_PAIRS
    if enough.sum() < 2:
        return float(exponent), np.nan
    return float(exponent), float(np.polyfit(np.log(radii[enough]), np.log(counts[enough]), 1)[0])


@jit
def _add_squares(distance: Array, coordinates: Array, centre: np.float32) -> None:
    for j in range(len(distance)):
        gap = coordinates[j] - centre
        distance[j] += gap * gap


@jit
def _nearest(distance: Array) -> int:
    """Argmin. Floats that are not negative sort like their bits, and integer minima vectorise."""
    bits = distance.view(np.int32)
    least = bits[0]
    for j in range(len(bits)):
        least = min(least, bits[j])
    first = np.int32(len(bits))
    for j in range(len(bits)):
        first = min(first, np.int32(j) if bits[j] == least else np.int32(2**30))
    return int(first)


@jit
def _reset(distance: Array, centre: int, exclude: int) -> None:
    distance[:] = 0
    distance[max(centre - exclude, 0) : centre + exclude + 1] = _FAR


@jit
def _false_neighbours(series: Array, delay: int, spread: float) -> Array:
    count = len(series) - MAX_DIMENSION * delay
    distance, false = np.empty(count, np.float32), np.zeros(MAX_DIMENSION)
    probes = range(0, count, 8)
    variance, far = spread * spread, _FALSE_SPREADS * spread
    for i in probes:
        _reset(distance, i, delay)
        for d in range(MAX_DIMENSION):
            _add_squares(distance, series[d * delay :], series[i + d * delay])
            j = _nearest(distance)
            gap = series[i + (d + 1) * delay] - series[j + (d + 1) * delay]
            extra = gap * gap
            parted = extra > _FALSE_RATIO * _FALSE_RATIO * distance[j] + 1e-8 * variance
            if parted or extra + distance[j] > far * far:
                false[d] += 1 / len(probes)
    return false


@jit
def _scan_pairs(coordinates: Array, exclude: int, squared_radii: Array) -> tuple[Array, Array]:
    """Each point's nearest neighbour, and how many pairs lie within each radius."""
    count = coordinates.shape[1]
    distance = np.empty(count, np.float32)
    neighbour, pairs = np.empty(count, np.int64), np.zeros(len(squared_radii), np.int64)
    for i in range(count):
        _reset(distance, i, exclude)
        for d in range(len(coordinates)):
            _add_squares(distance, coordinates[d], coordinates[d, i])
        neighbour[i] = _nearest(distance)
        for r in range(len(squared_radii)):
            radius, within = squared_radii[r], np.float32(0)
            for j in range(i):
                within += np.float32(1) if distance[j] < radius else np.float32(0)
            pairs[r] += int(within)
    return neighbour, pairs


@jit
def _squared_gaps(vectors: Array, neighbour: Array, steps: int) -> Array:
    gaps = np.zeros((len(neighbour), steps))
    for i in range(len(neighbour)):
        for k in range(steps):
            for d in range(vectors.shape[1]):
                gap = vectors[i + k, d] - vectors[neighbour[i] + k, d]
                gaps[i, k] += gap * gap
    return gaps
