"""Decode a recording, choose its channel, find its tasks, and screen and extract them."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from voxpath.arrays import Arrays
from voxpath.audio.conditions import Harm
from voxpath.audio.read import Source, name_of, read
from voxpath.audio.sound import Sound
from voxpath.errors import AudioError
from voxpath.features.analysis import Analysis
from voxpath.features.extractor import Extractor
from voxpath.features.screening import HEAVY_CLIPPING, Profile, Screen, clipped_share, profile
from voxpath.features.variants import Varied, seed_of, vary
from voxpath.features.voice import Voice
from voxpath.hearing.take import MIN_SPEECH_SECONDS, Take, describe
from voxpath.parts import Kind, Part, Segment, VoiceTask, kind_for
from voxpath.segmentation.channels import pick_microphone
from voxpath.segmentation.segments import segments_of

_MARGIN_S = 0.25
"""Heard on either side of a segment, so that `Voice` finds its edges as it does in a cut clip."""
_LONG_SECONDS = 60
"""A shorter recording takes too little memory to wait its turn."""
_ONE_LONG_AT_A_TIME = threading.RLock()
"""Analysing ten minutes takes up to a gigabyte, which threads must not multiply."""

Wanted: TypeAlias = Mapping[VoiceTask, Sequence[Extractor]]


class SessionExtractor(Extractor, frozen=True):
    """An extractor that needs several tasks at once."""

    def of_session(self, session: "Session") -> Arrays:
        raise NotImplementedError


@dataclass
class Session:
    """What one person said on one occasion. Each repetition of a task is analysed once."""

    file: str | None
    sound: Sound
    analysis: Analysis
    segments: list[Segment]
    clips: list[tuple[Kind, Sound]]
    """The sound of each segment that is a task."""
    _voices: dict[Kind, list[Voice]] = field(default_factory=dict)
    _profiles: dict[Voice, Profile] = field(default_factory=dict)

    def voices(self, kind: Kind) -> list[Voice]:
        """The usable repetitions in order or, if none is, all. Without any, the whole recording."""
        if kind not in self._voices:
            sounds = self._sounds(kind) or [self.sound]
            voices, fault = [], None
            for sound in sounds:
                try:
                    voices.append(Voice(sound, self.analysis))
                except AudioError as error:  # too short to analyse
                    fault = error
            if fault and not voices:
                raise fault
            if len(voices) > 1:
                voices = [voice for voice in voices if self._usable(voice, kind)] or voices
            self._voices[kind] = voices
        return self._voices[kind]

    def profile(self, voice: Voice) -> Profile:
        if voice not in self._profiles:
            self._profiles[voice] = profile(voice)
        return self._profiles[voice]

    def extract(self, kind: Kind, extractor: Extractor) -> Arrays:
        """Over all repetitions. Each vowel counts once, and speech by its length."""
        if isinstance(extractor, Varied):
            return self._extract_varied(kind, extractor)
        if isinstance(extractor, SessionExtractor):
            return extractor.of_session(self)
        voices = sorted(self.voices(kind), key=lambda voice: -voice.seconds)
        weights = np.array([voice.seconds if kind == "speech" else 1.0 for voice in voices])
        merged = extractor.merge([extractor(voice) for voice in voices], weights)
        # Copies, since a view would keep the whole recording's arrays alive.
        return {name: array.copy() for name, array in merged.items()}

    def flags(self, kind: Kind) -> tuple[str, ...]:
        left_out = len(self._sounds(kind)) - len(self.voices(kind))
        remark = f"{left_out} of the {kind} segments left out: too short, clipped or a tone"
        return (*self.sound.flags, remark) if left_out > 0 else self.sound.flags

    def take(self, task: VoiceTask, extractors: Sequence[Extractor]) -> Take:
        """Screen `task`, or whatever comes nearest to it, and run `extractors` as far as they apply."""
        kind = kind_for(task, self.segments)
        longest = max(self.voices(kind), key=lambda voice: voice.seconds)
        screened = {"profile": np.array(self.profile(longest))} | describe(self.segments, kind)
        take = Take(self.file, self.sound.seconds, self.flags(kind), {Screen(): screened})
        usable = not take.refusal()
        for extractor in extractors:
            if extractor not in take.features and (usable or not extractor.needs_voice):
                take.features[extractor] = self.extract(kind, extractor)
        return take

    def takes(self, wanted: Wanted, analysis: Analysis) -> dict[VoiceTask, Take]:
        """`take` for each task, under that analysis. A silent recording raises nothing."""
        if analysis != self.analysis:
            return replace(self, analysis=analysis, _voices={}, _profiles={}).takes(
                wanted, analysis
            )
        try:
            return {task: self.take(task, extractors) for task, extractors in wanted.items()}
        except AudioError as error:
            failure = Take(self.file, self.sound.seconds, self.sound.flags, error=str(error))
            return dict.fromkeys(wanted, failure)

    def _extract_varied(self, kind: Kind, wanted: Varied) -> Arrays:
        kinds = {kind}
        if isinstance(wanted.extractor, SessionExtractor):
            kinds |= {each for each, _ in self.clips}
        seed, voices, harm = seed_of(self.sound), {}, Harm()
        for each in kinds:
            pairs = [vary(voice, wanted.variant, seed) for voice in self.voices(each)]
            voices[each], harm = [voice for voice, _ in pairs], pairs[0][1]
        other = replace(self, _voices=voices, _profiles={})
        return other.extract(kind, wanted.extractor) | {"harm": np.array(harm, np.float32)}

    def _sounds(self, kind: Kind) -> list[Sound]:
        return [sound for each, sound in self.clips if each == kind]

    def _usable(self, voice: Voice, kind: Kind) -> bool:
        if kind == "speech":
            return voice.seconds >= MIN_SPEECH_SECONDS and clipped_share(voice) <= HEAVY_CLIPPING
        return not self.profile(voice).fault(voice=True)


@contextmanager
def listen(
    source: Source, analysis: Analysis, part: Part, rate: float | None = None
) -> Iterator[Session]:
    """A recording's session, for the length of the block. Its faults are raised as `AudioError`."""
    try:
        sound = read(source, rate=rate, pick=part.channel - 1 if part.channel else pick_microphone)
        with ExitStack() as stack:
            if sound.seconds > _LONG_SECONDS:
                stack.enter_context(_ONE_LONG_AT_A_TIME)
            segments = segments_of(sound, part.spans)
            try:
                clips = _clips(sound, segments, exact=bool(part.spans))
                yield Session(name_of(source), sound, analysis, segments, clips)
            except AudioError as error:
                raise NothingToHearError(str(error), sound) from error
    except MemoryError as error:
        raise AudioError("not enough free memory to analyse it") from error


