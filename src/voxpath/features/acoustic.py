"""A broad description of voice quality that ignores level and duration."""

import math
from functools import cache
from typing import ClassVar

import numpy as np
from scipy import fft

from voxpath.arrays import Array, Arrays
from voxpath.features.clinical import MODEL_MEASURES
from voxpath.features.extractor import Extractor, register
from voxpath.features.frames import (
    MIN_VALUES,
    blockwise,
    decibels,
    frame,
    frame_starts,
    hann,
    median,
    power_spectra,
    quantiles,
)
from voxpath.features.measures import compute_measures
from voxpath.features.voice import (
    MAX_RATE,
    NOISE_BANDS_HZ,
    RATE,
    SPECTRUM_HOP,
    SPECTRUM_SIZE,
    Voice,
    band_sums,
)

GROUPS = {
    "clinical measures": 16,
    "pitch movement": 13,
    "cycle regularity": 18,
    "cepstral peak": 6,
    "noise by band": 14,
    "harmonicity by band": 16,
    "subharmonics": 10,
    "harmonic levels": 24,
    "glottal-to-noise excitation": 25,
    "spectral shape": 59,
    "spectral change": 60,
    "modulation": 36,
    "loudness change": 8,
    "course over time": 96,
    "sound above 7 kHz": 40,
}
"""The parts of `values`, in order, with their sizes."""

HIGH_GROUP = "sound above 7 kHz"
WIDE_HZ = 7200
"""The highest frequency that any other group hears."""
_WIDE_BINS = math.ceil(WIDE_HZ * SPECTRUM_SIZE / RATE)
_BANDS_HZ = np.array([60, 400, 800, 1300, 2000, 3000, 4000, 5500, WIDE_HZ])
_MEL_CORNERS_HZ = np.geomspace(50 + 700, WIDE_HZ + 700, 42) - 700
_MODULATION_HZ = np.array([0.5, 2, 4, 8, 16, 32, 49.9])
_HARMONICS = np.array([0.5, 1, 1.5, 2, 2.5, 3, 4, 5])
_FIVE = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_SEGMENTS = 8
_MAX_FRAMES = 400
"""Of `frames`, which bounds the cache and the memory for a long recording."""
_MIN_VOICED_FRAMES = 5
"""With fewer, the statistics describe all frames that sound."""
_ACTIVE_DB = -20
"""Against the mean frame. Quieter ones are pauses."""
_NARROW_RATE = 12_000
"""Hz. A recording at this rate has nothing above `_FLOOR` in the highest bands."""
_FLOOR = 1e-7
"""70 dB below the signal, which hides the quantisation noise of quiet 16-bit recordings."""


@register
class Acoustic(Extractor, frozen=True):
    """`values`: statistics in the order of `GROUPS`. `frames`: 20 MFCCs and 10 source features."""

    kind: ClassVar[str] = "Acoustic"
    version: ClassVar[int] = 1
    top_hz: ClassVar[float] = 10_200

    def __call__(self, voice: Voice) -> Arrays:
        spectra = voice.spectra
        count = len(spectra)
        centres = len(voice.signal) / 2 + SPECTRUM_HOP * (np.arange(count) - (count - 1) / 2)
        nearest = voice.pitch.frames_at(centres)
        period = voice.pitch.period[nearest]
        voiced = period > 0
        level = voice.level_db
        active = level > _ACTIVE_DB
        used = voiced if voiced.sum() >= _MIN_VOICED_FRAMES else active
        mel = spectra @ mel_filters() * _heard(voice, _MEL_CORNERS_HZ[:-1])
        mel_db = decibels(mel, _FLOOR)
        coarse_db = decibels(mel[:, ::2] + mel[:, 1::2], _FLOOR)
        mfcc = fft.dct(mel_db, norm="ortho")[:, :20]
        semitones = 12 * np.log2(RATE / np.where(voiced, period, np.nan))
        regularity = -np.log(1.001 - voice.pitch.strength[nearest])
        ripples = blockwise(_harmonicity, spectra, period)[voiced] * _heard(voice, _BANDS_HZ)
        harmonic, subharmonic = ripples[:, 0], ripples[:, 1]
        total, noise = voice.band_energies.transpose(1, 0, 2)
        melody = np.zeros(count)
        if voiced.any():
            melody = np.interp(np.arange(count), np.flatnonzero(voiced), semitones[voiced])
            melody -= median(melody)
        steps = np.abs(np.diff(np.hstack([mfcc, coarse_db]), axis=0, prepend=np.nan))[used][1:]
        parts = [
            _clinical(voice),
            _pitch_movement(semitones),
            _cycle_regularity(voice, regularity[active]),
            np.append(quantiles(voice.peak_prominence_db, _FIVE), voice.peak_prominence_db.std()),
            _moments(10 * np.log10(total / noise) * _heard(voice, NOISE_BANDS_HZ)),
            _moments(harmonic),
            _moments(subharmonic[:, :5]),
            _harmonic_levels(spectra, period, level),
            _excitation(voice, used),
            np.append(mfcc[used, 1:].mean(axis=0), quantiles(coarse_db, np.array([0.1, 0.9]))),
            np.append(_moments(mfcc[used])[20:], np.log(_moments(steps)[:40] + 1e-3)),
            _modulation(np.column_stack([mel_db.reshape(count, 5, 8).mean(axis=2), level])),
            np.append(quantiles(level, _FIVE), _log_steps(level, 1, 0.01)[[0, 1, 3]]),
            _course(np.column_stack([mfcc[:, :10], regularity, melody]), active),
            _high_bands(voice),
        ]
        frames = np.zeros((count, 30), np.float32)
        frames[:, :20], frames[:, 20], frames[:, 21] = mfcc, regularity, melody
        frames[voiced, 22:] = harmonic
        return {
            "values": np.concatenate(parts).astype(np.float32),
            "frames": frames[:: max(2, math.ceil(count / _MAX_FRAMES))],
        }


