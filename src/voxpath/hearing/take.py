"""Decode, screen and extract one recording."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from voxpath.arrays import Arrays
from voxpath.audio.read import Source, name_of, read
from voxpath.errors import AudioError
from voxpath.features.extractor import Extractor
from voxpath.features.screening import Kind, Profile, Screen
from voxpath.features.voice import Analysis, Voice
from voxpath.settings import Settings

_LONG_SECONDS = 60
_ONE_LONG_AT_A_TIME = threading.Lock()
"""Analysing ten minutes takes about 1 GB, which threads must not multiply."""


class Need(Settings, frozen=True):
    """What a recording of one utterance must be, for training on it and for judging it alike."""

    kind: Kind
    bandwidth_hz: float


@dataclass(frozen=True)
class Take:
    """One recording as voxpath heard it. It keeps features, and no audio."""

    file: str | None
    seconds: float | None = None
    flags: tuple[str, ...] = ()
    features: dict[Extractor, Arrays] = field(default_factory=dict)
    error: str | None = None
    """Why it could not be read, or held nothing to analyse. It then has no features."""

    @property
    def profile(self) -> Profile:
        return Profile(*self.features[Screen()]["profile"].tolist())

    def refusal(self, need: Need | None = None) -> str | None:
        """Why no model, or none with this `need`, may learn from it or judge it."""
        if self.error:
            return self.error
        fault = self.profile.fault()
        if fault or need is None:
            return fault
        return self.profile.mismatch(need.kind, need.bandwidth_hz)


def hear(
    source: Source,
    extractors: Sequence[Extractor],
    analysis: Analysis,
    *,
    rate: float | None = None,
) -> Take:
    """Run `Screen`, and then `extractors` as far as they apply. A bad recording raises nothing."""
    file, seconds = name_of(source), None
    flags: tuple[str, ...] = ()
    try:
        sound = read(source, rate=rate)
        seconds, flags = sound.seconds, sound.flags
        with _ONE_LONG_AT_A_TIME if seconds > _LONG_SECONDS else nullcontext():
            voice = Voice(sound, analysis)
            take = Take(file, seconds, flags, {Screen(): Screen()(voice)})
            usable = not take.refusal()
            for extractor in extractors:
                if usable or not extractor.needs_voice:
                    # Copies, since a view would keep the whole recording's arrays alive.
                    take.features[extractor] = {k: a.copy() for k, a in extractor(voice).items()}
        return take
    except AudioError as error:
        return Take(file, seconds, flags, error=str(error))
    except MemoryError:
        return Take(file, seconds, flags, error="not enough free memory to analyse it")
