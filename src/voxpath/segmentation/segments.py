"""From the segmenter's view of each frame to a list of segments."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voxpath.arrays import Array
from voxpath.audio.sound import Sound, resample
from voxpath.errors import AudioError
from voxpath.features import voice
from voxpath.features.cycles import runs
from voxpath.features.viterbi import best_path
from voxpath.parts import KINDS, Kind, Segment, Span
from voxpath.segmentation.cues import HOP, PITCH_STRENGTH, RATE, cues_and_level
from voxpath.segmentation.network import class_probabilities

_PER_SECOND = RATE // HOP
_OTHER, _SUSTAINED, _SPEECH = range(3)
_SWITCH_COST = 8.0
"""In nats: a change of class must be clear for several frames."""
_LEAST_PROBABILITY = 0.02
"""Added to every class, so that no single frame can force a change."""
_BREAK_S, _PAUSE_S = 0.3, 0.6
"""Shorter gaps lie within one vowel, and within one sentence."""
_HESITATION_S, _PHRASE_S = 1.2, 1.3
"""Speech shorter than `_PHRASE_S` belongs with the speech up to `_HESITATION_S` away."""
_SENTENCE_S = 5
"""A shorter recording of one voice speaking is one sentence, however it pauses."""
_ONE_TASK_S = 5
"""A shorter recording is mostly analysed whole at `voice.RATE`, so that resampling can be shared."""
_CLICK_S = 0.1
"""Shorter sounds are not listed."""
_FRAGMENT_S = 0.4
"""No task is shorter."""
_SURE = 0.55
"""The mean probability of voice that a segment needs."""
_CONVINCING: dict[Kind, tuple[float, float]] = {
    "a": (_SURE, 0.7),
    "vowel": (_SURE, 0.95),
    "speech": (0.85, 0.9),
}
"""What one segment of a recording must reach, if it has a pitch and if it has none.

Breathing passes most easily for a whispered vowel, and a sneeze or an engine for speech.
"""
_OTHER_VOWEL = 0.8
"""The step in the probability of /a/ from which two neighbours are different vowels."""
_PITCHED_SHARE = 0.5
"""Of a segment's sounding frames, for it to have a pitch."""
_PITCHED_ODDS = 3.0
"""In favour of /a/ where there is a clear pitch, since some /a/ have hardly any formants."""
_LOUDNESS_QUANTILE = 0.9
"""Of a segment's levels: near the top, where a click does not reach."""
_SAME_SOUND_DB = 10
"""Sound that goes on this near to a segment's level is judged with it."""
_PROMPT_DB, _BYSTANDER_DB = 8, 18
"""A prompt is this much quieter than the vowels, and anyone else than the loudest task."""
_PROMPT_S = 6
"""The most that an examiner says for each vowel."""
_AUDIBLE_DB = 25
"""Other sound is listed if it comes this near to the loudest."""


class Summary(NamedTuple):
    """Of a segment's sounding frames."""

    loudness_db: float
    probabilities: list[float]
    """The mean for each kind."""
    has_pitch: bool


@dataclass(frozen=True)
class Frames:
    """What the segmenter makes of a signal at `cues.RATE`."""

    cues: Array
    level_db: Array
    seconds: float
    _summaries: dict[tuple[int, int], Summary] = field(default_factory=dict)

    @classmethod
    def of(cls, signal: Array) -> "Frames":
        return cls(*cues_and_level(signal), len(signal) / RATE)

    @cached_property
    def pitched(self) -> Array:
        return np.asarray(self.cues[:, PITCH_STRENGTH] > 0)

    @cached_property
    def probabilities(self) -> Array:
        probabilities = class_probabilities(self.cues)
        probabilities[:, 1][self.pitched] *= _PITCHED_ODDS
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def bounds(self, segment: Segment) -> tuple[int, int]:
        """Its first frame, and the one after its last."""
        first = min(round(segment.start_s * _PER_SECOND), len(self.cues) - 1)
        return first, max(round(segment.end_s * _PER_SECOND), first + 1)

    def summary(self, segment: Segment) -> Summary:
        return self._summary(*self.bounds(segment))

    def sureness(self, segment: Segment) -> float:
        """The probability of voice, also over any sound from which the segment does not stand out."""
        start, stop = self.bounds(segment)
        loud = self.level_db > self._summary(start, stop).loudness_db - _SAME_SOUND_DB
        touching = [run for run in runs(loud).tolist() if run[0] < stop and run[1] > start]
        widened = self._summary(min(touching[0][0], start), max(touching[-1][1], stop))
        return 1 - widened.probabilities[0]

    def _summary(self, start: int, stop: int) -> Summary:
        if (start, stop) not in self._summaries:
            level = self.level_db[start:stop]
            loudness = float(np.sort(level)[int(_LOUDNESS_QUANTILE * (len(level) - 1))])
            sounding = level > loudness - _AUDIBLE_DB
            rows = self.probabilities[start:stop][sounding]
            mean = rows.sum(axis=0) / len(rows)
            pitched = np.count_nonzero(self.pitched[start:stop] & sounding) / len(rows)
            self._summaries[start, stop] = Summary(
                loudness, mean.tolist(), bool(pitched > _PITCHED_SHARE)
            )
        return self._summaries[start, stop]


