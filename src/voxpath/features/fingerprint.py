"""Recognise a recording after a change of format, codec, rate or level.

Even the steadiest voice flutters in level and pitch. No two takes flutter alike, and codecs keep
most of it.
"""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from voxpath.arrays import Array, Arrays
from voxpath.features.extractor import Extractor
from voxpath.features.frames import blockwise, decibels, median
from voxpath.features.voice import SPECTRUM_HOP, Voice, band_sums

_EDGES_HZ = np.array([100, 500, 900, 1400, 2000, 2800, 3400])
"""Within the telephone band, which every recording has."""
_MAX_FRAMES = 200
_CANDIDATES, _MAX_OUTLINE_DB = 12, 3.0
"""Flutter is compared only with this many recordings of the nearest outline, within this distance."""
_UNMISTAKABLE = 0.85
"""A correlation that needs no like pitch, whose median is fickle in a voice that has two."""
_MOST_NEEDED = 0.95
"""Caps the correlation asked of short recordings, which would otherwise pass 1."""
_ENOUGH_FRAMES = 100
"""Below this, chance correlations grow as 1 / √frames, and so does what a copy must reach."""


class _Scale(NamedTuple):
    frames: int
    """The step over which flutter is measured."""
    pitch_weight: float
    """Against each band's level. Pitch survives a codec best."""
    same: float
    """The correlation from which two recordings are one."""
    octaves: float
    """How far apart their median pitches may be. Slow flutter also follows a sentence's tune."""


# Different SVD and VOICED recordings reach 0.31 at the fast scale, and 0.54 at the slow one.
_SCALES = {"fast": _Scale(1, 1.5, 0.45, 0.04), "slow": _Scale(3, 3.0, 0.64, 0.015)}


class Fingerprint(Extractor, frozen=True):
    """`outline`: spectral shape and length. `pitch`: in octaves. `fast` and `slow`: flutter."""

    def __call__(self, voice: Voice) -> Arrays:
        bands = band_sums(voice.spectra, _EDGES_HZ)
        shape = decibels(bands.sum(axis=0) / (bands.sum() + 1e-30), 3e-3)
        count = len(bands)
        centres = len(voice.signal) / 2 + SPECTRUM_HOP * (np.arange(count) - (count - 1) / 2)
        period = voice.pitch.period[voice.pitch.frames_at(centres)]
        melody = np.log(np.where(period > 0, period, np.nan))
        tracks = np.column_stack([decibels(bands[:, :3], 1e-3), melody])
        return {
            "outline": np.append(shape, 10 * np.log(voice.seconds)),
            "pitch": np.asarray(np.log2(median(voice.f0_hz)) if len(voice.f0_hz) else np.nan),
            **{name: _flutter(tracks, scale) for name, scale in _SCALES.items()},
        }


def same_recordings(prints: Sequence[Arrays]) -> list[tuple[int, int]]:
    """The pairs of fingerprints that come from one recording, each with its lower index first."""
    from scipy.spatial import KDTree

    if len(prints) < 2:
        return []
    pitch = np.array([each["pitch"] for each in prints])
    # On a circle, since a codec can move a rough voice's pitch by an octave.
    turn = 2 * np.pi * np.nan_to_num(pitch)
    points = np.column_stack([[each["outline"] for each in prints], np.cos(turn), np.sin(turn)])
    points[:, -2:] *= 2
    distance, nearest = KDTree(points).query(points, 1 + _CANDIDATES)
    rows, ranks = np.nonzero(np.asarray(distance) < _MAX_OUTLINE_DB)
    pairs = np.unique(np.sort(np.column_stack([rows, np.asarray(nearest)[rows, ranks]])), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    octaves = np.nan_to_num(pitch[pairs[:, 0]] - pitch[pairs[:, 1]])
    apart = np.abs(octaves - np.rint(octaves))
    same = np.zeros(len(pairs), bool)
    for name, scale in _SCALES.items():
        needed = np.where(apart <= scale.octaves, scale.same, _UNMISTAKABLE)
        if len(pairs):
            same |= _alike([each[name] for each in prints], pairs, needed)
    return [(a, b) for a, b in pairs[same].tolist()]


def _flutter(tracks: Array, scale: _Scale) -> Array:
    """How the middle of each track bends, shape (frames, tracks). The last track is the pitch."""
    step = scale.frames
    bends = tracks[2 * step :] - 2 * tracks[step:-step] + tracks[: -2 * step]
    start = max(len(bends) - _MAX_FRAMES, 0) // 2
    flutter = np.column_stack([_evened(track) for track in bends[start : start + _MAX_FRAMES].T])
    flutter[:, -1] *= scale.pitch_weight
    return flutter.astype(np.float32)


def _evened(series: Array) -> Array:
    """Without its mean, and with large steps limited, so that onsets do not outweigh the rest."""
    known = np.isfinite(series)
    if not known.any():
        return np.zeros(len(series))
    typical = statistics.median(np.abs(series[known]).tolist())
    limited = np.where(known, np.tanh(series / (1.5 * typical + 1e-6)), 0)
    return np.asarray(limited - limited.sum() / len(limited))


def _alike(flutters: list[Array], pairs: Array, same: Array) -> Array:
    """Whether each pair correlates enough at some shift, tried in quarters of a frame."""
    size = 256
    spectra = np.array([fft.rfft(f.T / (np.linalg.norm(f) + 1e-9), size) for f in flutters])

    def best(block: Array) -> Array:
        cross = (spectra[block[:, 0]] * spectra[block[:, 1]].conj()).sum(axis=1)
        return np.asarray(4 * fft.irfft(cross, 4 * size).max(axis=1))

    frames = np.array([len(flutter) for flutter in flutters])[pairs].min(axis=1)
    needed = same * np.sqrt(np.maximum(_ENOUGH_FRAMES / frames, 1))
    return np.asarray(blockwise(best, pairs) > np.minimum(needed, _MOST_NEEDED))
