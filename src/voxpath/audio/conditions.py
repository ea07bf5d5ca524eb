"""The conditions under which a recording might have been made: random ones to learn from, and two to test."""

from typing import Literal, NamedTuple, TypeAlias

from numpy.random import Generator

from voxpath.arrays import Array
from voxpath.audio import effects

Condition: TypeAlias = Literal["clean", "copy", "office", "home"]
TESTED: tuple[Condition, ...] = ("office", "home")
_CODECS = {"aac": (24, 64), "libopus": (12, 48), "libmp3lame": (24, 64)}
"""With their usual bit rates in kbit/s, at 24 kHz."""
_CLATTER_DB = 30
"""Below the voice. No training copy has clatter, so the tests include something never learned."""


class Harm(NamedTuple):
    """How much of each fault a copy was given: 0 for none, and 1 for the most that any gets."""

    noise: float = 0
    echo: float = 0
    processing: float = 0


def degrade(
    samples: Array, rate: int, power: float, condition: Condition, random: Generator
) -> tuple[Array, Harm]:
    """`samples` as if recorded under `condition`. `power` is that of the voice in them."""
    if condition == "copy":
        return _random_copy(samples, rate, power, random)
    if condition == "office":
        samples = effects.in_a_room(samples, rate, random, decay_s=0.4, direct_db=10)
        samples = effects.transcoded(_busy(samples, rate, power, 30, random), rate, "aac", 48)
    if condition == "home":
        samples = effects.in_a_room(samples, rate, random, decay_s=0.5, direct_db=4)
        samples = effects.transcoded(_busy(samples, rate, power, 22, random), rate, "libopus", 24)
    return samples, Harm()


def _busy(samples: Array, rate: int, power: float, snr_db: float, random: Generator) -> Array:
    pink = effects.noise(len(samples), rate, random, tilt_db=-3, ripple_db=0)
    samples = effects.mixed(samples, pink, _below(power, snr_db))
    knocks = effects.clatter(len(samples), rate, random, per_second=1)
    return effects.mixed(samples, knocks, _below(power, _CLATTER_DB))


def _random_copy(samples: Array, rate: int, power: float, random: Generator) -> tuple[Array, Harm]:
    length, between = len(samples), random.uniform

    def happens(share: float) -> bool:
        return bool(random.random() < share)

    harm = Harm(
        noise=between(),
        echo=between() if happens(0.85) else 0,
        processing=between(0.2, 1) if happens(0.4) else 0,
    )
    if harm.echo:
        samples = effects.in_a_room(
            samples, rate, random, decay_s=between(0.15, 0.8), direct_db=18 - 18 * harm.echo
        )
    background = effects.noise(
        length, rate, random, tilt_db=between(-6, 0), ripple_db=between(0, 3)
    )
    if happens(0.5):
        background = effects.swelling(background, rate, random, depth_db=between(2, 10))
    samples = effects.mixed(samples, background, _below(power, 45 - 30 * harm.noise))
    if happens(0.15):
        mains = effects.hum(length, rate, random)
        samples = effects.mixed(samples, mains, _below(power, between(20, 40)))
    samples = effects.coloured(
        samples,
        rate,
        random,
        ripple_db=between(0, 5),
        tilt_db=random.normal(0, 1.5),
        low_cut_hz=30 * 10 ** between(0, 1.1),
    )
    if harm.processing:
        samples = effects.suppressed(
            samples,
            rate,
            random.spawn(1)[0],  # its draws depend on the length, and the other choices must not
            depth_db=20 * harm.processing,
            onset_s=between(0.2, 1.1) * length / rate,
            flutter_db=between(0, 5) * harm.processing,
        )
    if happens(0.25):
        samples = effects.levelled(
            samples, rate, strength=between(0.3, 0.9), release_s=between(0.3, 2)
        )
    if happens(0.15):
        samples = effects.band_passed(samples, rate, 1, between(0.5, 0.85) * rate / 2)
    if happens(0.5):
        codec = str(random.choice(list(_CODECS)))
        kbit_s = between(*_CODECS[codec]) * (rate / 24_000) ** 0.5
        samples = effects.transcoded(samples, rate, codec, kbit_s)
    return samples, harm


def _below(power: float, db: float) -> float:
    return float(power * 10 ** (-db / 10))
