"""Random changes to a sound that leave its kind alone."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, signal

from voxpath.arrays import Array
from voxpath.segmentation.cues import RATE


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def unit(x: Array) -> Array:
    return np.asarray(x / (x.std() + 1e-12), np.float32)


def wander(random: Generator, length: int, per_second: float) -> Array:
    """A random curve of about unit size that turns this often."""
    turns = int(length / RATE * per_second) + 2
    return np.interp(np.linspace(0, turns - 1, length), range(turns), random.normal(size=turns))


def cropped(random: Generator, x: Array, shortest_s: float, longest_s: float) -> Array:
    length = min(round(log_uniform(random, shortest_s, longest_s) * RATE), len(x))
    start = random.choice([0, len(x) - length, int(random.integers(len(x) - length + 1))])
    return x[start : start + length]


def faster(x: Array, factor: float) -> Array:
    return np.asarray(soxr.resample(x.astype(np.float32), RATE * factor, RATE, "QQ"))


def coloured(random: Generator, x: Array, ripple_db: float, tilt_db: float) -> Array:
    """Through a smooth random response, with `tilt_db` an octave."""
    size = fft.next_fast_len(len(x), real=True)
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / RATE), 60) / 60)
    knots = np.linspace(0, 6.1, random.integers(4, 14))
    gain_db = np.interp(octaves, knots, random.normal(0, ripple_db, len(knots)) + tilt_db * knots)
    return unit(fft.irfft(fft.rfft(x, size) * 10 ** (gain_db / 20), size)[: len(x)])


def resonant(x: Array, centres_hz: Array, widths_hz: Array) -> Array:
    for centre, width in zip(centres_hz, widths_hz, strict=True):
        if centre < RATE / 2:
            pole = np.exp((-np.pi * width + 2j * np.pi * centre) / RATE)
            x = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], x)
    return unit(x)


def whispered(random: Generator, x: Array) -> Array:
    """Noise with the same moving formants, and a whisper's weak low end."""
    hz, _, spectra = signal.stft(x, RATE, nperseg=256)
    smooth = signal.convolve(np.abs(spectra) ** 2, np.hanning(11)[:, None], "same", "direct")
    _, _, noise = signal.stft(random.normal(size=len(x)), RATE, nperseg=256)
    low_cut = 1 / (1 + (random.uniform(350, 700) / (hz[:, None] + 1)) ** 3)
    return unit(signal.istft(np.sqrt(smooth) * low_cut * noise, RATE, nperseg=256)[1][: len(x)])


def sung(random: Generator, x: Array) -> Array:
    """With a vibrato or a glide, by reading it at a changing speed."""
    time = np.arange(len(x)) / RATE
    vibrato = log_uniform(random, 0.005, 0.08) * np.sin(2 * np.pi * random.uniform(3.5, 7.5) * time)
    glide = random.uniform(0, 0.07) * wander(random, len(x), random.uniform(0.5, 2))
    place = np.cumsum(1 + vibrato * random.integers(2) + glide)
    fine = soxr.resample(x.astype(np.float32), RATE, 4 * RATE, "QQ")
    return np.asarray(np.interp(4 * place[place < len(x)], range(len(fine)), fine))


def disordered(random: Generator, x: Array) -> Array:
    """A vowel with breaks, a tremor or a fading level, or as it was."""
    if random.random() < 0.2:
        x = sung(random, x)
    time, gain = np.arange(len(x)) / RATE, np.ones(len(x))
    if random.random() < 0.2 and len(x) > RATE:
        for start in random.uniform(0.3, time[-1] - 0.5, random.integers(1, 2 + len(x) // RATE)):
            gain[(time > start) & (time < start + log_uniform(random, 0.04, 0.25))] = 0.02
        gain = np.convolve(gain, np.hanning(81) / 40, "same")
    if random.random() < 0.15:
        gain *= np.exp(random.uniform(0.1, 0.7) * wander(random, len(x), random.uniform(3, 14)))
    if random.random() < 0.15:
        gain *= 10 ** (-random.uniform(0, 18) * time / time[-1] / 20)
    return unit(x * gain)


def in_a_room(random: Generator, x: Array) -> Array:
    decay_s = random.uniform(0.15, 0.8)
    time = np.arange(int(0.6 * decay_s * RATE)) / RATE
    response = random.normal(size=len(time)) * 10 ** (-3 * time / decay_s)
    response *= 10 ** (-random.uniform(0, 20) / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(signal.fftconvolve(x, response.astype(np.float32))[: len(x)])


def through_equipment(random: Generator, x: Array) -> Array:
    """A microphone's response, and now and then a telephone's band or an overload."""
    if random.random() < 0.7:
        x = coloured(random, x, random.uniform(0, 3.5), random.normal(0, 1.2))
    if random.random() < 0.25:
        band = (log_uniform(random, 70, 320), random.uniform(3100, 3900))
        x = signal.sosfilt(signal.butter(4, band, "bandpass", fs=RATE, output="sos"), x)
    if random.random() < 0.2:  # breath or handling on the microphone
        x = unit(x) + log_uniform(random, 0.05, 2) * wander(random, len(x), random.uniform(5, 90))
    if random.random() < 0.06:
        limit = np.abs(x).max() * log_uniform(random, 0.1, 0.8)
        x = np.clip(x, -limit, limit)
    return unit(x)
