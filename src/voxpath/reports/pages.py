"""Fill a template. Every value is escaped, and pages may load nothing and run nothing."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from voxpath import __version__
from voxpath.detector.card import NOT_A_DEVICE
from voxpath.errors import ConfigError
from voxpath.reports.tables import Table, caption, cell, rating, with_interval

_KINDS = {"a": "/a/", "vowel": "other vowel", "speech": "speech", "other": "not used"}
"""Of segments, for readers."""


@dataclass(frozen=True)
class Part:
    """One heading of `tables.html`. `figures` are SVGs by name."""

    title: str
    text: str
    table: Table | None
    figures: Mapping[str, bytes] = field(default_factory=dict)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("voxpath.reports"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "svg": lambda data: f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}",
        "png": lambda data: f"data:image/png;base64,{base64.b64encode(data).decode()}",
        "day": lambda date: f"{date.day} {date:%B %Y}",
        "percent": lambda share: f"{share:.0%}",
        "cell": cell,
        "decisions": _decisions,
        "rating": rating,
        "caption": caption,
        "with_interval": with_interval,
    }
    environment.globals |= {"version": __version__, "not_a_device": NOT_A_DEVICE, "kinds": _KINDS}
    return environment


def _decisions(rates: Mapping[str, float]) -> str:
    """A miss rate alone would flatter a model that refers everyone, or never says healthy."""
    missed, alarms = rates["miss_rate"], rates["false_alarm_rate"]
    found, cleared = rates["detection_rate"], rates["clearance_rate"]
    return (
        f"Of disordered voices it named a disorder for {found:.0%}, referred "
        f"{abs(1 - found - missed):.0%} and called {missed:.0%} healthy. Of healthy voices it called "
        f"{cleared:.0%} healthy, referred {abs(1 - cleared - alarms):.0%} and named a disorder for "
        f"{alarms:.0%}."
    )


def page(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


def check_page_path(path: Path) -> None:
    """Refuse to write a page over a recording, a sheet or a part of a run."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"{path}: the page's name must end in .html")
    if not path.exists():
        return
    from voxpath.evaluation.results import files_of_run

    folder = path.resolve().parent
    owned = (folder / name for name in files_of_run(folder))
    if any(file.exists() and file.samefile(path) for file in owned):
        raise ConfigError(f"{path} belongs to a training run; choose another name for the page")
