"""One task of one recording, and the rule by which training and prediction refuse it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from voxpath.arrays import Arrays
from voxpath.features.extractor import Extractor
from voxpath.features.screening import Profile, Screen
from voxpath.parts import KINDS, Kind, Segment, VoiceTask, task_named
from voxpath.settings import Settings

DESCRIPTIONS = {"vowel": "a sustained vowel", "speech": "running speech"}
MIN_SPEECH_SECONDS = 0.8
"""A shorter stretch is a word or two, unlike the sentences that models learn from."""
_BANDWIDTH_TOLERANCE = 0.85
"""Of a model's band. Converters and codecs shave off up to this much."""


class Need(Settings, frozen=True, kw_only=True):
    """What a recording of one utterance must be, for training on it and for judging it alike."""

    kind: Literal["vowel", "speech"]
    bandwidth_hz: float
    vowel: Literal["a", "vowel"] | None = None
    """/a/ or another. None for speech, and where the model does not know."""

    def task(self, utterance: str) -> VoiceTask:
        """What to take from a recording for an utterance of that name."""
        if self.kind == "speech":
            return "speech"
        return self.vowel or ("vowel" if task_named(utterance) == "vowel" else "a")


@dataclass(frozen=True)
class Take:
    """One task of a recording as voxpath heard it, averaged over repetitions. It keeps no audio."""

    file: str | None
    seconds: float | None = None
    """Of the whole recording."""
    flags: tuple[str, ...] = ()
    features: dict[Extractor, Arrays] = field(default_factory=dict)
    """`Screen`'s also has the output of `describe`."""
    error: str | None = None
    """Why it could not be read, or held nothing to analyse. It then has no features."""

    @cached_property
    def profile(self) -> Profile:
        return Profile(*self.features[Screen()]["profile"].tolist())

    @cached_property
    def segments(self) -> list[Segment]:
        """All of the recording's, of whatever kind."""
        rows = [] if self.error else self.features[Screen()]["segments"].tolist()
        return [Segment(start, end, KINDS[int(kind)]) for start, end, kind in rows]

    @property
    def kind(self) -> Kind:
        """Of the segments that were used; `other` if the recording has no task."""
        return "other" if self.error else KINDS[int(self.features[Screen()]["kind"])]

    def refusal(self, need: Need | None = None) -> str | None:
        """Why no model, or none with this `need`, may learn from it or judge it."""
        if self.error:
            return self.error
        profile = self.profile
        if (fault := profile.fault(voice=self.kind != "other")) or need is None:
            return fault
        heard = "speech" if self.kind == "speech" else "vowel"
        if heard != need.kind:
            return f"sounds like {DESCRIPTIONS[heard]}; the model needs {DESCRIPTIONS[need.kind]}"
        longest = max(segment.seconds for segment in self.segments if segment.kind == self.kind)
        if heard == "speech" and longest < MIN_SPEECH_SECONDS:
            return f"too short: the model needs {MIN_SPEECH_SECONDS} s of running speech"
        if profile.bandwidth_hz < _BANDWIDTH_TOLERANCE * need.bandwidth_hz:
            return (
                f"too little bandwidth: sound reaches {profile.bandwidth_hz:.0f} Hz, "
                f"and the model was trained on {need.bandwidth_hz:.0f} Hz"
            )
        return None

    def cautions(self, need: Need | None = None) -> list[str]:
        """What weakens a result without ruling it out."""
        if self.error:
            return list(self.flags)
        flags = [*self.flags, *self.profile.cautions()]
        # A disordered /a/ can sound like another vowel, and must not be refused for that.
        if need and need.vowel and self.kind in ("a", "vowel") and self.kind != need.vowel:
            flags.append("sounds like another vowel than the one that the model learned from")
        return flags


def describe(segments: list[Segment], kind: Kind) -> Arrays:
    """A take's `segments` and `kind` as arrays, so that they are cached with its features."""
    rows = [(each.start_s, each.end_s, KINDS.index(each.kind)) for each in segments]
    return {"segments": np.array(rows).reshape(-1, 3), "kind": np.asarray(KINDS.index(kind))}
