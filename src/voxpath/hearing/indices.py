"""The measures that need a session's tasks kept apart."""

import math
from collections.abc import Collection
from typing import ClassVar

import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.audio.sound import resample
from voxpath.features import avqi
from voxpath.features.extractor import register
from voxpath.features.measures import compute_measures
from voxpath.features.screening import bandwidth_hz
from voxpath.features.voice import Voice
from voxpath.hearing.session import Session, SessionExtractor
from voxpath.parts import Kind, kind_for

AVQI = ("avqi", *avqi.WEIGHTS)
INDICES = ("max_phonation_s", "cpps_speech_db", *AVQI)
_BAND_TOLERANCE = 0.95
"""Of AVQI's band. The bandwidth is measured in steps, and rounded down."""
_EDGE_S = 0.1
"""AVQI's norms come from cuts made by hand, which keep about this much around the voice."""


@register
class Avqi(SessionExtractor, frozen=True):
    """`values`: the AVQI of a whole session, or NaN."""

    kind: ClassVar[str] = "Avqi"
    version: ClassVar[int] = 1
    top_hz: ClassVar[float] = avqi.TOP_HZ

    def of_session(self, session: Session) -> Arrays:
        values, _, _ = compute_indices(session, ["avqi"])
        return {"values": np.array([values.get("avqi", math.nan)])}


def compute_indices(
    session: Session, names: Collection[str]
) -> tuple[dict[str, float], dict[str, str], list[str]]:
    """The values of those of `names` that are defined, why the others are not, and any flags."""
    if set(INDICES).isdisjoint(names):
        return {}, {}, []
    values: dict[str, float] = {}
    reasons: dict[str, str] = {}
    flags = []
    vowel = kind_for("a", session.segments)
    vowels = _of(session, vowel) if vowel in ("a", "vowel") else []
    speech = _of(session, "speech") if {"cpps_speech_db", *AVQI} & set(names) else []
    if vowels:
        values["max_phonation_s"] = max(voice.seconds for voice in vowels)
    else:
        reasons["max_phonation_s"] = "no sustained vowel"
    if not speech:
        reasons["cpps_speech_db"] = "no running speech"
    elif "cpps_speech_db" in names:
        each = [compute_measures(voice, ["cpps_db"])["cpps_db"] for voice in speech]
        values["cpps_speech_db"] = float(np.average(each, weights=[v.seconds for v in speech]))
    if reason := _why_no_avqi(vowels if vowel == "a" else [], speech):
        reasons |= dict.fromkeys(AVQI, reason)
    elif set(AVQI) & set(names):
        # The first that is long enough, since a voice tires; failing that, the longest.
        chosen = max(vowels, key=lambda v: min(v.seconds, avqi.VOWEL_SECONDS))
        parts = avqi.avqi(_samples(chosen), np.concatenate([_samples(v) for v in speech]))
        values |= {name: value for name, value in parts.items() if not math.isnan(value)}
        reasons |= {name: "too few regular glottal cycles" for name in AVQI if name not in values}
        if chosen.seconds < avqi.VOWEL_SECONDS:
            flags.append(
                f"AVQI expects {avqi.VOWEL_SECONDS} s of /a/, and had {chosen.seconds:.1f} s"
            )
    return (
        {name: value for name, value in values.items() if name in names},
        {name: reason for name, reason in reasons.items() if name in names},
        flags,
    )


def _of(session: Session, kind: Kind) -> list[Voice]:
    return session.voices(kind) if any(each == kind for each, _ in session.clips) else []


def _why_no_avqi(vowels: list[Voice], speech: list[Voice]) -> str | None:
    if not (vowels and speech):
        return "needs both a sustained /a/ and running speech"
    band_hz = min(bandwidth_hz(max(task, key=lambda v: v.seconds)) for task in (vowels, speech))
    if band_hz < _BAND_TOLERANCE * avqi.TOP_HZ:
        return f"needs sound up to {avqi.TOP_HZ} Hz, and this reaches {band_hz:.0f} Hz"
    return None


def _samples(voice: Voice) -> Array:
    """At the recorded level."""
    sound = voice.sound.between(
        max(voice.start - _EDGE_S, 0), voice.start + voice.seconds + _EDGE_S
    )
    return resample(sound.samples, sound.rate, avqi.RATE)
