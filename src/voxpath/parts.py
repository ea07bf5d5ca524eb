"""Parts of a recording: those that a user names, and those that voxpath finds."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias, cast, get_args

from voxpath.errors import ConfigError

Kind: TypeAlias = Literal["other", "a", "vowel", "speech"]
"""`vowel` is any sustained vowel but /a/, and `other` any sound that is no task."""
KINDS: tuple[Kind, ...] = get_args(Kind)
VoiceTask: TypeAlias = Literal["a", "vowel", "speech"]
_PREFERENCES: dict[VoiceTask, tuple[Kind, ...]] = {
    "a": ("a", "vowel", "speech"),
    "vowel": ("vowel", "a", "speech"),
    "speech": ("speech", "a", "vowel"),
}
_TASK_NAMES: dict[VoiceTask, str] = {
    "a": r"(vowel|vokal)?[ _-]?/?(a+h?|ɑ):?/?([ _-].*|\d+)?",
    "vowel": r"(vowel|vokal)?[ _-]?/?([eiou]|ee|oo):?/?([ _-].*|\d+)?",
    "speech": r".*(speech|phrase|sentence|text|read|passage|rainbow|count|satz).*|cs",
}


class Segment(NamedTuple):
    start_s: float
    end_s: float
    kind: Kind
    p_a: float = 0.5
    """For a sustained vowel, the probability that it is /a/."""

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s

    def listed(self) -> dict[str, float | str]:
        """As outputs show it."""
        return {"start_s": round(self.start_s, 3), "end_s": round(self.end_s, 3), "kind": self.kind}


class Span(NamedTuple):
    """A segment that a user gives. Without a `kind`, voxpath decides that by its sound."""

    start_s: float
    end_s: float
    kind: Kind | None = None


GivenSpan: TypeAlias = str | tuple[float, float] | tuple[float, float, str | None]


@dataclass(frozen=True)
class Part:
    """What a user wants heard of a recording; by default voxpath chooses."""

    channel: int | None = None
    """From 1."""
    spans: tuple[Span, ...] = ()

    @classmethod
    def of(cls, channel: int | None, span: GivenSpan | Iterable[GivenSpan] | None) -> "Part":
        """Check a channel, and one or several spans such as `"1.5:4"` or `(1.5, 4, "a")`."""
        if channel is not None and (channel != int(channel) or channel < 1):
            raise ConfigError(f"channel must be a whole number from 1, not {channel}")
        given: list[object] = [span] if isinstance(span, str) else list(span or ())
        if given and not isinstance(given[0], str | tuple | list):
            given = [given]
        spans = sorted({_span(each) for each in given}, key=lambda each: each[:2])
        if any(a.end_s > b.start_s for a, b in pairwise(spans)):
            raise ConfigError("spans must not overlap")
        return cls(channel and int(channel), tuple(spans))


def kind_for(task: VoiceTask, segments: Iterable[Segment]) -> Kind:
    """The kind of segment that serves `task`, or failing that comes nearest to it."""
    present = {segment.kind for segment in segments}
    return next((kind for kind in _PREFERENCES[task] if kind in present), "other")


def task_named(utterance: str) -> VoiceTask | None:
    """The task that a name such as `a_n`, `i` or `sentences` stands for."""
    tasks = (task for task, name in _TASK_NAMES.items() if re.fullmatch(name, utterance.lower()))
    return next(tasks, None)


def _span(given: object) -> Span:
    try:
        start, end, *kind = given.split(":") if isinstance(given, str) else cast(list[str], given)
        span = Span(float(start or 0), math.inf if end in ("", None) else float(end), *kind)  # type: ignore[arg-type]
        if 0 <= span.start_s < span.end_s and span.kind in (None, *KINDS):
            return span
    except (TypeError, ValueError):
        pass
    raise ConfigError(
        f"span {given!r} must be FROM:TO in seconds, such as 1.5:4, or FROM:TO:KIND with one of "
        + ", ".join(KINDS)
    )
