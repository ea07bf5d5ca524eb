"""The clinical voice measures. An undefined one is NaN."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import SupportsFloat

import numpy as np

from voxpath.arrays import Array, mean
from voxpath.features import cycles
from voxpath.features.frames import median
from voxpath.features.pitch import HOP_SECONDS, harmonicity_db
from voxpath.features.voice import RATE, Voice

_MIN_VOICED_FRAMES = 5
"""Noise can look periodic for fewer."""
_MIN_BREAK_SECONDS = 0.02
"""Two frames, since the tracker may drop a single one."""


def _f0(statistic: Callable[[Array], SupportsFloat]) -> Callable[[Voice], float]:
    return lambda v: float(statistic(v.f0_hz)) if len(v.f0_hz) >= _MIN_VOICED_FRAMES else np.nan


def _jitter(points: int) -> Callable[[Voice], float]:
    return lambda v: cycles.perturbation(v.cycles.period, points, cycles.MAX_PERIOD_RATIO)


def _shimmer(points: int) -> Callable[[Voice], float]:
    return lambda v: cycles.perturbation(v.cycles.amplitude, points, cycles.MAX_AMPLITUDE_RATIO)


def _hnr(voice: Voice) -> float:
    frames = harmonicity_db(voice.signal, RATE, voice.analysis.f0_floor_hz)
    return mean(frames) if len(frames) else np.nan


def _hnr_de_krom(voice: Voice) -> float:
    total, noise = voice.band_energies.sum(axis=2).T
    return float(np.mean(10 * np.log10(total / noise))) if len(total) else np.nan


def _voice_breaks(voice: Voice) -> float:
    voiced = cycles.runs(voice.pitch.period > 0)
    gaps = (voiced[1:, 0] - voiced[:-1, 1]) * HOP_SECONDS
    return float((gaps >= _MIN_BREAK_SECONDS).sum()) if len(voiced) else np.nan


MEASURES: dict[str, Callable[[Voice], float]] = {
    "phonation_s": lambda v: v.seconds,
    "f0_hz": _f0(median),
    "f0_mean_hz": _f0(mean),
    "f0_sd_hz": _f0(np.std),
    "f0_min_hz": _f0(np.min),
    "f0_max_hz": _f0(np.max),
    "jitter_local_pct": _jitter(2),
    "jitter_rap_pct": _jitter(3),
    "jitter_ppq5_pct": _jitter(5),
    "shimmer_local_pct": _shimmer(2),
    "shimmer_local_db": lambda v: cycles.shimmer_db(v.cycles.amplitude),
    "shimmer_apq11_pct": _shimmer(11),
    "hnr_db": _hnr,
    "hnr_de_krom_db": _hnr_de_krom,
    "cpps_db": lambda v: float(v.peak_prominence_db.mean()),
    "voiced_fraction": lambda v: len(v.f0_hz) / len(v.pitch.period),
    "voice_breaks": _voice_breaks,
}

HEADLINE = {
    "f0_hz": "Pitch, f0 (Hz)",
    "jitter_local_pct": "Jitter (%)",
    "shimmer_local_db": "Shimmer (dB)",
    "hnr_db": "Harmonics to noise (dB)",
    "cpps_db": "CPPS (dB)",
}
"""The measures that reports show, with their captions."""


def compute_measures(voice: Voice, names: Sequence[str]) -> dict[str, float]:
    """Compute the named measures, and only the analyses that they need."""
    return {name: voice.once(name, MEASURES[name]) for name in names}


def why_missing(values: Mapping[str, float]) -> str | None:
    """Explain the NaN entries of `values`, if there are any."""
    missing = [name for name, value in values.items() if math.isnan(value)]
    if not missing:
        return None
    cause = "no periodic voice" if "f0_hz" in missing else "too few regular glottal cycles"
    return f"{cause}, so these are undefined: {', '.join(missing)}"
