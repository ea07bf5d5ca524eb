"""The phonation in a recording, with the analyses that measures share."""

import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from voxpath.arrays import Array
from voxpath.audio.sound import Sound, resample
from voxpath.errors import AudioError
from voxpath.features import cepstrum
from voxpath.features.analysis import Analysis
from voxpath.features.cycles import Cycles, find_cycles, runs
from voxpath.features.frames import decibels, frame, hann, margin, spectrogram
from voxpath.features.pitch import Pitch, track_pitch, window_length

RATE = 16_000
MAX_RATE = 25_000
"""No extractor works above this rate."""
MIN_SECONDS = 0.12
"""A shorter sound is a click, and fills no frame of the cepstrum."""
NOISE_BANDS_HZ = np.array([60, 500, 1000, 2000, 3000, 4000, 5500, 7200])
SPECTRUM_SIZE = 1024
SPECTRUM_HOP = 160

_SPECTRUM_WINDOW = 640
"""40 ms, as the pitch track takes at the default floor of 75 Hz."""
_BLOCK = RATE // 100
"""The phonation is found in blocks of 10 ms."""
_MEDIAN_BLOCKS = 11
"""A running median over this many ignores any click."""
_RANGE_DB = 30
"""Anything this far below the loudest stretch is no phonation."""
_PAUSE_BLOCKS = 20
"""A shorter gap lies within one sound, and says too little about the background."""
_CLICK_BLOCKS = round(MIN_SECONDS * RATE / _BLOCK)
_BACKGROUND_SHARE = 0.02
"""Of the loudest power. A stretch above this may be weak voice, and is not taken for background."""
_ABOVE_BACKGROUND = 4
"""In power: 6 dB, beyond the background's own ups and downs."""
_SILENT = 1e-12
"""In power: digital silence, apart from rounding."""


class Voice:
    """A recording cut to its phonation and scaled to unit power. Each analysis runs once."""

    def __init__(self, sound: Sound, analysis: Analysis | None = None) -> None:
        self.sound = sound
        self.analysis = analysis = analysis or Analysis()
        self._rate = min(sound.rate, analysis.rate_limit or sound.rate)
        whole = self._heard(RATE)
        start, stop = _find_phonation(whole)
        if analysis.seconds:
            margin = max(stop - start - round(analysis.seconds * RATE), 0) // 2
            start, stop = start + margin, stop - margin
        self.start, self.seconds = start / RATE, (stop - start) / RATE
        if self.seconds < MIN_SECONDS:
            if not whole.any():
                raise AudioError("silence: the recording holds no sound")
            raise AudioError(f"too short: under {MIN_SECONDS} s of sound")
        self.signal = _standardise(whole[start:stop])
        """The phonation at `RATE`."""
        self._values: dict[str, float] = {}
        self._clips: dict[tuple[int, int], Array] = {}

    def once(self, name: str, measure: Callable[["Voice"], float]) -> float:
        """The value of a named measure, computed on the first request."""
        if name not in self._values:
            self._values[name] = measure(self)
        return self._values[name]

    def whole(self, rate: int, limit: int) -> Array:
        """The whole clip at its recorded level and that rate, with only what `limit` could hold."""
        if (rate, limit) not in self._clips:
            narrow = resample(self.sound.samples, self.sound.rate, limit)
            self._clips[rate, limit] = resample(narrow, limit, rate)
        return self._clips[rate, limit]

    def cut(self, samples: Array, rate: int) -> Array:
        """The part of a whole recording that the phonation spans."""
        return samples[round(self.start * rate) : round((self.start + self.seconds) * rate)]

    def at(self, rate: int) -> Array:
        """The phonation at another sample rate."""
        if rate <= RATE:
            return resample(self.signal, RATE, rate)
        return _standardise(self.cut(self._heard(rate), rate))

    def _heard(self, rate: int) -> Array:
        """The whole recording at that rate, within the analysed band."""
        if self._rate == self.sound.rate:
            return self.sound.centred(rate)
        return resample(self.sound.centred(self._rate), self._rate, rate)

    @cached_property
    def pitch(self) -> Pitch:
        floor_hz, ceiling_hz = self.analysis.f0_floor_hz, self.analysis.f0_ceiling_hz
        same_frames = window_length(RATE, floor_hz) == _SPECTRUM_WINDOW
        spectra = self.spectra if same_frames else None
        return track_pitch(self.signal, RATE, floor_hz, ceiling_hz, spectra=spectra)

    @cached_property
    def f0_hz(self) -> Array:
        """The fundamental frequency of the voiced frames."""
        return np.asarray(RATE / self.pitch.period[self.pitch.period > 0])

    @cached_property
    def cycles(self) -> Cycles:
        return find_cycles(self.signal, self.pitch)

    @cached_property
    def peak_prominence_db(self) -> Array:
        return cepstrum.peak_prominence_db(self.at(cepstrum.CPPS_RATE))

    @cached_property
    def band_energies(self) -> Array:
        """De Krom's total and noise energies in `NOISE_BANDS_HZ`."""
        return cepstrum.de_krom_energies(self.signal, RATE, self.pitch, NOISE_BANDS_HZ)

    @cached_property
    def spectra(self) -> Array:
        """Power spectra of 40 ms frames every 10 ms, scaled so that a mean frame sums to one."""
        window = hann(_SPECTRUM_WINDOW)
        skip = margin(len(self.signal), len(window), SPECTRUM_HOP)
        spectra = spectrogram(self.signal[skip:], window, SPECTRUM_HOP, SPECTRUM_SIZE)
        spectra /= spectra.sum() / len(spectra) + np.float32(1e-30)
        return spectra

    @cached_property
    def level_db(self) -> Array:
        """Of each frame of `spectra`, against the mean frame."""
        return decibels(self.spectra.sum(axis=1), 1e-9)