def segments_of(sound: Sound, spans: Sequence[Span] = ()) -> list[Segment]:
    """In order. Each of `spans`, if any are given, is a segment and nothing else is."""
    if not spans:
        return find_segments(_listen(sound))
    frames = None if all(span.kind for span in spans) else _listen(sound)
    segments = []
    for start_s, end_s, kind in spans:
        if start_s >= sound.seconds:
            raise AudioError(f"no sound from {start_s:g} s: it ends at {sound.seconds:.2f} s")
        segment = Segment(start_s, min(end_s, sound.seconds), kind or "other")
        segments += _by_its_sound(frames, segment) if frames and not kind else [segment]
    return segments


def _listen(sound: Sound) -> Frames:
    if sound.seconds < _ONE_TASK_S and sound.rate > voice.RATE:
        return Frames.of(resample(sound.centred(voice.RATE), voice.RATE, RATE))
    return Frames.of(resample(sound.samples, sound.rate, RATE))


def find_segments(frames: Frames) -> list[Segment]:
    """The tasks and the other sounds, in order."""
    tasks = _without_prompts(frames, _tasks(frames))
    return sorted([*tasks, *_other_sounds(frames, tasks)])


def _tasks(frames: Frames) -> list[Segment]:
    other, a, vowel, speech = frames.probabilities.T
    path = _best_path(np.log(np.array([other, a + vowel, speech]).T + _LEAST_PROBABILITY))
    pieces = sorted(
        _labelled(frames, Segment(start / _PER_SECOND, stop / _PER_SECOND, kind))
        for state, kind in ((_SUSTAINED, KINDS[1]), (_SPEECH, KINDS[3]))
        for start, stop in runs(path == state).tolist()
    )
    if frames.seconds < _SENTENCE_S and {piece.kind for piece in pieces} == {"speech"}:
        pieces = _joined(frames, pieces)
        levels = [frames.summary(piece).loudness_db for piece in pieces]
        if np.ptp(levels) < _PROMPT_DB:
            pieces = [pieces[0]._replace(end_s=pieces[-1].end_s)]
    found = _joined(frames, pieces)
    sureness = {each: frames.sureness(each) for each in found if each.seconds >= _FRAGMENT_S}
    sure = [segment for segment, value in sureness.items() if value >= _SURE]
    for segment in sure:
        with_pitch, without = _CONVINCING[segment.kind]
        value = sureness[segment]
        if value >= without or (value >= with_pitch and frames.summary(segment).has_pitch):
            return sure
    return []


def _labelled(frames: Frames, segment: Segment) -> Segment:
    """Settle which vowel it is, if it is one. A segment in the last frame runs to the very end."""
    _, stop = frames.bounds(segment)
    if stop >= len(frames.cues):
        segment = segment._replace(end_s=frames.seconds)
    if segment.kind == "speech":
        return segment
    _, a, vowel, _ = frames.summary(segment).probabilities
    p_a = a / (a + vowel + 1e-9)
    return segment._replace(kind="a" if p_a >= 0.5 else "vowel", p_a=p_a)


