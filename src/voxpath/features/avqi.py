"""The Acoustic Voice Quality Index 03.01 (Barsties and Maryn 2015), after its Praat settings."""

import numpy as np
from scipy import fft

from voxpath.arrays import Array
from voxpath.features import cycles
from voxpath.features.cepstrum import CPPS_RATE, peak_prominence_db
from voxpath.features.frames import frame
from voxpath.features.pitch import MAX_CORRELATION, track_pitch

RATE = 22_050
TOP_HZ = 10_000
VOWEL_SECONDS = 3
WEIGHTS = {
    "avqi_cpps_db": -0.177,
    "avqi_hnr_db": -0.006,
    "avqi_shimmer_pct": -0.037,
    "avqi_shimmer_db": 0.941,
    "avqi_slope_db": 0.01,
    "avqi_tilt_db": 0.093,
}
_INTERCEPT, _SCALE = 4.152, 2.8902
_HIGH_PASS_HZ = 34
_SPLIT_HZ = 1000
_CPPS_BINS = 10.5
"""About 1 ms. Ten bins read 0.17 dB above Praat, and eleven as much below."""
_SILENCE_DB, _MIN_STRETCH_S = 25, 0.1
_WINDOW_S, _MIN_POWER_SHARE, _MAX_CROSSINGS_PER_S = 0.03, 0.3, 3000
"""The index's own settings for keeping voiced speech, as are the two above."""


def avqi(vowel: Array, speech: Array) -> dict[str, float]:
    """`avqi` and its six parts, from both tasks at `RATE` and at their recorded levels."""
    tail = _high_passed(vowel[-VOWEL_SECONDS * RATE :])
    signal = np.concatenate(
        [np.zeros(RATE // 1000, np.float32), _voiced(_high_passed(speech)), tail]
    )
    signal /= np.abs(signal).max() + np.float32(1e-30)
    step = RATE // 50  # so that the cepstrum's rate gives a whole number of samples too
    size = step * fft.next_fast_len(max(len(signal), RATE) // step + 1, real=True)
    transform = fft.rfft(signal, size)
    # Cut off as sharply as Praat does: a filter's slope would raise a poor voice's CPPS.
    narrow = fft.irfft(transform, size * CPPS_RATE // RATE)[: len(signal) * CPPS_RATE // RATE]
    cpps = peak_prominence_db(narrow, smooth_frames=2, smooth_bins=_CPPS_BINS).mean()
    values = (float(cpps), *_regularity(signal), *_slope_and_tilt(transform, size))
    index = _SCALE * (_INTERCEPT + np.dot(list(WEIGHTS.values()), values))
    return {"avqi": float(index)} | dict(zip(WEIGHTS, values, strict=True))


def _high_passed(signal: Array) -> Array:
    size = fft.next_fast_len(len(signal), real=True)
    spectrum = fft.rfft(signal - signal.mean(), size)
    spectrum[: round(_HIGH_PASS_HZ * size / RATE) + 1] = 0
    return np.asarray(fft.irfft(spectrum, size, overwrite_x=True)[: len(signal)])


def _voiced(speech: Array) -> Array:
    """The loud windows with few zero crossings, of what is left without the silences."""
    sounding = np.concatenate([speech[:0], *(speech[a:b] for a, b in _sounding(speech))])
    if len(sounding) < 2 * _WINDOW_S * RATE:
        return sounding[:0]
    width = round(_WINDOW_S * RATE)
    windows = frame(sounding, width, width)
    power = np.einsum("ij,ij->i", windows, windows)
    crossings = np.count_nonzero(np.diff(windows > 0, axis=1), axis=1) / _WINDOW_S
    kept = (power > _MIN_POWER_SHARE * power.mean()) & (crossings < _MAX_CROSSINGS_PER_S)
    return np.ravel(windows[kept])


def _sounding(speech: Array) -> Array:
    """Start and end of each stretch whose intensity, for a pitch floor of 50 Hz, is near the highest."""
    hop = round(0.003 * RATE)
    blocks = frame(speech, hop, hop)
    window = np.kaiser(round(6.4 / 50 * RATE / hop), 20)
    intensity = np.convolve(np.einsum("ij,ij->i", blocks, blocks), window, "same")
    loud = intensity > intensity.max() * 10 ** (-_SILENCE_DB / 10)
    for state in (True, False):  # brief sounds go first, and then brief silences
        for start, stop in cycles.runs(loud == state):
            if (stop - start) * hop < _MIN_STRETCH_S * RATE:
                loud[start:stop] = not state
    return hop * cycles.runs(loud)


def _regularity(signal: Array) -> tuple[float, float, float]:
    """HNR, and shimmer in per cent and in dB."""
    pitch = track_pitch(signal, RATE, 50, 400, hop_s=0.015)
    amplitude = cycles.find_cycles(signal, pitch).amplitude
    shimmer = cycles.perturbation(amplitude, 2, cycles.MAX_AMPLITUDE_RATIO)
    pitch = track_pitch(signal, RATE, 75, 600)
    voiced = np.flatnonzero(pitch.period > 0)
    centres = pitch.first + pitch.hop * voiced
    match = cycles.forward_correlation(signal, centres, pitch.period[voiced], RATE // 75)
    match = np.minimum(match[match > cycles.MIN_MATCH], MAX_CORRELATION)
    hnr = np.mean(10 * np.log10(match / (1 - match))) if len(match) else np.nan
    return float(hnr), shimmer, cycles.shimmer_db(amplitude)


def _slope_and_tilt(transform: Array, size: int) -> tuple[float, float]:
    """Energy above `_SPLIT_HZ` against that below, in the 1 Hz spectrum and on its trend line."""
    power = np.abs(transform).astype(np.float64) ** 2
    edges = np.rint(np.arange(TOP_HZ + 1) * size / RATE).astype(int)
    spectrum = np.add.reduceat(power, edges)[:-1] / np.diff(edges) + 1e-30
    hz = np.arange(TOP_HZ) + 0.5
    trend_db = np.polyfit(hz, 10 * np.log10(spectrum), 1)[0] * hz
    slope, tilt = (
        10 * np.log10(each[_SPLIT_HZ:].mean() / each[:_SPLIT_HZ].mean())
        for each in (spectrum, 10 ** (trend_db / 10))
    )
    return float(slope), float(tilt)
