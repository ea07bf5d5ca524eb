"""What can rule out a stretch of voice: too little of it, a tone, clipping or a narrow band.

Whether it is a voice at all is for `segmentation` to say. No rule here asks for a regular one.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.features.extractor import Extractor
from voxpath.features.frames import (
    blockwise,
    decibels,
    frame_starts,
    hann,
    median,
    power_spectra,
    quantiles,
)
from voxpath.features.voice import MAX_RATE, Voice

MIN_SECONDS = 0.4
"""Coughs and cut-off clips are shorter, and no measure is steady on less."""
HEAVY_CLIPPING, _SOME_CLIPPING = 0.03, 0.01
"""Shares of the samples at the extremes: from which a take is refused, and flagged."""
_NEAR_EXTREME = 0.015
"""Of the whole range. A codec or a filter leaves clipped samples this uneven."""
_ACTIVE_DB = 25
"""Frames within this of the loudest count as sound."""
_LINE_BINS = 4
"""On each side of a spectral line: the main lobe of the window."""
_STEADY_PCT, _MACHINE_PCT = 0.35, 0.08
"""Spreads of f0. The first marks a hum only with a pure spectrum, and the second alone."""
_PURE_DB, _NEARLY_PURE_DB = -22, -6
"""Power outside the strongest line: of a tone, and of a hum with a few harmonics."""
_MIN_VOICED_SHARE = 0.3
"""Below this, jitter and shimmer rest on too few cycles."""
_MIN_VOICED_FRAMES = 10
"""For the 10th and 90th percentiles of f0."""
_BAND_HZ = 250
_CLIFFS_DB = ((-70, 22), (-76, 17))
"""A filter's edge: the level that it falls below, and by how much within 750 Hz."""
_EMPTY_DB = -88
"""A band this far below the whole signal holds no sound from a microphone."""
_FLAT_DB = 2.5
"""Rounding noise varies less than this from band to band."""


class Profile(NamedTuple):
    """Gross properties of a recording."""

    rate: float
    bandwidth_hz: float
    seconds: float
    """Time within 25 dB of the loudest moment."""
    voiced_fraction: float
    f0_spread_pct: float
    off_peak_db: float
    """Power outside the strongest spectral line."""
    clipped: float
    """Share of the samples within 3% of an extreme."""

    def fault(self, *, voice: bool) -> str | None:
        """Why this is of no use to any model. `voice` is whether the segmenter heard one."""
        if self.seconds < MIN_SECONDS:
            return f"too short: {self.seconds:.2f} s of sound, such as a cough or a cut-off clip"
        hum = self.off_peak_db < _NEARLY_PURE_DB and self.f0_spread_pct < _STEADY_PCT
        pure = self.off_peak_db < _PURE_DB or hum
        if self.f0_spread_pct < _MACHINE_PCT or (pure and not voice):
            return "a tone or hum: purer or steadier than any voice"
        if not voice:
            return (
                "no vowel or speech: only other sound, such as noise, a tone, coughs or breathing"
            )
        if self.clipped > HEAVY_CLIPPING:
            return f"heavy clipping: {self.clipped:.0%} of the samples are at the limit"
        return None

    def cautions(self) -> list[str]:
        """What weakens a result without ruling it out."""
        signs = {
            "some clipping": self.clipped > _SOME_CLIPPING,
            "little or no periodic voice": self.voiced_fraction < _MIN_VOICED_SHARE,
        }
        return [text for text, present in signs.items() if present]


class Screen(Extractor, frozen=True):
    """`profile`: a `Profile`. Every take has it."""

    needs_voice: ClassVar[bool] = False

    def __call__(self, voice: Voice) -> Arrays:
        return {"profile": np.array(profile(voice))}


def profile(voice: Voice) -> Profile:
    """Measure the gross properties of a recording."""
    spectra, f0 = voice.spectra, voice.f0_hz
    level = voice.level_db
    active = level > level.max() - _ACTIVE_DB
    measured = Profile(
        rate=voice.sound.rate,
        bandwidth_hz=bandwidth_hz(voice),
        seconds=(active.sum() + 3) / 100,  # the last 40 ms frame reaches three hops further
        voiced_fraction=len(f0) / len(voice.pitch.period),
        f0_spread_pct=_spread_pct(f0),
        off_peak_db=_off_peak_db(spectra[np.flatnonzero(active)[::4]]),
        clipped=clipped_share(voice),
    )
    return Profile(*map(float, measured))


def _spread_pct(f0_hz: Array) -> float:
    if len(f0_hz) < _MIN_VOICED_FRAMES:
        return np.nan
    low, high = quantiles(f0_hz, np.array([0.1, 0.9]))
    return float(100 * np.log(high / low))


def clipped_share(voice: Voice) -> float:
    samples = voice.cut(voice.sound.samples, voice.sound.rate)
    low, high = float(samples.min()), float(samples.max())
    margin = _NEAR_EXTREME * (high - low)
    return np.count_nonzero((samples > high - margin) | (samples < low + margin)) / len(samples)


def _off_peak_db(spectra: Array) -> float:
    line = spectra.argmax(axis=1)[:, None] + np.arange(-_LINE_BINS, _LINE_BINS + 1)
    rest = spectra.copy()
    np.put_along_axis(rest, line.clip(0, spectra.shape[1] - 1), 0, axis=1)
    return median(decibels(rest.sum(axis=1) / spectra.sum(axis=1), 1e-9))


def bandwidth_hz(voice: Voice) -> float:
    """Where the spectrum falls off a cliff to a level that no microphone's signal has."""
    rate = voice.sound.rate
    samples = voice.cut(voice.sound.samples, rate)
    samples = samples / np.ptp(samples)
    size = 1 << (rate // 50).bit_length()
    window = hann(size) ** 2
    spectrum = blockwise(
        lambda block: power_spectra(samples, block, window, size).sum(axis=0, keepdims=True),
        frame_starts(len(samples), size, size),
    ).sum(axis=0)
    top = min(rate, MAX_RATE) // 2
    edges = np.arange(0, top + 1, _BAND_HZ) * size // rate
    level = decibels(
        np.add.reduceat(spectrum, edges)[:-1] / (spectrum.sum() + 1e-30), 1e-14
    ).tolist()
    for band in range(6, len(level) - 2):
        before, after = max(level[band - 4 : band - 1]), max(level[band : band + 6])
        steep = any(after < below and before - after > fall for below, fall in _CLIFFS_DB)
        # A vocal tract's own notches can be as steep, but are neither this deep nor flat.
        beyond = level[band + 2 : band + 8]
        if steep and (np.median(beyond) < _EMPTY_DB or np.ptp(beyond) < _FLAT_DB):
            return float((band - 1) * _BAND_HZ)
    return float(top)
