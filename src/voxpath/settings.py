"""Typed, immutable settings that travel as plain YAML or JSON."""

import functools
import importlib
import pkgutil
from typing import Annotated, Any, TypeVar

import msgspec

from voxpath.errors import ConfigError
from voxpath.plugins import entry_points

Count = Annotated[int, msgspec.Meta(ge=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Fraction = Annotated[float, msgspec.Meta(gt=0, lt=1)]
T = TypeVar("T")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A record that refuses unknown keys and values of the wrong type."""


def parse(data: Any, kind: type[T], where: str) -> T:
    """Validate plain data as `kind`. `where` is its key in the configuration."""
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        raise ConfigError(f"{(where + place.rstrip('`')).lstrip('.')}: {problem}") from error


def parse_kind(data: Any, base: type[T], where: str) -> T:
    """Validate `data` as the subclass of `base` that its `kind` names.

    Only voxpath's classes and those of installed plug-ins qualify, so a file cannot name code to run.
    """
    package = base.__module__.rpartition(".")[0]
    kind = str(data.get("kind")) if isinstance(data, dict) else ""
    _import_all(package)
    if kind not in _kinds(base):
        offered = {point.name: point for point in entry_points(package)}
        if kind in offered:
            try:
                offered[kind].load()
            except (ImportError, AttributeError) as error:
                raise ConfigError(f"{where}: the plug-in {kind} fails to load: {error}") from error
        if kind not in _kinds(base):
            choices = ", ".join(sorted({*_kinds(base), *offered} - {kind}))
            raise ConfigError(f"{where}: there is no kind {kind!r}; choose from {choices}")
    return parse(data, _kinds(base)[kind], where)


@functools.cache
def _import_all(name: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(name).__path__, f"{name}."):
        importlib.import_module(module.name)


def _kinds(base: type[T]) -> dict[str, type[T]]:
    """The first class that took a tag keeps it."""
    found: list[Any] = base.__subclasses__()
    for kind in found:
        found += kind.__subclasses__()
    found.sort(key=lambda kind: not kind.__module__.startswith("voxpath."))
    return {kind.__struct_config__.tag: kind for kind in reversed(found)}
