"""Synthetic sounds that widen what the real clips cover. None is used to measure the segmenter."""

import numpy as np
from numpy.random import Generator
from scipy import linalg, signal

from voxpath.arrays import Array
from voxpath.audio.synthesis import synthesise_vowel
from voxpath.segmentation.cues import RATE

from .effects import coloured, faster, in_a_room, log_uniform, resonant, unit, wander

A_FORMANTS_HZ = ((730, 1120, 2500), (740, 1280, 2550))
OTHER_FORMANTS_HZ = (
    (280, 2250, 2900),  # i
    (380, 2100, 2650),  # e
    (500, 1880, 2550),  # ɛ
    (410, 740, 2500),  # o
    (300, 720, 2350),  # u
    (310, 1000, 2250),  # a fronted u
    (280, 1750, 2150),  # y
)


def _time(random: Generator, shortest_s: float, longest_s: float) -> Array:
    return np.arange(int(log_uniform(random, shortest_s, longest_s) * RATE)) / RATE


def _phase(hz: Array) -> Array:
    """In cycles."""
    return np.asarray(np.cumsum(hz) / RATE)


def _source(vowel: Array) -> Array:
    """A real vowel without its formants."""
    emphasised = np.diff(vowel) * np.hanning(len(vowel) - 1)
    correlation = np.array([emphasised[k:] @ emphasised[: len(emphasised) - k] for k in range(11)])
    correlation[0] *= 1.0001
    predictor = linalg.solve_toeplitz(correlation[:-1], correlation[1:])
    return unit(signal.lfilter(np.append(1, -predictor), [1], vowel))


def motor(random: Generator, vowel: Array) -> Array:
    """A low voice's source in a wash of noise. It lacks only formants, which is what a chainsaw does."""
    source = coloured(
        random, faster(_source(vowel), log_uniform(random, 0.55, 1)), 2, random.uniform(-2, 4)
    )
    hiss = coloured(random, random.normal(size=len(source)), 1.5, random.uniform(-4, 0))
    sound = source + log_uniform(random, 0.15, 1.5) * hiss
    corner = log_uniform(random, 700, 3000)
    sound = signal.lfilter(*signal.butter(1, corner, fs=RATE), sound)
    return in_a_room(random, unit(sound)) if random.random() < 0.6 else unit(sound)


def revoiced(random: Generator, vowel: Array, formants: tuple[tuple[int, ...], ...]) -> Array:
    """A real vowel's source through another vocal tract. Now and then it is nearly all breath."""
    source = _source(vowel)
    if random.random() < 0.25:
        breath = coloured(random, random.normal(size=len(source)), 1, random.uniform(-3, 3))
        source = breath + log_uniform(random, 0.03, 1) * source
    centres = np.append(formants[random.integers(len(formants))], 3450)
    centres = centres * random.uniform(0.95, 1.18) * random.lognormal(0, 0.04, 4)
    return resonant(source, centres, np.array([80, 100, 160, 250]) * random.lognormal(0, 0.3, 4))


def vowel(random: Generator, seconds: float, f0_hz: float, tract_scale: float) -> Array:
    return synthesise_vowel(
        f0_hz,
        jitter_pct=log_uniform(random, 0.15, 5),
        shimmer_db=log_uniform(random, 0.1, 2.5),
        hnr_db=random.uniform(-22, 5) if random.random() < 0.15 else random.uniform(5, 42),
        tract_scale=tract_scale,
        seconds=seconds,
        rate=2 * RATE,
        seed=int(random.integers(2**31)),
    ).sound.samples


def sustained_a(random: Generator) -> Array:
    seconds, f0_hz = log_uniform(random, 0.5, 2.5), log_uniform(random, 60, 480)
    return unit(
        signal.resample_poly(vowel(random, seconds, f0_hz, random.uniform(0.9, 1.25)), 1, 2)
    )