class NothingToHearError(AudioError):
    """A recording was read, and is silent or far too short."""

    def __init__(self, message: str, sound: Sound) -> None:
        super().__init__(message)
        self.seconds, self.flags = sound.seconds, sound.flags


def failed(source: Source, error: AudioError) -> Take:
    """The take of a recording on which `listen` raised."""
    if isinstance(error, NothingToHearError):
        return Take(name_of(source), error.seconds, error.flags, error=str(error))
    return Take(name_of(source), error=str(error))


def hear(
    source: Source | Session,
    wanted: Wanted,
    analysis: Analysis,
    part: Part,
    rate: float | None = None,
) -> dict[VoiceTask, Take]:
    """`Session.takes` of a recording, or of one that is already open. A bad one raises nothing."""
    if isinstance(source, Session):
        return source.takes(wanted, analysis)
    try:
        with listen(source, analysis, part, rate) as session:
            return session.takes(wanted, analysis)
    except AudioError as error:
        return dict.fromkeys(wanted, failed(source, error))


def _clips(sound: Sound, segments: list[Segment], *, exact: bool) -> list[tuple[Kind, Sound]]:
    if exact:
        return [(each.kind, sound.between(each.start_s, each.end_s)) for each in segments]
    if len(segments) == 1:
        return [(segments[0].kind, sound)]
    clips: list[tuple[Kind, Sound]] = []
    for i, (start, end, kind, _) in enumerate(segments):
        earliest = (segments[i - 1].end_s + start) / 2 if i else 0
        latest = (end + segments[i + 1].start_s) / 2 if i + 1 < len(segments) else sound.seconds
        if kind != "other":
            start, end = max(start - _MARGIN_S, earliest), min(end + _MARGIN_S, latest)
            clips.append((kind, sound.between(start, end)))
    return clips
