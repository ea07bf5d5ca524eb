"""Is this a recording that a model can judge, and of what?

No rule here asks for a regular voice: a whisper with a vowel's resonances passes.
"""

from typing import Literal, NamedTuple

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.features.cycles import runs
from voxpath.features.extractor import Extractor
from voxpath.features.frames import blockwise, decibels, frame, hann, power_spectra
from voxpath.features.voice import MAX_RATE, Voice, band_sums

Kind = Literal["vowel", "speech"]
DESCRIPTIONS: dict[Kind, str] = {"vowel": "a sustained vowel", "speech": "running speech"}
MIN_SECONDS: dict[Kind, float] = {"vowel": 0.4, "speech": 0.8}
BANDWIDTH_TOLERANCE = 0.85
_BAND_HZ = 250
_EMPTY_DB = -88
"""A band this far below the whole signal holds no sound from a microphone."""
_FLAT_DB = 2.5
"""Rounding noise varies less than this from band to band."""
_SHAPE_EDGES_HZ = np.array([100, 500, 900, 1400, 2000, 2800, 3500])


class Profile(NamedTuple):
    """Gross properties of a recording."""

    rate: float
    bandwidth_hz: float
    seconds: float
    """Time within 25 dB of the loudest moment."""
    longest_s: float
    """The longest stretch within 15 dB of the loudest moment."""
    decay_db: float
    """Median fall in level over 50 ms."""
    level_spread_db: float
    timbre_change_db: float
    voiced_fraction: float
    f0_spread_pct: float
    off_peak_db: float
    """Power outside the strongest spectral line."""
    valley_db: float
    """Depth of the deepest valley between two resonances."""
    ripple_db: float
    """The same without smoothing, so that any second harmonic counts."""
    rumble: float
    """Share of the power below 60 Hz."""
    clipped: float
    """Share of the samples within 3% of an extreme."""

    @property
    def kind(self) -> Kind:
        return "speech" if self.timbre_change_db > 2.5 and self.level_spread_db > 7 else "vowel"

    def fault(self) -> str | None:
        """Why this is no usable recording of a voice, whatever the model."""
        steady = self.kind == "vowel"
        if self.rumble > 0.6 or (self.voiced_fraction < 0.5 and self.valley_db < 4.5 and steady):
            return "noise or near silence: neither a pitch nor the resonances of a voice"
        if self.seconds < MIN_SECONDS["vowel"]:
            return f"too short: {self.seconds:.2f} s of sound, such as a cough or a cut-off clip"
        voiced = self.voiced_fraction >= 0.5
        fading = self.decay_db > (1.3 if steady else 3.5 if voiced else 1.75)
        if fading or self.longest_s < (0.35 if steady else 0.12):
            return "short bursts, such as coughs, with no sustained voice"
        pure = self.off_peak_db < -22 or (self.off_peak_db < -6 and self.f0_spread_pct < 0.35)
        if steady and (pure or self.f0_spread_pct < 0.08 or (voiced and self.ripple_db < 7)):
            return "a tone or hum: purer or steadier than any voice"
        if self.clipped > 0.03:
            return f"heavy clipping: {self.clipped:.0%} of the samples are at the limit"
        return None

    def cautions(self) -> list[str]:
        """What weakens a result without ruling it out."""
        signs = {
            "some clipping": self.clipped > 0.01,
            "little or no periodic voice": self.voiced_fraction < 0.3,
        }
        return [text for text, present in signs.items() if present]

    def mismatch(self, kind: Kind, bandwidth_hz: float) -> str | None:
        """Why a model of `kind` that listens up to `bandwidth_hz` cannot judge this recording."""
        if self.kind != kind:
            return f"sounds like {DESCRIPTIONS[self.kind]}; the model needs {DESCRIPTIONS[kind]}"
        if self.seconds < MIN_SECONDS[kind]:
            return f"too short: the model needs {MIN_SECONDS[kind]} s of {DESCRIPTIONS[kind]}"
        if self.bandwidth_hz < BANDWIDTH_TOLERANCE * bandwidth_hz:
            return (
                f"too little bandwidth: sound reaches {self.bandwidth_hz:.0f} Hz, "
                f"and the model was trained on {bandwidth_hz:.0f} Hz"
            )
        return None


class Screen(Extractor, frozen=True):
    """`profile`: a `Profile`."""

    def __call__(self, voice: Voice) -> Arrays:
        return {"profile": np.array(profile(voice))}


def profile(voice: Voice) -> Profile:
    """Measure the gross properties of a recording."""
    spectra, f0 = voice.spectra, voice.f0_hz
    level = decibels(spectra.sum(axis=1), 1e-9)
    active = level > level.max() - 25
    mean_spectrum = spectra.mean(axis=0)
    samples = voice.cut(voice.sound.samples, voice.sound.rate)
    low, high = float(samples.min()), float(samples.max())
    margin = 0.015 * (high - low)
    quiet, loud = np.percentile(level, [25, 90])
    falls = (level[:-5] - level[5:])[active[:-5]]
    measured = Profile(
        rate=voice.sound.rate,
        bandwidth_hz=_bandwidth_hz(samples / np.float32(high - low), voice.sound.rate),
        seconds=(active.sum() + 3) / 100,
        longest_s=(np.diff(runs(level > level.max() - 15)).max() + 3) / 100,
        decay_db=float(np.median(falls)) if len(falls) else 0.0,
        level_spread_db=float(loud - quiet),
        timbre_change_db=_timbre_change_db(spectra[active]),
        voiced_fraction=len(f0) / len(voice.pitch.period),
        f0_spread_pct=100 * np.ptp(np.log(np.percentile(f0, [10, 90]))) if len(f0) > 9 else np.nan,
        off_peak_db=_off_peak_db(spectra[active][::4]),
        valley_db=_valley_db(np.convolve(mean_spectrum, np.ones(13), "same")[10:230]),
        ripple_db=_valley_db(mean_spectrum[4:230]),
        rumble=float(mean_spectrum[:4].sum()),
        clipped=np.count_nonzero((samples > high - margin) | (samples < low + margin))
        / len(samples),
    )
    return Profile(*map(float, measured))


def _timbre_change_db(spectra: Array) -> float:
    """Typical distance of the spectrum's shape, smoothed over 50 ms, from its median shape."""
    bands = band_sums(spectra, _SHAPE_EDGES_HZ) + 1e-12
    smooth = np.add.reduceat(bands, np.arange(0, len(bands), 5))
    shape = decibels(smooth / smooth.sum(axis=1, keepdims=True), 1e-4)
    shape -= shape.mean(axis=1, keepdims=True)
    return float(np.median(np.sqrt(np.mean((shape - np.median(shape, axis=0)) ** 2, axis=1))))


def _off_peak_db(spectra: Array) -> float:
    away = np.abs(np.arange(spectra.shape[1]) - spectra.argmax(axis=1)[:, None]) > 4
    return float(np.median(decibels((spectra * away).sum(axis=1) / spectra.sum(axis=1), 1e-9)))


def _valley_db(spectrum: Array) -> float:
    level = decibels(spectrum, 1e-6)
    rim = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])
    return float((rim - level).max())


def _bandwidth_hz(samples: Array, rate: int) -> float:
    """Where the spectrum falls off a cliff to a level that no microphone's signal has."""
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
