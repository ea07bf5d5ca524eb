"""The results page: each paper's published figures beside ours."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.results import Results
from voxpath.reports.pages import page
from voxpath.reports.tables import Table, cell, ranking


class _Published(NamedTuple):
    experiment: str
    method: str
    corpus: str
    figures: dict[str, float]


_PAPERS = {
    "Chui et al. 2020": [
        _Published("svd_multiclass", "cgan_ifcm", "SVD", {"tnr": 0.922, "tpr": 0.889}),
        _Published("svd_binary", "cgan_ifcm", "SVD", {"tnr": 0.947, "tpr": 0.956}),
        _Published("voiced_multiclass", "cgan_ifcm", "VOICED", {"tnr": 0.894, "tpr": 0.901}),
        _Published("voiced_binary", "cgan_ifcm", "VOICED", {"tnr": 0.916, "tpr": 0.944}),
    ],
    "Kotropoulos and Arce 2009": [
        _Published("svd_paralysis_male", "lpc_linear", "MEEI", {"tnr": 1 - 0.0252, "tpr": 0.9296}),
        _Published("svd_edema_female", "lpc_linear", "MEEI", {"tnr": 1 - 0.0629, "tpr": 0.7955}),
    ],
    "Arias-Londoño et al. 2009": [
        _Published("svd_attractor", "hmm_dissimilarity", "MEEI", {"auc": 0.9845}),
        _Published("svd_attractor", "chaos_knn", "MEEI", {"auc": 0.7150}),
    ],
}
_HEADER = (
    "experiment",
    "method",
    "metric",
    "published",
    "paper's protocol (LEAKY)",
    "unseen speakers",
    "age and sex",
    "our data",
)


def results_files(runs: Sequence[Results]) -> dict[str, bytes]:
    """`results.html`, with the same tables as `results.md` and `results.tex`."""
    honest = {run.info.experiment: run for run in runs if not run.info.leaky}
    leaky = {run.info.experiment: run.metrics for run in runs if run.info.leaky}
    sections = {}
    for paper, entries in _PAPERS.items():
        rows = [
            _row(e, honest[e.experiment], leaky.get(e.experiment, {}))
            for e in entries
            if e.experiment in honest
        ]
        if rows:
            sections[paper] = (
                "Published figures are on the corpus in brackets.",
                Table(_HEADER, rows),
            )
    for name, run in honest.items():
        sections[name] = (" ".join([run.info.data, *run.info.notes]), ranking(run.metrics))
    markdown = "".join(
        f"## {title}\n\n{text}\n\n{table.text('github')}\n\n"
        for title, (text, table) in sections.items()
    )
    latex = "".join(
        f"% {title}\n{table.text('latex_booktabs')}\n\n" for title, (_, table) in sections.items()
    )
    notes = [
        "Columns marked LEAKY follow a paper's own protocol, in which test data shapes the model."
    ]
    return {
        "results.html": page(
            "tables.html", title="Results", notes=notes, sections=sections, figure=None
        ),
        "results.md": markdown.encode(),
        "results.tex": latex.encode(),
    }


def _row(entry: _Published, run: Results, leaky: Mapping[str, Mapping[str, float]]) -> list[str]:
    def figures(metrics: Mapping[str, float] | None) -> str:
        return " / ".join(cell(metrics[name]) for name in entry.figures) if metrics else "-"

    info = run.info
    subset = " subset" * any(note.startswith("A subset") for note in info.notes)
    corpus = info.config["corpus"]["kind"].upper() + subset
    return [
        entry.experiment,
        entry.method,
        " / ".join(entry.figures).upper(),
        f"{figures(entry.figures)} ({entry.corpus})",
        figures(leaky.get(f"{entry.method}_leaky")),
        figures(run.metrics.get(entry.method)),
        figures(run.metrics.get(BASELINE)),
        f"{corpus}, {' + '.join(info.utterances)}, {sum(info.visits.values())} visits",
    ]
