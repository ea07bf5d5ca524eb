"""The settings that all extractors share."""

from typing import Annotated

from msgspec import Meta

from voxpath.settings import Settings

MIN_RATE_LIMIT = 6000
"""Hz. A narrower band would lose the second formant."""
_MIN_PITCH_RANGE = 1.5
"""Ceiling over floor: a fifth. Even a held vowel can leave a narrower range."""


class Analysis(Settings, frozen=True):
    """How every extractor hears a recording."""

    f0_floor_hz: Annotated[float, Meta(ge=40, le=300)] = 75.0
    f0_ceiling_hz: Annotated[float, Meta(le=1200)] = 600.0
    rate_limit: Annotated[int, Meta(ge=MIN_RATE_LIMIT)] | None = None
    """Discard what a recording at this rate could not hold, so that all equipment sounds alike."""
    seconds: Annotated[float, Meta(ge=0.5)] | None = None
    """Keep only this much of the middle of the phonation."""

    def __post_init__(self) -> None:
        if self.f0_ceiling_hz < _MIN_PITCH_RANGE * self.f0_floor_hz:
            raise ValueError(f"f0_ceiling_hz must be at least {_MIN_PITCH_RANGE} times f0_floor_hz")
