"""Clinical measures of recordings, as `voxpath measure` reports them."""

import math
import os
from collections.abc import Iterable, Sequence
from typing import Any

from voxpath import __version__
from voxpath.audio.find import find_recordings
from voxpath.audio.read import Source
from voxpath.errors import AudioError, ConfigError
from voxpath.features.cepstrum import CPPS_SETTINGS
from voxpath.features.clinical import Clinical
from voxpath.features.measures import MEASURES, why_missing
from voxpath.features.voice import RATE, Analysis
from voxpath.hearing.take import hear
from voxpath.parallel import map_files
from voxpath.settings import parse


def measure(
    source: Source,
    *,
    rate: float | None = None,
    measures: Sequence[str] | None = None,
    f0_floor_hz: float = 75,
    f0_ceiling_hz: float = 600,
) -> dict[str, Any]:
    """Measure one recording: a path, a file's bytes, or an array sampled at `rate` Hz.

    The result has each of `measures` (by default all), which is None where undefined; `reason`,
    which explains any that are; `flags`; and the `settings` used. A recording that cannot be read
    or is silent raises `AudioError`. One that no model would judge is measured, and flagged.
    """
    names, analysis = _options(measures, f0_floor_hz, f0_ceiling_hz)
    result, error = _measure(source, rate, names, analysis)
    if error:
        raise AudioError(f"{result['file'] or 'recording'}: {error}")
    return result


def measure_many(
    paths: Iterable[str | os.PathLike[str]],
    *,
    measures: Sequence[str] | None = None,
    f0_floor_hz: float = 75,
    f0_ceiling_hz: float = 600,
    jobs: int = -1,
) -> list[dict[str, Any]]:
    """`measure` files and folders in parallel. A bad file gets a `reason` and raises nothing."""
    names, analysis = _options(measures, f0_floor_hz, f0_ceiling_hz)
    return map_files(lambda p: _measure(p, None, names, analysis)[0], find_recordings(paths), jobs)


def _options(
    measures: Sequence[str] | None, floor: float, ceiling: float
) -> tuple[list[str], Analysis]:
    names = list(measures or MEASURES)
    if unknown := [name for name in names if name not in MEASURES]:
        raise ConfigError(f"unknown measure {unknown[0]!r}; choose from {', '.join(MEASURES)}")
    return names, parse(
        {"f0_floor_hz": float(floor), "f0_ceiling_hz": float(ceiling)}, Analysis, "pitch range"
    )


def _measure(
    source: Source, rate: float | None, names: list[str], analysis: Analysis
) -> tuple[dict[str, Any], str | None]:
    settings = {
        "voxpath": __version__,
        "analysis_rate_hz": RATE,
        "f0_floor_hz": analysis.f0_floor_hz,
        "f0_ceiling_hz": analysis.f0_ceiling_hz,
    } | {f"cpps_{key}": value for key, value in CPPS_SETTINGS.items()}
    clinical = Clinical(tuple(names))
    take = hear(source, [clinical], analysis, rate=rate)
    result: dict[str, Any] = {"file": take.file, "duration_s": take.seconds, **dict.fromkeys(names)}
    result |= {"reason": take.error, "flags": list(take.flags), "settings": settings}
    if take.error:
        return result, take.error
    if fault := take.refusal():
        result["flags"].append(f"no model would judge it: {fault}")
    values = dict(zip(names, take.features[clinical]["values"].tolist(), strict=True))
    defined = {name: value for name, value in values.items() if not math.isnan(value)}
    return result | defined | {"reason": why_missing(values)}, None
