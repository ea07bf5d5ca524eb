"""A recording as it might have been made elsewhere. Its features stay inside its visit."""

import zlib

import numpy as np
from msgspec.structs import replace

from voxpath.audio.conditions import Condition, Harm, degrade
from voxpath.audio.effects import band_passed
from voxpath.audio.sound import Sound
from voxpath.errors import AudioError
from voxpath.features.extractor import Extractor
from voxpath.features.voice import MAX_RATE, Voice
from voxpath.settings import Settings

TELEPHONE_HZ = (300, 3400)
_CODEC_RATES = (8_000, 16_000, 24_000)


class Variant(Settings, frozen=True):
    """The default is the recording as it is."""

    condition: Condition = "clean"
    draw: int = 0
    """Which of several copies."""
    telephone: bool = False
    """Keep only the telephone band, after any degradation."""


class Varied(Extractor, frozen=True):
    """The output of `extractor` for a variant, and the `harm` that was done. `Session` runs it."""

    extractor: Extractor
    variant: Variant


def varied(extractor: Extractor, variant: Variant) -> Extractor:
    return extractor if variant == Variant() else Varied(extractor, variant)


def seed_of(sound: Sound) -> int:
    """From the audio alone, so that neither a label nor a run's seed affects a variant."""
    return zlib.crc32(sound.samples[::97].tobytes())


def vary(voice: Voice, variant: Variant, seed: int) -> tuple[Voice, Harm]:
    """Voices with the same `seed` get the same room and equipment."""
    sound, analysis = voice.sound, voice.analysis
    limit = min(sound.rate, analysis.rate_limit or MAX_RATE)
    if variant.telephone:
        limit = min(limit, _CODEC_RATES[0])
        analysis = replace(analysis, rate_limit=2 * TELEPHONE_HZ[1])
    rate = next((each for each in _CODEC_RATES if each >= limit), _CODEC_RATES[-1])
    # Through the common band first, or a codec could carry traces of what lies beyond it.
    samples = voice.whole(rate, min(limit, rate))
    stream = [seed, zlib.crc32(variant.condition.encode()), variant.draw, variant.telephone]
    power = float(voice.cut(samples, rate).var())
    changed, harm = degrade(samples, rate, power, variant.condition, np.random.default_rng(stream))
    if variant.telephone:
        changed = band_passed(changed, rate, TELEPHONE_HZ[0], rate / 2)
    try:
        return Voice(Sound(changed, rate), analysis), harm
    except AudioError:  # the effects left too little of a short sound
        return Voice(sound, analysis), Harm()
