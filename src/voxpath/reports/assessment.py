"""All that a patient's page needs to know about one visit."""

import datetime
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from voxpath.audio.read import Source
from voxpath.detector.matching import Heard, choose_head
from voxpath.detector.predict import Detector, Options, Prediction, sex_of
from voxpath.errors import AudioError
from voxpath.features.analysis import Analysis
from voxpath.hearing.session import listen
from voxpath.measurement import measure_sessions
from voxpath.parts import Kind, Part, kind_for
from voxpath.reports.picture import Picture

_LIKE_HOME, _LIKE_OFFICE = 0.62, 0.35
"""A model's estimates of noise and echo from which a recording is nearer to that test than to a milder one."""


class Recording(NamedTuple):
    source: Source
    part: Part = Part()


@dataclass(frozen=True)
class Assessment:
    """`result` is that of `predict`, and `measures` are those of `measure`."""

    name: str
    date: datetime.date | None
    result: Prediction
    measures: dict[str, Any]
    """Empty for a visit that was refused."""
    pictures: list[Picture]
    condition: str
    """The head's test that is most like the recording: `clean`, `office` or `home`."""

    @property
    def kind(self) -> Kind:
        """Of the segments that the measures of a sustained vowel describe."""
        return kind_for("a", [segment for each in self.pictures for segment in each.segments])

    @property
    def bandwidth_hz(self) -> float:
        return min((picture.bandwidth_hz for picture in self.pictures), default=0)


def assess(
    model: Detector,
    name: str,
    date: datetime.date | None,
    recordings: Sequence[Recording],
    options: Options,
) -> Assessment:
    """A bad recording raises nothing: the result then says why it was refused."""
    heard: Heard = []
    measures: dict[str, Any] = {}
    pictures: list[Picture] = []
    with ExitStack() as stack, suppress(AudioError):
        sessions = [stack.enter_context(listen(s, Analysis(), part)) for s, part in recordings]
        pictures = [Picture.of(session) for session in sessions]
        heard = model.hear_parts([(None, session, Part()) for session in sessions])
        measures = measure_sessions(sessions) if choose_head(model.card, heard) else {}
    if not heard:  # one of them is bad: let the model say which, and why
        heard = model.hear_parts([(None, *recording) for recording in recordings])
    result, condition = model.judge(heard, **options), "clean"
    if head := choose_head(model.card, heard):
        scored = next(iter(model.score(head, heard, options.get("age"), sex_of(options)).values()))
        harm = max(float(scored.doubts.get(cause, [0])[0]) for cause in ("noise", "echo"))
        nearest = "home" if harm > _LIKE_HOME else "office" if harm > _LIKE_OFFICE else "clean"
        condition = nearest if nearest in model.card.head(head.name).validated else "clean"
    return Assessment(name, date, result, measures, pictures, condition)