def syllables(random: Generator) -> Array:
    f0_hz, parts = log_uniform(random, 90, 260), []
    for _ in range(random.integers(5, 9)):
        pitch, scale = f0_hz * random.uniform(0.85, 1.25), log_uniform(random, 0.38, 1.8)
        part = vowel(random, random.uniform(0.15, 0.32), pitch, scale)
        parts.append(random.uniform(0.3, 1) * part * np.sqrt(np.hanning(len(part))))
        parts.append(np.zeros(random.integers(RATE // 8)))
    return unit(signal.resample_poly(np.concatenate(parts), 1, 2))


def tones(random: Generator) -> Array:
    """Beeps, sweeps, chords, buzzes, hum and notes."""
    time = _time(random, 0.15, 4)
    hz = np.full(len(time), log_uniform(random, 45, 3200))
    style = random.integers(5)
    if style == 0:
        hz *= 2 ** (random.uniform(-1.5, 1.5) * time / time[-1])
    elif style == 1:  # a tune
        notes = random.integers(-5, 8, 40)
        hz *= 2 ** (notes[(time * random.uniform(1.5, 8)).astype(int)] / 12)
    elif style == 2 and hz[0] > 500:  # a whistle or a siren
        hz *= 2 ** (random.uniform(0.01, 0.3) * wander(random, len(time), random.uniform(1, 8)))
    phase, sound = _phase(hz), np.zeros(len(time))
    ratios = np.arange(1.0, random.choice([2, 2, 4, 8, 40]), random.choice([1, 1, 2]))
    if random.random() < 0.2:
        ratios = np.append(1, random.uniform(1.1, 4, random.integers(1, 4)))
    slope, unevenness = random.uniform(0, 2), random.choice([0, 0.5])
    for ratio in ratios[ratios * hz.min() < RATE / 2]:
        level = ratio**-slope * random.lognormal(0, unevenness) * (ratio * hz < RATE / 2)
        sound += level * np.sin(2 * np.pi * ratio * phase)
    if random.random() < 0.3:
        beat = time * random.uniform(1, 6) % 1
        sound *= np.exp(-random.uniform(0, 5) * beat) * (beat < random.uniform(0.4, 1.2))
    return unit(sound)


def noise(random: Generator) -> Array:
    """Hiss, rumble, gusts and bursts."""
    time = _time(random, 0.4, 5)
    white = random.normal(size=len(time))
    sound = coloured(random, white, random.choice([0, 2, 5]), random.uniform(-10, 3))
    if random.random() < 0.25:
        corner = log_uniform(random, 200, 3000)
        sound = signal.lfilter(*signal.butter(int(random.integers(1, 5)), corner, fs=RATE), sound)
    if random.random() < 0.4:
        sound *= np.exp(random.uniform(0, 1.5) * wander(random, len(time), random.uniform(0.5, 12)))
    return unit(sound)


def knocks(random: Generator) -> Array:
    """Blows and coughs: something resonant is struck, and dies away."""
    time = _time(random, 0.4, 3)
    envelope, decay_s = np.zeros(len(time)), log_uniform(random, 0.01, 0.28)
    for start in np.append(0, random.uniform(0, time[-1], random.integers(4))):
        envelope += np.exp(-np.abs(time - start) / decay_s) * (time >= start)
    source = random.normal(size=len(time))
    source += random.choice([0, 2]) * signal.sawtooth(2 * np.pi * random.uniform(150, 450) * time)
    centres = np.sort(random.uniform(250, 3500, random.integers(1, 4)))
    return resonant(source * envelope, centres, random.uniform(30, 600, len(centres)))


def ticking(random: Generator) -> Array:
    """Two knocks in turn, over a hiss."""
    step = int(log_uniform(random, 0.12, 0.7) * RATE)
    time = np.arange(step) / RATE
    decay = np.exp(-time / log_uniform(random, 0.004, 0.08))
    pair = [coloured(random, random.normal(size=step), 9, 0) * decay for _ in range(2)]
    sound = unit(np.resize(np.concatenate(pair), int(random.uniform(1, 5) * RATE)))
    hiss = coloured(random, random.normal(size=len(sound)), 3, random.uniform(-5, 0))
    return unit(sound + log_uniform(random, 0.01, 1) * hiss)


def engine(random: Generator) -> Array:
    """Pulses whose rate drifts, through a body with many irregular resonances."""
    time = _time(random, 1, 5)
    drift = log_uniform(random, 0.003, 0.4) * wander(random, len(time), random.uniform(0.5, 5))
    phase = _phase(log_uniform(random, 15, 260) * 2**drift) % 1
    pulses = np.exp(-phase * random.uniform(4, 30))
    source = unit(pulses * (1 + random.uniform(0, 1) * random.normal(size=len(time))))
    source += log_uniform(random, 0.1, 1) * random.normal(size=len(time))
    ring = np.arange(int(random.uniform(0.005, 0.06) * RATE))
    body = random.normal(size=len(ring)) * np.exp(-4 * ring / len(ring))
    return coloured(random, signal.fftconvolve(source, body, "same"), 3, random.uniform(-4, 3))


def electroglottogram(random: Generator) -> Array:
    """Vocal fold contact: a voice's pitch with no formants."""
    time = _time(random, 0.6, 4)
    spoken = random.random() < 0.3
    melody = wander(random, len(time), 5) * (0.15 if spoken else log_uniform(random, 0.003, 0.03))
    flutter = wander(random, len(time), 100) * log_uniform(random, 0.002, 0.03)
    fine = _phase(np.repeat(log_uniform(random, 75, 380) * 2 ** (melody + flutter), 4)) / 4 % 1
    closing, closed = log_uniform(random, 0.02, 0.3), random.uniform(0.4, 0.9)
    rise = np.sin(np.pi / 2 * np.minimum(fine / closing, 1)) ** random.uniform(1, 2)
    contact = rise * np.cos(np.pi / 2 * np.minimum(fine / closed, 1)) ** random.uniform(0.8, 2.5)
    sound = unit(signal.resample_poly(contact, 1, 4))
    if spoken:
        sound = (sound - sound.mean()) * np.clip(1 + 1.5 * wander(random, len(time), 8), 0, 1.5)
    sound = sound + log_uniform(random, 0.02, 2) * wander(random, len(time), 20)
    return unit(sound + log_uniform(random, 0.002, 0.2) * random.normal(size=len(time)))
