"""Matplotlib figures as SVG, without pyplot's global state."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7A4FBF", "#8C6D31")
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "svg.fonttype": "none",
    "svg.hashsalt": "voxpath",
    "text.parse_math": False,
    "text.hinting": "none",
}


def render(
    draw: Callable[[Figure], object], size: tuple[float, float] = (4.2, 3.5), mark: str = ""
) -> bytes:
    """Draw on a new figure whose margins are fixed, which is several times faster than a fitted layout."""
    import matplotlib as mpl  # only the workers draw
    from matplotlib.figure import Figure

    width, height = size
    with mpl.rc_context(_STYLE):
        figure = Figure(size)
        figure.subplots_adjust(
            0.65 / width, 0.5 / height, 1 - 0.15 / width, 1 - 0.4 / height, 0.35, 0.55
        )
        draw(figure)
        if mark:
            figure.text(0.995, 0.995, mark, ha="right", va="top", color="#B00020", size=7)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def axes(figure: Figure, title: str, x: str = "", y: str = "", *, unit: bool = False) -> Axes:
    """The only axes of a figure; `unit` makes both run from 0 to 1."""
    ax = figure.add_subplot(title=title, xlabel=x, ylabel=y)
    if unit:
        ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        ax.plot((0, 1), (0, 1), ":", color="0.7")
    return ax
