"""One table, shown as text, HTML or LaTeX."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate


@dataclass(frozen=True)
class Table:
    """Cells are finished text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @classmethod
    def of(
        cls, records: Iterable[Mapping[str, Any]], titles: Mapping[str, str], digits: int = 3
    ) -> "Table":
        """The columns of `records` that have a title."""
        return cls(
            list(titles.values()), [[cell(r.get(key), digits) for key in titles] for r in records]
        )

    def text(self, style: str = "simple") -> str:
        """`style` is a format of tabulate: `simple`, `github` or `latex_booktabs`."""
        return tabulate(self.rows, self.header, style, disable_numparse=True)


def cell(value: Any, digits: int = 3) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    text = f"{value:.{digits}f}" if isinstance(value, float) else str(value)
    return "".join(character if character.isprintable() else " " for character in text)


def with_interval(metrics: Mapping[str, float], name: str) -> str:
    bounds = [cell(metrics[key]) for key in (f"{name}_low", f"{name}_high") if key in metrics]
    return cell(metrics.get(name)) + (f" [{', '.join(bounds)}]" if bounds else "")


def ranking(metrics: Mapping[str, Mapping[str, float]]) -> Table:
    """Honest methods by UAR, then any leaky figures."""
    titles = {"name": "method", "uar": "UAR [95%]", "auc": "AUC", "matched_auc": "matched AUC"}
    titles |= {
        "tnr": "TNR",
        "tpr": "TPR",
        "reject_rate": "referred",
        "accepted_uar": "accepted UAR",
        "cost": "cost",
    }
    if any(m.get("uar_with_refused", 1) < m["uar"] - 1e-9 for m in metrics.values()):
        titles["uar_with_refused"] = "UAR, refused as wrong"
    order = sorted(metrics, key=lambda name: (metrics[name].get("leaky", 0), -metrics[name]["uar"]))
    return Table.of(
        (
            {**metrics[name], "name": caption(name), "uar": with_interval(metrics[name], "uar")}
            for name in order
        ),
        titles,
    )


def caption(name: str) -> str:
    """A method's name for readers."""
    return name.replace("_leaky", " (LEAKY)") + " (age and sex only)" * name.endswith(
        "demographics"
    )


def pairs(comparison: Iterable[Mapping[str, Any]]) -> Table:
    titles = {
        "method": "method",
        "rival": "rival",
        "difference": "UAR difference",
        "low": "low",
        "high": "high",
    }
    tests = {"wilcoxon_p": "Wilcoxon p", "holm_p": "Holm p", "one_sided_p": "one-sided p"}
    return Table.of(comparison, titles | tests)


def grid(cells: Sequence[Mapping[str, Any]]) -> Table:
    """The cells of a `leaky_grid.csv`, laid out as in their paper."""
    rows: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    hmm = "words" in cells[0]
    for c in cells:
        if hmm:
            title, text = f"accuracy, {c['words']} words", cell(float(c["accuracy"]))
            rows[str(c["dimension"]), str(c["states"])][title] = text
        else:
            title, text = f"Nc = {c['clusters']}", f"{float(c['tnr']):.2f} / {float(c['tpr']):.2f}"
            rows[str(c["omega_n"]), str(c["omega_0"])][title] = text
    keys = ("dimension", "states") if hmm else ("TNR / TPR at ωn", "ω0")
    header = [*keys, *next(iter(rows.values()))]
    return Table(header, [[*key, *row.values()] for key, row in rows.items()])
