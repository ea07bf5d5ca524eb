"""Praat's values at its standard settings, as an independent reference."""

import re

import numpy as np
import parselmouth
from parselmouth.praat import call


def periodicity(sound):
    """Median f0, local jitter (%) and local shimmer (dB)."""
    pitch = sound.to_pitch_ac()
    pulses = call([sound, pitch], "To PointProcess (cc)")
    limits = (0, 0, 1e-4, 0.02, 1.3)
    return (
        call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"),
        100 * call(pulses, "Get jitter (local)", *limits),
        call([sound, pulses], "Get shimmer (local_dB)", *limits, 1.6),
    )


def hnr(sound):
    return call(call(sound, "To Harmonicity (ac)", 0.01, 75, 0.1, 4.5), "Get mean", 0, 0)


def cpps(sound):
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    settings = ("no", 0.02, 0.0005, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    return call(cepstrogram, "Get CPPS", *settings)


def avqi(vowel, speech):
    """AVQI 03.01 and its six parts, from Praat sounds of the two tasks."""
    vowel, speech = (call(each, "Filter (stop Hann band)", 0, 34, 0.1) for each in (vowel, speech))
    grid = call(speech, "To TextGrid (silences)", 50, 0.003, -25, 0.1, 0.1, "silent", "sounding")
    loud = call([speech, grid], "Extract intervals where", 1, False, "is equal to", "sounding")
    rate = speech.sampling_frequency
    loud = np.concatenate([part.values[0] for part in (loud if isinstance(loud, list) else [loud])])
    edges = np.rint(np.arange(0, len(loud) / rate - 0.03, 0.03) * rate).astype(int)
    kept = [
        window
        for window in np.split(loud, edges)[1:-1]
        if np.mean(window**2) > 0.3 * np.mean(loud**2)
        and np.count_nonzero(np.diff(np.sign(window))) / 0.03 < 3000
    ]
    joined = [np.zeros(round(rate / 1000)), *kept, vowel.values[0, -round(3 * rate) :]]
    sound = parselmouth.Sound(np.concatenate(joined), rate)
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    settings = ("no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    spectrum, bands = call(sound, "To Ltas", 1), (0, 1000, 1000, 10000, "energy")
    pulses, limits = (
        call(sound, "To PointProcess (periodic, cc)", 50, 400),
        (0, 0, 1e-4, 0.02, 1.3, 1.6),
    )
    pitch = sound.to_pitch_cc()
    marked = [sound, pitch, call([sound, pitch], "To PointProcess (cc)")]
    report = call(marked, "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    parts = {
        "cpps_db": call(cepstrogram, "Get CPPS", *settings),
        "hnr_db": float(re.search(r"harmonics-to-noise ratio: (\S+)", report)[1]),
        "shimmer_pct": 100 * call([sound, pulses], "Get shimmer (local)", *limits),
        "shimmer_db": call([sound, pulses], "Get shimmer (local_dB)", *limits),
        "slope_db": call(spectrum, "Get slope", *bands),
        "tilt_db": call(call(spectrum, "Compute trend line", 1, 10000), "Get slope", *bands),
    }
    weights = (-0.177, -0.006, -0.037, 0.941, 0.01, 0.093)
    return {"avqi": 2.8902 * (4.152 + np.dot(weights, list(parts.values()))), **parts}