@cache
def mel_filters() -> Array:
    """40 triangles on the HTK mel scale, shape (bins, bands).

    These equal `librosa.filters.mel`, whose import would double the time of `predict`.
    """
    hz = fft.rfftfreq(SPECTRUM_SIZE, 1 / RATE)
    triangles = [np.interp(hz, _MEL_CORNERS_HZ[i : i + 3], [0, 1, 0]) for i in range(40)]
    return np.column_stack(triangles).astype(np.float32)


def _heard(voice: Voice, edges_hz: Array) -> Array:
    """Which bands start within the analysed bandwidth. The rest hold only a filter's leakage."""
    return np.asarray(edges_hz[:-1] < (voice.analysis.rate_limit or MAX_RATE) / 2)


def _moments(columns: Array) -> Array:
    """The mean, then the log standard deviation, of each column."""
    if len(columns) < MIN_VALUES:
        return np.full(2 * columns.shape[1], np.nan)
    mean = columns.sum(axis=0) / len(columns)
    spread = np.sqrt(np.square(columns - mean).sum(axis=0) / len(columns))
    return np.concatenate([mean, np.log(spread + 1e-3)])


def _log_steps(series: Array, order: int, floor: float) -> Array:
    return np.asarray(np.log(quantiles(np.abs(np.diff(series, order)), _FIVE[1:]) + floor))


def _clinical(voice: Voice) -> Array:
    values = compute_measures(voice, MODEL_MEASURES)
    values["voice_breaks"] = np.log1p(values["voice_breaks"] / values.pop("phonation_s"))
    skewed = ("f0", "jitter", "shimmer")
    return np.array([np.log(v + 1e-3) if n.startswith(skewed) else v for n, v in values.items()])


def _pitch_movement(semitones: Array) -> Array:
    spread = quantiles(semitones, _FIVE)
    steps = [_log_steps(semitones, order, 0.003) for order in (1, 2)]
    return np.concatenate([spread[2:3], np.log(np.diff(spread) + 0.02), *steps])


def _cycle_regularity(voice: Voice, regularity: Array) -> Array:
    cycles = voice.cycles
    return np.concatenate(
        [
            quantiles(regularity, _FIVE),
            quantiles(-np.log(1.001 - np.minimum(cycles.match, 1)), _FIVE),
            _log_steps(np.log(cycles.period), 2, 3e-4),
            _log_steps(np.log(cycles.amplitude), 2, 1e-3),
        ]
    )


def _harmonicity(spectra: Array, period: Array) -> Array:
    """How much each band's magnitude ripples with spacing f0, and with spacing f0/2: (frames, 2, bands)."""
    magnitude = np.sqrt(spectra[:, :_WIDE_BINS] + np.float32(1e-9))
    turn = 2 * np.pi * period.astype(np.float32) / SPECTRUM_SIZE
    comb = np.cos(np.outer(turn, np.arange(_WIDE_BINS, dtype=np.float32)))
    total = band_sums(magnitude, _BANDS_HZ)
    magnitude *= comb
    cosine = band_sums(magnitude, _BANDS_HZ) / total
    magnitude *= comb
    squared = band_sums(magnitude, _BANDS_HZ) / total
    return np.stack([cosine, 2 * squared - 1], axis=1)  # cos 2x = 2 cos² x - 1


