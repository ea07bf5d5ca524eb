"""Paired statistics across finished runs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from voxpath.errors import ConfigError, VoxpathError
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.results import Results, read_results
from voxpath.evaluation.statistics import compare_methods, merit
from voxpath.files import write_atomically
from voxpath.reports import tables


@dataclass(frozen=True)
class Comparison:
    """Methods are named `<run>/<method>`."""

    metrics: dict[str, dict[str, float]]
    pairs: list[dict[str, Any]]
    """Rows as in `comparison.csv`, for methods of different runs, with the better one first."""
    notes: list[str]
    predictions: dict[str, Predictions] = field(repr=False)

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """A page with the tables and overlaid ROC curves."""
        from voxpath.reports.pages import Part, check_page_path, page
        from voxpath.reports.run import overview_figure

        check_page_path(Path(path))
        tests = (
            "95% paired bootstrap over speakers; two-sided Wilcoxon test on per-fold EQA or RMSE; "
            "Holm's correction over a method's rivals. The corrected p is a two-sided t-test over "
            "folds that allows for their shared training speakers."
        )
        text = "All on the same visits and folds."
        parts = [Part("Ranking", text, ranking) for ranking in tables.rankings(self.metrics)]
        if classified := {name: t.labelled() for name, t in self.predictions.items() if t.classes}:
            parts[-1] = replace(parts[-1], figures={"ROC curves": overview_figure(classified)})
        parts.append(Part("Paired tests", tests, tables.pairs(self.pairs)))
        content = page("tables.html", title="Comparison of runs", notes=self.notes, parts=parts)
        write_atomically(Path(path), content)


def compare(
    folders: Sequence[str | os.PathLike[str]], *, methods: Sequence[str] | None = None
) -> Comparison:
    """Compare the `methods` (by default all) of runs that tested the same visits in the same folds."""
    paths = list(dict.fromkeys(Path(folder).resolve() for folder in folders))
    if len(paths) < 2:
        raise ConfigError("compare needs at least two different results folders")
    runs, common = [read_results(path) for path in paths], Path(os.path.commonpath(paths))
    if unknown := set(methods or ()) - {name for run in runs for name in run.info.methods}:
        raise ConfigError(f"none of these runs has {', '.join(sorted(unknown))}")
    predictions: dict[str, Predictions] = {}
    metrics, notes = {}, []
    for run in runs:
        _check_paired(runs[0], run)
        label = run.folder.relative_to(common).as_posix()
        if run.info.leaky:
            label += " (LEAKY run)"
        notes += run.info.notes
        for name, table in run.predictions.items():
            repeat = name == BASELINE and any(
                key.endswith(BASELINE) and seen.to_csv() == table.to_csv()
                for key, seen in predictions.items()
            )
            if (name in methods) if methods else not repeat:
                metrics[f"{label}/{name}"], predictions[f"{label}/{name}"] = (
                    run.metrics[name],
                    table,
                )
    order = sorted(metrics, key=lambda name: -merit(metrics[name]))
    pairs = [
        row
        for row in compare_methods({name: predictions[name] for name in order}, runs[0].info.seed)
        if order.index(row["method"]) < order.index(row["rival"])
        and row["method"].rpartition("/")[0] != row["rival"].rpartition("/")[0]
    ]
    return Comparison(
        metrics, pairs, list(dict.fromkeys(notes)), {name: predictions[name] for name in order}
    )


def _check_paired(first: Results, other: Results) -> None:
    a, b = (next(iter(run.predictions.values())) for run in (first, other))
    same_folds = np.array_equal(a.splits, b.splits)
    a, b = a.once(), b.once()
    same_visits = (a.classes, a.scales) == (b.classes, b.scales) and all(
        np.array_equal(a[key], b[key], equal_nan=key in a.scales)
        for key in ("visit", "label", *a.scales)
        if key in a.columns
    )
    if first.info.data_hash != other.info.data_hash or not same_visits:
        raise VoxpathError(
            f"{first.folder} and {other.folder} used different data, so no paired test is valid"
        )
    if not same_folds:
        raise VoxpathError(
            f"{first.folder} and {other.folder} used different folds; "
            "run both with the same seed, cv.folds and cv.repeats"
        )
