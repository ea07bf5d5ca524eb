"""One table, shown as text, HTML or LaTeX."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from voxpath.metrics import scales_in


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


def with_interval(metrics: Mapping[str, float], name: str, digits: int = 3) -> str:
    ends = (f"{name}_low", f"{name}_high")
    bounds = [
        cell(metrics[key], digits) for key in ends if math.isfinite(metrics.get(key, math.nan))
    ]
    return cell(metrics.get(name), digits) + (f" [{', '.join(bounds)}]" if bounds else "")


def rating(given: Mapping[str, Any], digits: int) -> str:
    """A value with its interval."""
    value, low, high = (cell(float(given[key]), digits) for key in ("value", "low", "high"))
    return f"{value} ({low} to {high})"


def rankings(metrics: Mapping[str, Mapping[str, float]]) -> list[Table]:
    """One for ratings and one for classes, as far as the run has them."""
    first, found = next(iter(metrics.values())), []
    if scales := scales_in(first):
        found.append(_rating_ranking(metrics, scales))
    if "uar" in first:
        found.append(_class_ranking(metrics))
    return found


def _rating_ranking(metrics: Mapping[str, Mapping[str, float]], scales: list[str]) -> Table:
    main, *others = scales
    pairs = {scale: scale for scale in others} | {f"site_out_{main}": f"{main}, site left out"}
    pairs = {
        key: title for key, title in pairs.items() if f"{key}_rmse" in next(iter(metrics.values()))
    }
    header = ["method", f"{main} r [95%]", "RMSE [95%]", "90% intervals cover"]
    rows = [
        [
            caption(name),
            with_interval(own, f"{main}_r"),
            with_interval(own, f"{main}_rmse", 1),
            cell(own[f"{main}_coverage"], 2),
            *(r_and_rmse(own, key) for key in pairs),
        ]
        for name, own in sorted(metrics.items(), key=lambda item: item[1][f"{main}_rmse"])
    ]
    return Table(header + [f"{title}: r / RMSE" for title in pairs.values()], rows)


def r_and_rmse(metrics: Mapping[str, float], scale: str) -> str:
    return f"{cell(metrics.get(f'{scale}_r'), 2)} / {cell(metrics.get(f'{scale}_rmse'), 1)}"


def head_records(
    validated: Mapping[str, Mapping[str, Mapping[str, float]]],
) -> list[dict[str, Any]]:
    """One for each head and test."""
    return [
        {"head": head, "test": test, **values}
        for head, tests in validated.items()
        for test, values in tests.items()
    ]


def heads(
    validated: Mapping[str, Mapping[str, Mapping[str, float]]], scales: Sequence[str]
) -> Table:
    records = head_records(validated)
    titles = {"head": "head", "test": "test", "n_speakers": "speakers"}
    figures = {
        "uar": "UAR",
        "tnr": "TNR",
        "tpr": "TPR",
        "reject_rate": "referred",
        "accepted_uar": "accepted UAR",
        "miss_rate": "missed",
        "false_alarm_rate": "false alarms",
    }
    for scale in scales[:1]:
        figures |= {
            f"{scale}_r": f"{scale} r",
            f"{scale}_rmse": "RMSE",
            f"{scale}_coverage": "cover",
        }
    titles |= {key: title for key, title in figures.items() if any(key in r for r in records)}
    shown = (
        r | {"test": r["test"].replace("_", " "), "n_speakers": int(r["n_speakers"])}
        for r in records
    )
    return Table.of(shown, titles, 2)


def _class_ranking(metrics: Mapping[str, Mapping[str, float]]) -> Table:
    """Honest methods by UAR, then any leaky figures."""
    titles = {"name": "method", "uar": "UAR [95%]", "auc": "AUC", "matched_auc": "matched AUC"}
    titles |= {
        "tnr": "TNR",
        "tpr": "TPR",
        "reject_rate": "referred",
        "accepted_uar": "accepted UAR",
        "cost": "cost",
    }
    if any("any_disorder_auc" in own for own in metrics.values()):
        titles |= {key: f"mean {titles[key]} of classes" for key in ("auc", "tnr", "tpr")}
        titles["any_disorder_auc"] = "any-disorder AUC"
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
    if name.endswith("demographics"):
        return f"{name} (age and sex only)"
    return name.replace("_leaky", " (LEAKY)")


def pairs(comparison: Iterable[Mapping[str, Any]]) -> Table:
    comparison = list(comparison)
    measure = comparison[0]["measure"] if comparison else "UAR"
    titles = {
        "method": "method",
        "rival": "rival",
        "difference": "UAR difference" if measure == "UAR" else f"fall in {measure}",
        "low": "low",
        "high": "high",
    }
    tests = {"corrected_p": "corrected p", "wilcoxon_p": "Wilcoxon p", "holm_p": "Holm p"}
    tests["one_sided_p"] = "one-sided Wilcoxon p"
    return Table.of(comparison, titles | tests)


def subgroups(groups: Sequence[Mapping[str, Any]]) -> Table:
    titles = {key: key for key in ("by", "group", "healthy", "disordered")}
    rates = {"specificity": "specificity [95%]", "sensitivity": "sensitivity [95%]"}
    rates["auc"] = "any-disorder AUC [95%]"
    records = ({**row, **{key: with_interval(row, key, 2) for key in rates}} for row in groups)
    return Table.of(records, titles | rates | {"referred": "referred"}, 2)


def latex(captioned: Mapping[str, Table]) -> str:
    """Floats for the booktabs package. Captions are escaped like cells."""
    floats = []
    for title, table in captioned.items():
        escaped = Table([], [[title]]).text("latex").splitlines()[2].removesuffix("\\\\").strip()
        body = table.text("latex_booktabs")
        floats.append(f"\\begin{{table}}\n\\caption{{{escaped}}}\n{body}\n\\end{{table}}\n")
    return "\n".join(floats)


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
