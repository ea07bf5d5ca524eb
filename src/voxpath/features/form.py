"""What storage did to a recording, as opposed to what the speaker did."""

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.features.extractor import Extractor
from voxpath.features.frames import decibels, hann, spectrogram
from voxpath.features.voice import MAX_RATE, Voice

BAND_HZ = 250
_MAX_SECONDS = 10
"""A codec leaves the same traces throughout, so this much will do."""
_DROPOUT_DB = 16
"""How far a band must jump alone. Noise in six bins rarely does."""
_MIN_EDGES = 6
"""For one band with two neighbours on each side."""
_STEADY_DB = 3
"""Frames whose whole level moves further are onsets, where any band may jump."""
_DROPOUT_SHARE = 0.005
"""Uncompressed SVD and PVQD recordings stay under 0.004; MP3 at 64 kbit/s is over 0.02."""
_LOW_PASS_HZ = (MAX_RATE // 2, 20_750)
"""Where codecs cut the spectrum. Above this, converters' own filters do."""
_LOW_PASS_DB = 22
"""Within 750 Hz. No voice or microphone falls off as fast."""


class Form(Extractor, frozen=True):
    """`codec` (in UTF-8) and `kbit_s` are the decoder's.

    `traces`: whether the samples show compression, which outlives a conversion to WAV.
    `spectrum`: the level in dB every `BAND_HZ`.
    """

    def __call__(self, voice: Voice) -> Arrays:
        sound = voice.sound
        samples = voice.cut(sound.samples, sound.rate)[: _MAX_SECONDS * sound.rate]
        samples = samples / (np.abs(samples).max() + np.float32(1e-30))
        size = 1 << (sound.rate // 100).bit_length()
        spectra = spectrogram(samples, hann(size) ** 2, size // 2, size)
        total = spectra.sum(axis=0) / (spectra.sum() + 1e-30)
        edges = np.arange(0, sound.rate // 2 + 1, BAND_HZ) * size // sound.rate
        spectrum = decibels(np.add.reduceat(total, edges)[:-1] / np.diff(edges), 1e-16)
        traces = _dropouts(spectra, size / sound.rate) > _DROPOUT_SHARE or _low_passed(spectrum)
        return {
            "codec": np.frombuffer(sound.codec.encode(), np.uint8),
            "kbit_s": np.asarray(sound.kbit_s),
            "traces": np.asarray(traces),
            "spectrum": spectrum.astype(np.float32),
        }


def _dropouts(spectra: Array, bins_per_hz: float) -> float:
    """How often one band from 3 to 16 kHz jumps in level alone: a codec drops and restores bands."""
    top = min(int(16_000 * bins_per_hz), int(0.95 * spectra.shape[1]))
    edges = np.arange(int(3000 * bins_per_hz), top, 6)
    if len(edges) < _MIN_EDGES:
        return 0.0
    level = decibels(np.add.reduceat(spectra, edges, axis=1)[:, :-1], 1e-20)
    overall = decibels(spectra.sum(axis=1), 1e-20)
    steady = np.abs(overall[2:] - overall[:-2]) < _STEADY_DB
    step = (level[2:] - level[:-2])[steady]
    own, below, above = step[:, 2:-2], step[:, :-4], step[:, 4:]
    alone = np.abs([own, own - below, own - above]).min(axis=0)
    return float(np.mean(alone > _DROPOUT_DB)) if alone.size else 0.0


def _low_passed(spectrum: Array) -> bool:
    first, last = (hz // BAND_HZ for hz in _LOW_PASS_HZ)
    bands = range(first, min(last + 1, len(spectrum) - 2))
    if not bands:
        return False
    # A resampler's mirror image ends as steeply, but has emptiness below it too.
    below, levels = float(np.median(spectrum[first - 12 : first])), spectrum.tolist()
    for band in bands:
        beyond = max(levels[band : band + 6])
        steep = max(levels[band - 4 : band - 1]) - beyond > _LOW_PASS_DB
        if steep and below - beyond > _LOW_PASS_DB / 2:
            return True
    return False
