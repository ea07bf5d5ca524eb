"""The results page: the three papers' tables and figures from our runs, then every ranking."""

import csv
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from voxpath.evaluation.results import Results
from voxpath.reports import tables
from voxpath.reports.pages import Part, page
from voxpath.reports.published import ARIAS, CHUI, KOTROPOULOS, beside_published, by_experiment
from voxpath.reports.tables import Table

_LEAKY = (
    "Whatever is marked LEAKY follows a paper's own protocol, in which test data shapes the model."
)
_INTRODUCTIONS = {
    CHUI: (
        "Departures: shimmer comes from the RMS around each pulse and not from its peak; "
        "svd_multiclass measures a sentence and not a sustained vowel; and our main Wilcoxon test "
        "is two-sided, where the paper's is one-sided."
    ),
    KOTROPOULOS: (
        "The paper and its protocol score single frames, and we score visits. Rates with rejection "
        "are among the accepted, so read them beside the share rejected."
    ),
    ARIAS: "The paper reports the best of its settings, and so does its protocol here.",
}


def results_files(runs: Sequence[Results], private: Collection[str] = ()) -> dict[str, bytes]:
    """`results.html`, with the same tables as `results.md` and `results.tex`.

    Figures that show single people are left out for the experiments named in `private`.
    """
    honest = list(by_experiment(runs).values())
    details = {
        CHUI: _one_sided_tests(honest),
        KOTROPOULOS: _reject_figures(honest),
        ARIAS: chain(_leaky_grids(runs), _attractors(honest, private)),
    }
    parts = []
    for paper, table in beside_published(runs, unrun=True).items():
        text = f"Published figures are on the corpus in brackets. {_INTRODUCTIONS[paper]}"
        parts += [Part(paper, text, table), *details[paper]]
    for run in honest:
        text = " ".join([run.info.data, *run.info.notes])
        parts += [Part(run.info.experiment, text, each) for each in tables.rankings(run.metrics)]
    tabled = [(part, part.table) for part in parts if part.table]
    markdown = (f"## {part.title}\n\n{part.text}\n\n{t.text('github')}\n\n" for part, t in tabled)
    latex = (f"% {part.title}\n{t.text('latex_booktabs')}\n\n" for part, t in tabled)
    return {
        "results.html": page("tables.html", title="Results", notes=[_LEAKY], parts=parts),
        "results.md": "".join(markdown).encode(),
        "results.tex": "".join(latex).encode(),
    }


def _one_sided_tests(runs: Sequence[Results]) -> Iterator[Part]:
    rows = [
        {"experiment": run.info.experiment, **row}
        for run in runs
        if "cgan_ifcm" in run.metrics
        for row in run.comparison
        if row["method"] == "cgan_ifcm"
    ]
    titles = {"experiment": "experiment", "rival": "rival", "difference": "UAR difference"}
    titles |= {"one_sided_p": "one-sided p", "wilcoxon_p": "two-sided p", "holm_p": "Holm p"}
    if rows:
        text = "Wilcoxon tests on per-fold EQA. The paper finds a one-sided p under 0.05 for every rival."
        yield Part("Does cgan_ifcm beat its rivals? (Table 11)", text, Table.of(rows, titles))


def _reject_figures(runs: Sequence[Results]) -> Iterator[Part]:
    for run in runs:
        names = ("reject_probability", "reject_region", "roc_with_rejection")
        if figures := _figures(run, "lpc_linear", names):
            title = f"{run.info.experiment}: Fig. 3(a), Fig. 3(b) and the ROC with rejection"
            yield Part(title, "From lpc_linear's scores on unseen speakers.", None, figures)


def _leaky_grids(runs: Sequence[Results]) -> Iterator[Part]:
    for run in runs:
        if cells := _csv(run, "hmm_dissimilarity_leaky/leaky_grid.csv"):
            text = "Leave-one-out over recordings, with all else chosen on the same recordings."
            yield Part(f"{run.info.experiment}: Tables 1 to 3 (LEAKY)", text, tables.grid(cells))


def _attractors(runs: Sequence[Results], private: Collection[str]) -> Iterator[Part]:
    for run in runs:
        name = run.info.experiment
        if by_dimension := _by_dimension(run):
            yield Part(f"{name}: Tables 1 to 3", "On unseen speakers.", by_dimension)
        shown = name not in private
        if shown and (portraits := _figures(run, "hmm_dissimilarity", ["phase_portraits"])):
            yield Part(f"{name}: Figs. 2 and 3", "The first visits of each class.", None, portraits)
        if rows := _csv(run, "chaos_knn/moments.csv"):
            table = Table(list(rows[0]), [list(map(_rounded, row.values())) for row in rows])
            scatter = _figures(run, "chaos_knn", ["feature_space"]) if shown else {}
            yield Part(f"{name}: Table 5 and Fig. 4", "Over all visits.", table, scatter)


def _by_dimension(run: Results) -> Table | None:
    rows = [
        {**settings, **run.metrics[name], "uar": tables.with_interval(run.metrics[name], "uar")}
        for name, settings in run.info.config["methods"].items()
        if settings["kind"] == "hmm" and settings["dimension"]
    ]
    titles = {"dimension": "dimension", "states": "states", "words": "words", "uar": "UAR [95%]"}
    titles |= {"tnr": "TNR", "tpr": "TPR", "auc": "AUC"}
    return Table.of(sorted(rows, key=lambda row: row["dimension"]), titles) if rows else None


def _figures(run: Results, method: str, names: Sequence[str]) -> dict[str, bytes]:
    files = {name: f"{method}/{name}.svg" for name in names}
    return {n: (run.folder / f).read_bytes() for n, f in files.items() if f in run.info.files}


def _csv(run: Results, name: str) -> list[dict[str, str]]:
    if name not in run.info.files:
        return []
    return list(csv.DictReader((run.folder / name).read_text("utf-8").splitlines()))


def _rounded(text: str) -> str:
    return tables.cell(float(text)) if "." in text else text
