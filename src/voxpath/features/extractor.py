"""The interface of a feature extractor, and the register of its kinds and versions."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

import numpy as np
from msgspec.structs import asdict

from voxpath.arrays import Array, Arrays
from voxpath.errors import ModelError
from voxpath.features.voice import MAX_RATE, Voice
from voxpath.settings import Settings


class Extractor(Settings, frozen=True, tag=True):
    """A pure function of a recording. Its output is cached by content, settings and code.

    A saved model names the kind and version of each extractor that it needs, so a released
    version's output never changes. To change one, keep its class under another name, and
    `register` the new class with the next `version`.
    """

    kind: ClassVar[str]
    version: ClassVar[int]
    top_hz: ClassVar[float] = MAX_RATE / 2
    """The highest frequency that affects the output."""
    needs_voice: ClassVar[bool] = True
    """Whether it is skipped for a recording that no model would judge."""

    def __call__(self, voice: Voice) -> Arrays:
        raise NotImplementedError

    def merge(self, outputs: Sequence[Arrays], weights: Array) -> Arrays:
        """One output for several repetitions of a task, of which the longest comes first.

        `values` are averaged where they are defined, `frames` are joined, and the rest is the first's.
        """
        merged = dict(outputs[0])
        if "values" in merged and len(outputs) > 1:
            values = np.array([output["values"] for output in outputs])
            with np.errstate(invalid="ignore"):
                mean = weights @ np.nan_to_num(values) / (weights @ ~np.isnan(values))
            merged["values"] = mean.astype(values.dtype)
        if "frames" in merged:
            merged["frames"] = np.concatenate([output["frames"] for output in outputs])
        return merged

    def at_version(self, version: int) -> "Extractor":
        """That version of the same kind, with those of the settings that it has."""
        if (self.kind, version) not in REGISTERED:
            raise ModelError(f"version {version} of the {self.kind} features needs a newer voxpath")
        other = REGISTERED[self.kind, version]
        return other(**{k: v for k, v in asdict(self).items() if k in other.__struct_fields__})


REGISTERED: dict[tuple[str, int], type[Extractor]] = {}
Registered = TypeVar("Registered", bound=type[Extractor])


def register(extractor: Registered) -> Registered:
    """Make an extractor available to saved models."""
    if REGISTERED.setdefault((extractor.kind, extractor.version), extractor) is not extractor:
        raise TypeError(f"{extractor.kind} already has a version {extractor.version}")
    return extractor