def band_sums(spectra: Array, edges_hz: Array) -> Array:
    """Add up the bins of `Voice.spectra`, or of rows like them, between successive edges."""
    return np.asarray(spectra @ _band_members(spectra.shape[-1], *edges_hz.tolist()))


@cache
def _band_members(bins: int, *edges_hz: float) -> Array:
    hz = np.arange(bins)[:, None] * RATE / SPECTRUM_SIZE
    return ((hz >= edges_hz[:-1]) & (hz < edges_hz[1:])).astype(np.float32)


def _standardise(signal: Array) -> Array:
    centred = signal - signal.sum() / len(signal)
    centred /= np.sqrt(np.square(centred).sum() / len(signal) + np.float32(1e-30))
    return np.asarray(centred)


def _find_phonation(signal: Array) -> tuple[int, int]:
    """First and last sample of the sound that stands out from the background, ignoring clicks."""
    blocks = frame(signal, _BLOCK, _BLOCK)
    blocks = blocks - blocks.sum(axis=1, keepdims=True) / _BLOCK
    power = np.vecdot(blocks, blocks) / _BLOCK
    sustained = np.sort(frame(power, _MEDIAN_BLOCKS, 1))[:, _MEDIAN_BLOCKS // 2]
    loud, background = float(sustained.max()), float(sustained.min())
    threshold = loud * 10 ** (-_RANGE_DB / 10)
    pauses = np.count_nonzero(sustained < 2 * background) >= _PAUSE_BLOCKS
    if pauses and background < _BACKGROUND_SHARE * loud:
        threshold = max(threshold, _ABOVE_BACKGROUND * background)
    events: list[list[int]] = []
    for first, last in runs(power > max(threshold, _SILENT)).tolist():
        if events and first - events[-1][1] <= _PAUSE_BLOCKS:
            events[-1][1] = last
        else:
            events.append([first, last])
    long = [(first, last) for first, last in events if last - first >= _CLICK_BLOCKS]
    if not long:
        return 0, 0
    # Edges are set to the sample, so that added silence does not shift the analysis frames.
    start, stop = max(long[0][0] - 1, 0) * _BLOCK, (long[-1][1] + 1) * _BLOCK
    part = signal[start:stop]
    above = np.abs(part - part.sum() / len(part)) > 2 * math.sqrt(threshold)
    return start + int(above.argmax()), start + len(part) - int(above[::-1].argmax())
