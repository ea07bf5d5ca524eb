"""Typed, immutable settings that travel as plain YAML or JSON."""

import functools
import importlib
import operator
import pkgutil
from typing import Annotated, Any, TypeVar

import msgspec

from voxpath.errors import ConfigError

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

    Only classes in the package that defines `base` qualify, so a file cannot name code to run.
    """
    family: type = base
    union: type[T] = _subclasses(family)
    return parse(data, union, where)


@functools.cache
def _subclasses(base: type) -> Any:
    package = importlib.import_module(base.__module__.rpartition(".")[0])
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
    found: list[type] = base.__subclasses__()
    for kind in found:
        found += kind.__subclasses__()
    return functools.reduce(operator.or_, found)
