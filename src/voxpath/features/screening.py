"""What can rule out a stretch of voice: too little of it, a tone, clipping or a narrow band.

Whether it is a voice at all is for `segmentation` to say. No rule here asks for a regular one.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.features.extractor import Extractor
from voxpath.features.frames import blockwise, decibels, frame, hann, power_spectra
from voxpath.features.voice import MAX_RATE, Voice

MIN_SECONDS = 0.4
_BAND_HZ = 250
_EMPTY_DB = -88
"""A band this far below the whole signal holds no sound from a microphone."""
_FLAT_DB = 2.5
"""Rounding noise varies less than this from band to band."""
HEAVY_CLIPPING, _SOME_CLIPPING = 0.03, 0.01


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
        pure = self.off_peak_db < -22 or (self.off_peak_db < -6 and self.f0_spread_pct < 0.35)
        if self.f0_spread_pct < 0.08 or (pure and not voice):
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
            "little or no periodic voice": self.voiced_fraction < 0.3,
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
    level = decibels(spectra.sum(axis=1), 1e-9)
    active = level > level.max() - 25
    measured = Profile(
        rate=voice.sound.rate,
        bandwidth_hz=bandwidth_hz(voice),
        seconds=(active.sum() + 3) / 100,
        voiced_fraction=len(f0) / len(voice.pitch.period),
        f0_spread_pct=100 * np.ptp(np.log(np.percentile(f0, [10, 90]))) if len(f0) > 9 else np.nan,
        off_peak_db=_off_peak_db(spectra[active][::4]),
        clipped=clipped_share(voice),
    )
    return Profile(*map(float, measured))


def clipped_share(voice: Voice) -> float:
    samples = voice.cut(voice.sound.samples, voice.sound.rate)
    low, high = float(samples.min()), float(samples.max())
    margin = 0.015 * (high - low)
    return np.count_nonzero((samples > high - margin) | (samples < low + margin)) / len(samples)


def _off_peak_db(spectra: Array) -> float:
    away = np.abs(np.arange(spectra.shape[1]) - spectra.argmax(axis=1)[:, None]) > 4
    return float(np.median(decibels((spectra * away).sum(axis=1) / spectra.sum(axis=1), 1e-9)))


def bandwidth_hz(voice: Voice) -> float:
    """Where the spectrum falls off a cliff to a level that no microphone's signal has."""
    rate = voice.sound.rate
    samples = voice.cut(voice.sound.samples, rate)
    samples = samples / np.ptp(samples)
    size = 1 << (rate // 50).bit_length()
    window = hann(size) ** 2
    spectrum = blockwise(
        lambda block: power_spectra(block, window, size).sum(axis=0, keepdims=True),
        frame(samples, size, size),
    ).sum(axis=0)
    top = min(rate, MAX_RATE) // 2
    edges = np.arange(0, top + 1, _BAND_HZ) * size // rate
    level = decibels(np.add.reduceat(spectrum, edges)[:-1] / (spectrum.sum() + 1e-30), 1e-14)
    for band in range(6, len(level) - 2):
        before, after = level[band - 4 : band - 1].max(), level[band : band + 6].max()
        steep = (after < -70 and before - after > 22) or (after < -76 and before - after > 17)
        # A vocal tract's own notches can be as steep, but are neither this deep nor flat.
        beyond = level[band + 2 : band + 8]
        if steep and (np.median(beyond) < _EMPTY_DB or np.ptp(beyond) < _FLAT_DB):
            return float((band - 1) * _BAND_HZ)
    return float(top)