def _harmonic_levels(spectra: Array, period: Array, level: Array) -> Array:
    """Levels at and between the first harmonics, with H1-H2, H2-H4 and two valley depths."""
    voiced = np.flatnonzero(period > 0)[:, None]
    bins = np.rint(_HARMONICS * SPECTRUM_SIZE / period[voiced]).astype(int)
    db = decibels(spectra[voiced, bins], 1e-9) - level[voiced]
    return _moments(np.hstack([db, db[:, [1, 3, 1, 3]] - db[:, [3, 6, 2, 4]]]))


def _excitation(voice: Voice, used: Array) -> Array:
    """After Michaelis et al. (1997): glottal pulses excite all bands at once, and noise does not."""
    size = 16 * fft.next_fast_len(len(voice.signal) // 16 + 1, real=True)
    width = size // 16  # 1000 Hz
    envelope = np.convolve(voice.spectra.mean(axis=0), hann(41), "same") + _FLOOR
    bins = np.arange(7 * width) * (SPECTRUM_SIZE / size)  # the ninth band ends at 7000 Hz
    gain = np.interp(bins, np.arange(len(envelope)), envelope**-0.5).astype(np.float32)
    bands = frame(fft.rfft(voice.signal, size)[: len(gain)] * gain, width, 3 * width // 4)[:9]
    del bins, gain  # for ten minutes, each array here takes tens of megabytes
    bands = bands * hann(width)
    bands[~_heard(voice, np.arange(10) * 750 + 250)] = 0
    # Four at once fill the FFT's vector registers. The envelopes are sampled at 2000 Hz.
    hilbert = blockwise(lambda some: np.abs(fft.ifft(some, 2 * width)), bands, rows=4)
    windows = np.lib.stride_tricks.sliding_window_view(hilbert, 80, axis=1)[:, ::20]
    chosen = windows.transpose(1, 0, 2)[np.flatnonzero(used[: windows.shape[1]])[::2]]
    if len(chosen) < MIN_VALUES:
        return np.full(GROUPS["glottal-to-noise excitation"], np.nan)
    mean = np.einsum("tbi->tb", chosen) / chosen.shape[2]  # `mean` is slow over short rows
    chosen -= mean[:, :, None]
    covariance = chosen @ chosen.transpose(0, 2, 1)
    spread = np.sqrt(np.diagonal(covariance, 0, 1, 2)) + 1e-12
    correlation = covariance / (spread[:, :, None] * spread[:, None, :])
    apart = [np.diagonal(correlation, offset, 1, 2).mean(axis=0) for offset in (1, 2)]
    best = np.triu(correlation, 1).max(axis=(1, 2)).mean()
    return np.concatenate([*apart, [best], (spread / (mean + 1e-12)).mean(axis=0)])


def _modulation(tracks: Array) -> Array:
    """Log power of each level track in octaves of modulation frequency."""
    count = len(tracks)
    size = max(count, 512)
    power = np.abs(fft.rfft((tracks - tracks.mean(axis=0)).T * hann(count), size)) ** 2 / count
    edges = np.searchsorted(fft.rfftfreq(size, SPECTRUM_HOP / RATE), _MODULATION_HZ)
    return np.ravel(np.log(np.add.reduceat(power, edges, axis=1)[:, :-1] / np.diff(edges) + 1e-6))


def _course(tracks: Array, active: Array) -> Array:
    """Each track averaged over successive eighths of the time spent sounding."""
    progress = np.cumsum(active) / active.sum() * _SEGMENTS
    weights = np.exp(-2 * (progress - np.arange(0.5, _SEGMENTS)[:, None]) ** 2) * active
    return np.ravel(weights @ tracks / (weights.sum(axis=1, keepdims=True) + 1e-9))


def _high_bands(voice: Voice) -> Array:
    """The level, and its spread and change, in eight bands from 7 to 10.2 kHz."""
    size, edges = 512, np.arange(144, 209, 8)
    heard = _heard(voice, edges * MAX_RATE / size)
    if not heard.any():
        return np.zeros(GROUPS[HIGH_GROUP])

    if voice.sound.rate <= _NARROW_RATE:
        power = np.zeros((MIN_VALUES, len(heard)))
    else:
        signal = voice.at(MAX_RATE)

        def bands(starts: Array) -> Array:
            spectra = power_spectra(signal, starts, hann(size), size)
            return np.add.reduceat(spectra, edges, axis=1)[:, :-1]

        power = blockwise(bands, frame_starts(len(signal), size, MAX_RATE // 100))
    level = np.log(power * heard / (size / 2 * np.sum(hann(size) ** 2)) + 10 * _FLOOR)
    variation = np.append(level.std(axis=0), np.abs(np.diff(level, axis=0)).mean(axis=0))
    return np.append(quantiles(level, np.array([0.1, 0.5, 0.9])), np.log(variation + 0.01))
