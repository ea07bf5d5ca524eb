"""Decode a recording, choose its channel, find its tasks, and screen and extract them."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

from voxpath.audio.read import Source, name_of, read
from voxpath.audio.sound import PREVIEW_RATE, Sound, resample
from voxpath.errors import AudioError
from voxpath.features.extractor import Extractor
from voxpath.features.screening import Profile, Screen, profile
from voxpath.features.voice import Analysis, Voice
from voxpath.hearing.take import MIN_SPEECH_SECONDS, Take, describe
from voxpath.parts import Kind, Part, Segment, VoiceTask, kind_for
from voxpath.segmentation.channels import pick_microphone
from voxpath.segmentation.segments import Frames, find_segments

_MARGIN_S = 0.25
"""Heard on either side of a segment, so that `Voice` finds its edges as it does in a cut clip."""
_LONG_SECONDS = 60
_ONE_LONG_AT_A_TIME = threading.RLock()
"""Analysing ten minutes takes up to a gigabyte, which threads must not multiply."""


@dataclass
class Session:
    """What one person said on one occasion. Each repetition of a task is analysed once."""

    file: str | None
    sound: Sound
    analysis: Analysis
    segments: list[Segment]
    clips: list[tuple[Kind, Sound]]
    """The sound of each segment that is a task."""
    _repetitions: dict[Kind, list[tuple[Voice, Profile]]] = field(default_factory=dict)

    def repetitions(self, kind: Kind) -> list[tuple[Voice, Profile]]:
        """The usable ones in order or, if none is, all. Of `other`, the whole recording."""
        if kind not in self._repetitions:
            voices = []
            for sound in (sound for each, sound in self.clips if each == kind):
                with suppress(AudioError):  # too short to analyse
                    voices.append(Voice(sound, self.analysis))
            if not voices:
                sound = next((sound for each, sound in self.clips if each == kind), self.sound)
                voices = [Voice(sound, self.analysis)]
            screened = [(voice, profile(voice)) for voice in voices]
            shortest = MIN_SPEECH_SECONDS if kind == "speech" else 0
            usable = [
                (v, p) for v, p in screened if not p.fault(voice=True) and v.seconds >= shortest
            ]
            self._repetitions[kind] = usable or screened
        return self._repetitions[kind]

    def take(self, task: VoiceTask, extractors: Sequence[Extractor]) -> Take:
        """Screen `task`, or whatever comes nearest to it, and run `extractors` as far as they apply."""
        kind = kind_for(task, self.segments)
        repetitions = sorted(self.repetitions(kind), key=lambda each: -each[0].seconds)
        voices, profiles = zip(*repetitions, strict=True)
        overall = profiles[0]._replace(
            bandwidth_hz=max(each.bandwidth_hz for each in profiles),
            clipped=max(each.clipped for each in profiles),
        )
        screened = {"profile": np.array(overall)} | describe(self.segments, kind)
        flags = self.sound.flags
        if (left_out := sum(each == kind for each, _ in self.clips) - len(voices)) > 0:
            flags += (f"{left_out} of the {kind} segments left out: too short, clipped or a tone",)
        take = Take(self.file, self.sound.seconds, flags, {Screen(): screened})
        # Each vowel counts once, and speech by its length.
        weights = np.array([voice.seconds if kind == "speech" else 1.0 for voice in voices])
        usable = not take.refusal()
        for extractor in extractors:
            if extractor not in take.features and (usable or not extractor.needs_voice):
                merged = extractor.merge([extractor(voice) for voice in voices], weights)
                # Copies, since a view would keep the whole recording's arrays alive.
                take.features[extractor] = {name: array.copy() for name, array in merged.items()}
        return take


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
            preview = resample(sound.samples, sound.rate, PREVIEW_RATE)
            segments = find_segments(Frames.of(preview), part.spans)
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
    source: Source,
    wanted: Mapping[VoiceTask, Sequence[Extractor]],
    analysis: Analysis,
    part: Part,
    rate: float | None = None,
) -> dict[VoiceTask, Take]:
    """`Session.take` for each task. A bad recording raises nothing."""
    try:
        with listen(source, analysis, part, rate) as session:
            return {task: session.take(task, extractors) for task, extractors in wanted.items()}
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