def _joined(frames: Frames, pieces: list[Segment]) -> list[Segment]:
    joined: list[Segment] = []
    for piece in pieces:
        if joined and _one_task(joined[-1], piece):
            earlier = joined.pop()
            longer = max(earlier, piece, key=lambda each: each.seconds)
            piece = _labelled(frames, Segment(earlier.start_s, piece.end_s, longer.kind))
        joined.append(piece)
    return joined if len(joined) == len(pieces) else _joined(frames, joined)


def _one_task(first: Segment, second: Segment) -> bool:
    gap, shorter = second.start_s - first.end_s, min(first.seconds, second.seconds)
    if first.kind == second.kind == "speech":
        return gap <= (_HESITATION_S if shorter < _PHRASE_S else _PAUSE_S)
    same_vowel = (
        "speech" not in (first.kind, second.kind) and abs(first.p_a - second.p_a) < _OTHER_VOWEL
    )
    return gap <= _BREAK_S and (same_vowel or shorter < _FRAGMENT_S)


def _without_prompts(frames: Frames, tasks: list[Segment]) -> list[Segment]:
    """An examiner is farther from the microphone, and speaks briefly before a task."""
    if len(tasks) < 2:
        return tasks
    levels = {task: frames.summary(task).loudness_db for task in tasks}
    tasks = [task for task in tasks if levels[task] > max(levels.values()) - _BYSTANDER_DB]
    vowels = [task for task in tasks if task.kind != "speech"]
    speech = [task for task in tasks if task.kind == "speech"]
    if not speech:
        return tasks
    before = [task for task in speech if vowels and task.start_s < vowels[-1].start_s]
    reference = np.median([levels[task] for task in vowels or speech])
    quiet = [task for task in speech if levels[task] < reference - _PROMPT_DB]
    if len(quiet) == len(speech):  # a patient's own speech can be this quiet, but not this brief
        brief = sum(task.seconds for task in before) < _PROMPT_S * len(vowels)
        prompts = before if brief else []
    else:
        suspects = quiet + before if len(before) < len(speech) else quiet
        own = np.median([levels[task] for task in speech if task not in suspects] or [reference])
        prompts = [task for task in suspects if levels[task] < own - _PROMPT_DB]
    return [task for task in tasks if task not in prompts or task == tasks[-1]]


def _other_sounds(frames: Frames, tasks: list[Segment]) -> list[Segment]:
    """What stands out from the background, apart from the tasks and their fringes."""
    level = frames.level_db
    background = np.sort(level)[len(level) // 10] if tasks else -np.inf
    loud = level > max(-_AUDIBLE_DB, background + _SAME_SOUND_DB)
    near = np.zeros(len(loud), bool)
    fringe = round(_BREAK_S * _PER_SECOND)
    for first, last in map(frames.bounds, tasks):
        loud[first:last] = False
        near[max(first - fringe, 0) : last + fringe] = True
    sounds: list[Segment] = []
    for first, last in runs(loud).tolist():
        if near[first:last].all():
            continue
        start, stop = first / _PER_SECOND, last / _PER_SECOND
        if sounds and start - sounds[-1].end_s <= _BREAK_S:
            start = sounds.pop().start_s
        sounds.append(Segment(start, stop, "other"))
    return [sound for sound in sounds if sound.seconds >= _CLICK_S]


def _by_its_sound(frames: Frames, segment: Segment) -> list[Segment]:
    """A user's segment with its kind; or several, if it holds both a vowel and speech."""
    within = slice(*frames.bounds(segment))
    level = frames.level_db[within]
    inside = _tasks(Frames(frames.cues[within], level - level.max(), segment.seconds))
    kinds: set[Kind] = {task.kind for task in inside}
    if len(kinds) > 1:
        shift = within.start / _PER_SECOND
        return [t._replace(start_s=t.start_s + shift, end_s=t.end_s + shift) for t in inside]
    return [inside[0]._replace(start_s=segment.start_s, end_s=segment.end_s) if inside else segment]


def _best_path(scores: Array) -> Array:
    """With one cost for any change of state."""
    places = np.zeros(scores.shape)
    places[:, _SPEECH] = 1  # one step from `_SUSTAINED`; `_OTHER` is state 0
    return best_path(scores, places, _SWITCH_COST, _SWITCH_COST)
