"""Made-up recordings with a known class for every frame."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from voxpath.arrays import Array
from voxpath.segmentation.cues import HOP, RATE, cues_and_level

from . import effects, generated
from .clips import Pools
from .effects import cropped, faster, log_uniform, unit

UNKNOWN = -1
_CLASS_SHARES = (0.42, 0.26, 0.08, 0.21, 0.03)
"""Of `parts.KINDS`, and last of either kind of vowel: most read Coswara's a as in 'made'."""
_A = {"svd/a_n": 4, "voiced/a_n": 3, "pvqd/a": 4}
_SPEECH = {"svd/phrase": 4, "pvqd/sentence": 5, "coswara/counting-normal": 1.2}
_CRIES = {
    "esc10/baby_cry": 2,
    "esc10/rooster": 1.5,
    "esc10/dog_bark": 1,
    "esc10/person_sneeze": 1.5,
}
_BODY = {"coswara/cough-heavy": 3, "coswara/breathing-deep": 3, "pvqd/pause": 1}
_SURROUNDINGS = {
    f"esc10/{name}": 1.0
    for name in ("helicopter", "rain", "sea_waves", "fire_crackling", "clock_tick")
}
_GENERATORS = (
    generated.tones,
    generated.noise,
    generated.knocks,
    generated.ticking,
    generated.engine,
    generated.electroglottogram,
)


def scene(random: Generator, pools: Pools) -> tuple[Array, Array]:
    """The cues and classes of one to four sounds, in one room and through one microphone."""
    count, cut_close = random.choice([1, 1, 2, 3, 4]), random.random() < 0.5
    parts: list[Array] = []
    labels: list[Array] = []
    for i in range(count):
        kind = random.choice(len(_CLASS_SHARES), p=_CLASS_SHARES)
        sound = (_other, _a, _vowel, _speech, _any_vowel)[kind](random, pools)
        pause = 0 if cut_close and i == 0 else int(log_uniform(random, 0.08, 1.2) * RATE)
        # Two sounds of one class that nearly touch could as well be one.
        alike = bool(labels) and labels[-1][-1] == kind and pause < RATE // 2
        parts += [np.zeros(pause, np.float32), unit(sound) * np.float32(random.lognormal(0, 0.6))]
        labels += [np.full(pause, UNKNOWN if alike else 0), np.full(len(sound), kind)]
    tail = 0 if cut_close else int(log_uniform(random, 0.05, 1) * RATE)
    x = np.concatenate([*parts, np.zeros(tail, np.float32)])
    if random.random() < 0.3:
        x = effects.in_a_room(random, x)
    if random.random() < 0.6:
        snr_db = random.uniform(11, 50)
        x = unit(x) + np.resize(unit(_background(random, pools)), len(x)) * 10 ** (-snr_db / 20)
    cues, _ = cues_and_level(effects.through_equipment(random, x))
    y = np.concatenate([*labels, np.zeros(tail + HOP, int)])[HOP // 2 :: HOP][: len(cues)]
    return cues, y


def _draw(random: Generator, pools: Pools, shares: Mapping[str, float]) -> Array:
    weights = np.array(list(shares.values()))
    clips = pools[random.choice(list(shares), p=weights / weights.sum())]
    return clips[random.integers(len(clips))]


def _another_speaker(random: Generator, x: Array) -> Array:
    x = faster(x, log_uniform(random, 0.86, 1.25))
    style = random.random()
    if style < 0.05:
        return effects.whispered(random, x)
    if style < 0.16:  # breathy
        return unit(x) + log_uniform(random, 0.2, 2) * effects.whispered(random, x)
    return x


def _sustained(random: Generator, x: Array) -> Array:
    return effects.disordered(random, _another_speaker(random, cropped(random, x, 0.45, 6)))


def _a(random: Generator, pools: Pools) -> Array:
    style, real = random.random(), _draw(random, pools, _A)
    if style < 0.07:
        return effects.disordered(random, generated.sustained_a(random))
    if style < 0.2:  # or being revoiced would itself mark the other vowels
        real = generated.revoiced(random, real, generated.A_FORMANTS_HZ)
    return _sustained(random, real)


def _vowel(random: Generator, pools: Pools) -> Array:
    if random.random() < 0.5:
        return _sustained(random, _draw(random, pools, {"pvqd/i": 1}))
    source = _draw(random, pools, _A)
    return _sustained(random, generated.revoiced(random, source, generated.OTHER_FORMANTS_HZ))


def _any_vowel(random: Generator, pools: Pools) -> Array:
    return _sustained(random, _draw(random, pools, {"coswara/vowel-a": 1}))


def _speech(random: Generator, pools: Pools) -> Array:
    if random.random() < 0.05:
        return generated.syllables(random)
    return _another_speaker(random, cropped(random, _draw(random, pools, _SPEECH), 1, 8))


def _other(random: Generator, pools: Pools) -> Array:
    style = random.random()
    if style < 0.09:
        return generated.motor(random, _draw(random, pools, _A))[: 5 * RATE]
    if style < 0.34:
        return _GENERATORS[random.integers(len(_GENERATORS))](random)
    if style < 0.38:  # no adult has such a pitch and such formants
        return faster(_draw(random, pools, _A | _SPEECH), random.uniform(2.1, 3.2))[: 4 * RATE]
    if style < 0.58:
        x, speed = _draw(random, pools, _CRIES), log_uniform(random, 0.75, 1.35)
    elif style < 0.8:
        x, speed = _draw(random, pools, _BODY), log_uniform(random, 0.75, 1.35)
    else:
        x = _draw(random, pools, _SURROUNDINGS | {"esc10/chainsaw": 4})
        speed = log_uniform(random, 0.55, 1.8)
    x = faster(cropped(random, x, 0.8, 6), speed)
    return effects.coloured(random, x, random.uniform(0, 4.5), random.normal(0, 2))


def _background(random: Generator, pools: Pools) -> Array:
    if random.random() < 0.4:
        return _draw(random, pools, _SURROUNDINGS)
    hiss = effects.coloured(random, random.normal(size=2 * RATE), 2, random.uniform(-7, 1))
    mains = random.choice([50, 60]) * np.arange(2 * RATE) / RATE
    hum = sum(random.random() ** 2 * np.sin(2 * np.pi * k * mains) for k in range(1, 6))
    return np.asarray(hiss + hum * random.choice([0, 0, 2]))
