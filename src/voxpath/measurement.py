"""Clinical measures of recordings, as `voxpath measure` reports them."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from voxpath import __version__
from voxpath.audio.find import find_recordings
from voxpath.audio.read import Source, name_of
from voxpath.errors import AudioError, ConfigError
from voxpath.features.analysis import Analysis
from voxpath.features.cepstrum import CPPS_RATE, CPPS_SETTINGS
from voxpath.features.clinical import Clinical
from voxpath.features.measures import MEASURES, why_missing
from voxpath.features.voice import RATE
from voxpath.hearing.indices import INDICES, compute_indices
from voxpath.hearing.session import Session, failed, listen
from voxpath.hearing.take import Take
from voxpath.parallel import map_files
from voxpath.parts import GivenSpan, Part, kind_for
from voxpath.settings import parse


def measure(
    source: Source | Sequence[Source],
    *,
    rate: float | None = None,
    measures: Sequence[str] | None = None,
    f0_floor_hz: float = 75,
    f0_ceiling_hz: float = 600,
    channel: int | None = None,
    span: GivenSpan | Sequence[GivenSpan] | None = None,
) -> dict[str, Any]:
    """Measure a recording, or a list of one visit's: each a path, bytes, or an array at `rate` Hz.

    The result has each of `measures` (by default all), which is None where undefined; `reasons`,
    which explains each of those; `reason`, unless they only lack a task that nobody asked for;
    `segments`; `flags`; and the `settings` used. A recording that cannot be read or is silent
    raises `AudioError`. One that no model would judge is measured, and flagged.
    """
    job = _Job.of(measures, f0_floor_hz, f0_ceiling_hz, Part.of(channel, span))
    sources = source if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ConfigError("there is no recording to measure")
    (result, *_), error = job.run(sources, rate)
    if error:
        raise AudioError(error)
    return result


def measure_many(
    paths: Iterable[str | os.PathLike[str]],
    *,
    measures: Sequence[str] | None = None,
    f0_floor_hz: float = 75,
    f0_ceiling_hz: float = 600,
    channel: int | None = None,
    span: GivenSpan | Sequence[GivenSpan] | None = None,
    one_visit: bool = False,
    jobs: int = -1,
) -> list[dict[str, Any]]:
    """`measure` files and folders in parallel. A bad file gets a `reason` and raises nothing.

    With `one_visit` the files are measured together, and each gets that result.
    """
    job = _Job.of(measures, f0_floor_hz, f0_ceiling_hz, Part.of(channel, span))
    files = find_recordings(paths)
    visits = [files] if one_visit and files else [[file] for file in files]
    return [result for each in map_files(lambda v: job.run(v)[0], visits, jobs) for result in each]


def measure_sessions(sessions: list[Session]) -> dict[str, Any]:
    """Every measure of one visit's recordings, with `reasons` and `flags` as `measure` gives them."""
    job = _Job([*MEASURES, *INDICES], chosen=False, analysis=sessions[0].analysis, part=Part())
    return dict.fromkeys(job.names) | job.measure(_joined(sessions))


@dataclass(frozen=True)
class _Job:
    names: list[str]
    chosen: bool
    """Whether the user named them."""
    analysis: Analysis
    part: Part

    @classmethod
    def of(cls, measures: Sequence[str] | None, floor: float, ceiling: float, part: Part) -> "_Job":
        known = [*MEASURES, *INDICES]
        if unknown := [name for name in measures or () if name not in known]:
            raise ConfigError(f"unknown measure {unknown[0]!r}; choose from {', '.join(known)}")
        pitch_range = {"f0_floor_hz": float(floor), "f0_ceiling_hz": float(ceiling)}
        analysis = parse(pitch_range, Analysis, "pitch range")
        return cls(list(measures or known), bool(measures), analysis, part)

    def run(
        self, sources: Sequence[Any], rate: float | None = None
    ) -> tuple[list[dict[str, Any]], str | None]:
        """A result for each recording of one visit, and what stopped it if anything did."""
        results = [self._blank(source) for source in sources]
        sessions: list[Session] = []
        try:
            with ExitStack() as stack:
                for source, result in zip(sources, results, strict=True):
                    session = stack.enter_context(listen(source, self.analysis, self.part, rate))
                    result["duration_s"] = session.sound.seconds
                    result["segments"] = [segment.listed() for segment in session.segments]
                    sessions.append(session)
                measured = self.measure(_joined(sessions))
            return [result | measured for result in results], None
        except AudioError as error:
            culprit = sources[len(sessions) % len(sources)]
            named = f"{name_of(culprit) or 'recording'}: {error}"
            stopped = {
                "reason": named if len(sources) > 1 else str(error),
                "flags": list(failed(culprit, error).flags),
            }
            return [result | stopped for result in results], named

    def _blank(self, source: Source) -> dict[str, Any]:
        settings = {
            "voxpath": __version__,
            "analysis_rate_hz": RATE,
            "f0_floor_hz": self.analysis.f0_floor_hz,
            "f0_ceiling_hz": self.analysis.f0_ceiling_hz,
        } | {f"cpps_{key}": value for key, value in CPPS_SETTINGS.items()}
        result: dict[str, Any] = {"file": name_of(source), "duration_s": None}
        result |= dict.fromkeys([*self.names, "reason"])
        return result | {"reasons": {}, "segments": [], "flags": [], "settings": settings}

    def measure(self, session: Session) -> dict[str, Any]:
        clinical = Clinical(tuple(name for name in self.names if name in MEASURES))
        kind = kind_for("a", session.segments)
        numbers = session.extract(kind, clinical)["values"].tolist()
        values = dict(zip(clinical.names, numbers, strict=True))
        indices, absent, flags = compute_indices(session, self.names)
        # Screening a voice costs a third as much as a few named measures do.
        if kind == "other" or not self.chosen:
            flags += _screening_flags(session.take("a", []))
        why = why_missing(values)
        undefined = [name for name, value in values.items() if math.isnan(value)]
        causes = [why, *(f"{name}: {absent[name]}" for name in absent if self.chosen)]
        return (values | dict.fromkeys(undefined) | indices) | {
            "reason": "; ".join(filter(None, causes)) or None,
            "reasons": dict.fromkeys(undefined, (why or "").partition(",")[0]) | absent,
            "flags": [*session.flags(kind), *flags],
        }


def _screening_flags(take: Take) -> list[str]:
    if fault := take.refusal():
        return [f"no model would judge it: {fault}"]
    if (band_hz := take.profile.bandwidth_hz) < CPPS_RATE / 2:
        return [
            f"sound reaches only {band_hz:.0f} Hz, so CPPS is not comparable with a wider band's"
        ]
    return []


def _joined(sessions: list[Session]) -> Session:
    first = sessions[0]
    if len(sessions) == 1:
        return first
    flags = tuple(dict.fromkeys(flag for session in sessions for flag in session.sound.flags))
    return replace(
        first,
        sound=replace(first.sound, flags=flags),
        segments=[segment for session in sessions for segment in session.segments],
        clips=[clip for session in sessions for clip in session.clips],
    )
