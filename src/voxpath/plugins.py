"""Methods and corpora that other packages register by entry point."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

METHODS, CORPORA = "voxpath.methods", "voxpath.corpora"


@cache
def entry_points(group: str) -> list["EntryPoint"]:
    """Each is named as the `kind` that it defines."""
    from importlib import metadata

    return sorted(metadata.entry_points(group=group), key=lambda point: point.name)
