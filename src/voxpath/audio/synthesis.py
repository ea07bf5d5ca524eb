"""Synthetic vowels from a source-filter model, with known perturbation."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from voxpath.arrays import Array
from voxpath.audio.sound import Sound, resample

_FORMANTS_HZ = ((730, 110), (1150, 120), (2500, 170), (3500, 250), (4600, 300), (5900, 400))
_OVERSAMPLING = 8
_HIGHEST_FORMANT = 0.47
"""Of the sample rate. A resonance nearer to half of it would fold back."""


@dataclass(frozen=True)
class Vowel:
    """A synthetic /a/ and the values that its glottal cycles really have."""

    sound: Sound
    f0_hz: float
    jitter_local_pct: float
    shimmer_local_db: float


def synthesise_vowel(
    f0_hz: float,
    *,
    jitter_pct: float = 0.4,
    shimmer_db: float = 0.25,
    hnr_db: float = 28.0,
    tract_scale: float = 1.0,
    seconds: float = 1.2,
    rate: int = 16_000,
    seed: int = 0,
) -> Vowel:
    """Pass perturbed glottal pulses and aspiration noise through six formant resonators.

    `jitter_pct` and `shimmer_db` are mean absolute differences between successive cycles,
    `hnr_db` is the power of the pulses over that of the noise at the output, and `tract_scale`
    multiplies the formant frequencies.
    """
    random = np.random.default_rng(seed)
    cycles = int(seconds * f0_hz)

    def perturbation(mean_step: float) -> Array:
        values = random.standard_normal(cycles)
        return np.asarray((values - values.mean()) * mean_step / np.abs(np.diff(values)).mean())

    periods = (1 + perturbation(jitter_pct / 100)) / f0_hz
    levels_db = perturbation(shimmer_db)
    source = _glottal_source(np.cumsum(periods), 10 ** (levels_db / 20), 0.6 / f0_hz, rate)
    voice, noise = (
        _vocal_tract(signal, tract_scale, rate)
        for signal in (source, random.standard_normal(len(source)))
    )
    samples = voice / voice.std() + noise / noise.std() * 10 ** (-hnr_db / 20)
    return Vowel(
        Sound((0.5 * samples / np.abs(samples).max()).astype(np.float32), rate),
        f0_hz=float(1 / periods.mean()),
        jitter_local_pct=float(100 * np.abs(np.diff(periods)).mean() / periods.mean()),
        shimmer_local_db=float(np.abs(np.diff(levels_db)).mean()),
    )


def _glottal_source(closures: Array, amplitudes: Array, open_seconds: float, rate: int) -> Array:
    """Derivative of the flow t²(1 - t) of each open phase, with closures between samples."""
    fine = rate * _OVERSAMPLING
    time = np.arange(int(closures[-1] * fine)) / fine
    cycle = np.searchsorted(closures, time)
    phase = np.maximum(1 - (closures[cycle] - time) / open_seconds, 0)
    flow = amplitudes[cycle] * phase**2 * (1 - phase)
    return resample(np.diff(flow), fine, rate)


def _vocal_tract(signal: Array, scale: float, rate: int) -> Array:
    for centre, width in _FORMANTS_HZ:
        if centre * scale < _HIGHEST_FORMANT * rate:
            pole = np.exp((-np.pi * width + 2j * np.pi * centre * scale) / rate)
            signal = lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], signal)
    return signal
