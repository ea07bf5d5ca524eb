"""The `acoustic` statistics under their names, as `voxpath features` writes them."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voxpath.arrays import Array
from voxpath.audio.find import find_recordings
from voxpath.errors import ConfigError
from voxpath.features.acoustic import Acoustic
from voxpath.features.analysis import Analysis
from voxpath.features.clinical import MODEL_MEASURES
from voxpath.hearing.session import hear
from voxpath.hearing.take import Need
from voxpath.parallel import map_files
from voxpath.parts import GivenSpan, Part, VoiceTask
from voxpath.settings import parse

_TASKS: dict[str | None, VoiceTask] = {None: "a", "a": "a", "vowel": "vowel", "speech": "speech"}
_FIVE, _MOMENTS = ("p5", "p25", "p50", "p75", "p95"), ("mean", "log_sd")
_NOISE_HZ = (60, 500, 1000, 2000, 3000, 4000, 5500)
_RIPPLE_HZ = (60, 400, 800, 1300, 2000, 3000, 4000, 5500)
_HARMONICS = ("h0_5", "h1", "h1_5", "h2", "h2_5", "h3", "h4", "h5")
_CONTRASTS = ("h1_minus_h2", "h2_minus_h4", "h1_minus_h1_5", "h2_minus_h2_5")


def _each(pattern: str, outer: Iterable[object], inner: Sequence[object] = ("",)) -> list[str]:
    return [pattern.format(a, b) for a in outer for b in inner]


def _clinical(name: str) -> str:
    if name == "voice_breaks":
        return "log1p_voice_breaks_per_s"
    return f"log_{name}" if name.startswith(("f0", "jitter", "shimmer")) else name


_MFCCS, _MELS = _each("mfcc{}", range(20)), _each("mel{}", range(1, 21))
NAMES = {
    "clinical measures": _each("clinical_{}", map(_clinical, MODEL_MEASURES[1:])),
    "pitch movement": [
        "pitch_semitones_p50",
        *_each("pitch_log_range_{}", ("p5_p25", "p25_p50", "p50_p75", "p75_p95")),
        *_each("pitch_log_{}_{}", ("step", "bend"), _FIVE[1:]),
    ],
    "cycle regularity": [
        *_each("regularity_{}_{}", ("frames", "cycles"), _FIVE),
        *_each("regularity_log_{}_bend_{}", ("period", "amplitude"), _FIVE[1:]),
    ],
    "cepstral peak": _each("cpp_{}", (*_FIVE, "sd")),
    "noise by band": _each("hnr_{1}hz_{0}", _MOMENTS, _NOISE_HZ),
    "harmonicity by band": _each("harmonicity_{1}hz_{0}", _MOMENTS, _RIPPLE_HZ),
    "subharmonics": _each("subharmonicity_{1}hz_{0}", _MOMENTS, _RIPPLE_HZ[:5]),
    "harmonic levels": _each("level_{1}_{0}", _MOMENTS, _HARMONICS + _CONTRASTS),
    "glottal-to-noise excitation": [
        *(f"gne_{i}_with_{i + gap}" for gap in (1, 2) for i in range(1, 10 - gap)),
        "gne_best",
        *_each("gne_{}_variation", range(1, 10)),
    ],
    "spectral shape": [
        *_each("shape_{}_mean", _MFCCS[1:]),
        *_each("shape_{1}_{0}", ("p10", "p90"), _MELS),
    ],
    "spectral change": _each("change_{}_log_sd", _MFCCS)
    + _each("change_{}_log_step", _MFCCS + _MELS),
    "modulation": _each(
        "modulation_{}_{}hz", [*_each("band{}", range(1, 6)), "level"], ("0_5", 2, 4, 8, 16, 32)
    ),
    "loudness change": _each("loudness_{}", _FIVE)
    + _each("loudness_log_step_{}", ("p25", "p50", "p95")),
    "course over time": _each(
        "course_{1}_{0}of8", range(1, 9), [*_MFCCS[:10], "regularity", "pitch"]
    ),
    "sound above 7 kHz": _each(
        "high{1}_{0}", ("p10", "p50", "p90", "log_sd", "log_step"), range(1, 9)
    ),
}
"""By group, in the order of the extractor's output."""
COLUMNS = [name for group in NAMES.values() for name in group]


def extract_features(
    paths: Iterable[str | os.PathLike[str]],
    *,
    task: str | None = None,
    rate_limit: int | None = None,
    channel: int | None = None,
    span: GivenSpan | Sequence[GivenSpan] | None = None,
    jobs: int = -1,
) -> list[dict[str, Any]]:
    """For each file: `file`, `task`, `reason`, `flags`, and every statistic, None where undefined.

    `task` is `a`, `vowel` or `speech`; by default the first of these that a file has. A file that
    no model would judge has a `reason` and no statistics.
    """
    if task not in _TASKS:
        raise ConfigError(f"task must be a, vowel or speech, not {task!r}")
    wanted, part = _TASKS[task], Part.of(channel, span)
    analysis = parse({"rate_limit": rate_limit}, Analysis, "")
    need = Need(kind="speech" if task == "speech" else "vowel", bandwidth_hz=0) if task else None
    band_hz = (rate_limit or math.inf) / 2

    def describe(path: Path) -> dict[str, Any]:
        take = hear(path, {wanted: [Acoustic()]}, analysis, part)[wanted]
        reason, flags = take.refusal(need), take.cautions()
        row = {"file": str(path), "task": None if reason else take.kind, "reason": reason}
        if reason:
            return row | {"flags": "; ".join(flags)} | dict.fromkeys(COLUMNS)
        if take.profile.bandwidth_hz < min(band_hz, Acoustic.top_hz):
            flags.append(f"sound reaches only {take.profile.bandwidth_hz:.0f} Hz")
        values = _seven_digits(take.features[Acoustic()]["values"]).tolist()
        numbers = [None if math.isnan(value) else value for value in values]
        return row | {"flags": "; ".join(flags)} | dict(zip(COLUMNS, numbers, strict=True))

    return map_files(describe, find_recordings(paths), jobs)


def _seven_digits(values: Array) -> Array:
    """Single precision holds no more. Infinities become NaN."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (6 - np.floor(np.log10(np.abs(values, dtype=float))))
        return np.where(values == 0, 0, np.rint(values * scale) / scale)
