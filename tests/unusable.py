"""Synthetic sounds that no model should judge."""

import numpy as np
from scipy import signal

from voxpath.audio.sound import resample

RATE = 44_100


def cough(random, seconds=0.45):
    """A burst of noise through wide resonances that dies away, with a short voiced tail."""
    time = np.arange(int(seconds * RATE)) / RATE
    source = random.standard_normal(len(time)) + 2 * (time > 0.15) * signal.sawtooth(
        2 * np.pi * 260 * time
    )
    bands = (
        signal.butter(1, band, "bandpass", fs=RATE)
        for band in ((350, 700), (1300, 1800), (2500, 3200))
    )
    return sum(signal.lfilter(*band, source) for band in bands) * np.exp(-4 * time / seconds)


def unusable_sounds(voice):
    """Name to (samples, rate, a pattern of the reason). `voice` is a vowel at `RATE`."""
    random = np.random.default_rng(0)
    white, time, gap = (
        random.standard_normal(2 * RATE),
        np.arange(2 * RATE) / RATE,
        np.zeros(RATE // 5),
    )
    pink = np.fft.irfft(np.fft.rfft(white) / np.sqrt(np.arange(RATE + 1) + 1))
    narrow, peak = resample(voice, RATE, 8000), np.abs(voice).max()
    sounds = {
        "silence": (0 * white, "silence"),
        "constant": (0 * white + 0.1, "silence"),
        "dither": (np.rint(white * 0.6), "noise"),
        "white noise": (white, "noise"),
        "pink noise": (pink, "noise"),
        "brown noise": (white.cumsum(), "noise"),
        "low-passed noise": (signal.lfilter(*signal.butter(2, 800, fs=RATE), white), "noise"),
        "tone": (np.sin(2 * np.pi * 220 * time), "tone"),
        "high tone": (np.sin(2 * np.pi * 3000 * time), "tone"),
        "tone in noise": (np.sin(2 * np.pi * 150 * time) + white / 10, "tone"),
        "sweep": (signal.chirp(time, 150, 2, 400), "tone"),
        "buzz": (signal.sawtooth(2 * np.pi * 123 * time), "tone"),
        "mains hum": (
            sum(np.sin(2 * np.pi * 50 * k * time) / k for k in (1, 2, 3, 5)),
            "tone|noise",
        ),
        "chord": (np.sin(2 * np.pi * 697 * time) + np.sin(2 * np.pi * 1209 * time), "tone"),
        "cough": (np.concatenate([gap, cough(random), gap]), "cough"),
        "long cough": (cough(random, 1.0), "cough"),
        "coughs": (
            np.concatenate([part for _ in range(3) for part in (cough(random), gap)]),
            "cough",
        ),
        "too short": (np.pad(voice[RATE // 10 : RATE // 3], RATE), "too short"),
        "clipped": (np.clip(voice / peak * 6, -1, 1) / 4, "clipping"),
        "upsampled": (np.rint(resample(narrow, 8000, RATE) / peak * 20_000), "bandwidth"),
    }
    table = {name: (samples, RATE, cause) for name, (samples, cause) in sounds.items()}
    return table | {"8 kHz": (narrow, 8000, "bandwidth")}
