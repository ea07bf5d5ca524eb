"""Each paper's published figures, beside ours."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.results import Results
from voxpath.reports.tables import Table, cell

CHUI = "Chui et al. 2020"
KOTROPOULOS = "Kotropoulos and Arce 2009"
ARIAS = "Arias-Londoño et al. 2009"

_RATES = ("tnr", "tpr")
_LEAST_COST = ("tnr_without_reject", "tpr_without_reject")
_ACCEPTED = ("accepted_tnr", "accepted_tpr")
_TITLES = {
    _RATES: "TNR / TPR",
    _LEAST_COST: "TNR / TPR without rejection",
    _ACCEPTED: "TNR / TPR with rejection",
    ("accepted_accuracy",): "accuracy with rejection",
    ("reject_rate",): "share rejected",
    ("auc",): "AUC",
    ("auc_without_reject",): "AUC without rejection",
    ("auc_with_reject",): "AUC with rejection",
}


class _Published(NamedTuple):
    experiment: str
    """An experiment on MEEI also has a twin on SVD."""
    method: str
    figures: dict[tuple[str, ...], tuple[float, ...]]
    """By the names of our metrics; empty where the paper gives none."""

    @property
    def corpus(self) -> str:
        return self.experiment.partition("_")[0].upper()


def _reject_option(
    experiment: str,
    without: tuple[float, float],
    with_rejection: tuple[float, float],
    accuracy: tuple[float, ...],
    areas: tuple[float, ...] = (),
) -> _Published:
    """The operating points are (P_FA, P_D), as the paper prints them."""
    figures: dict[tuple[str, ...], tuple[float, ...]] = {
        _LEAST_COST: (1 - without[0], without[1]),
        _ACCEPTED: (1 - with_rejection[0], with_rejection[1]),
        ("accepted_accuracy",): accuracy,
        ("reject_rate",): (),
        ("auc_without_reject",): areas[:1],
        ("auc_with_reject",): areas[1:],
    }
    return _Published(experiment, "lpc_linear", figures)


_PAPERS = {
    CHUI: [
        _Published("svd_multiclass", "cgan_ifcm", {_RATES: (0.922, 0.889)}),
        _Published("svd_binary", "cgan_ifcm", {_RATES: (0.947, 0.956)}),
        _Published("voiced_multiclass", "cgan_ifcm", {_RATES: (0.894, 0.901)}),
        _Published("voiced_binary", "cgan_ifcm", {_RATES: (0.916, 0.944)}),
    ],
    KOTROPOULOS: [
        _reject_option(
            "meei_paralysis_male", (0.0252, 0.9296), (0.01904, 0.99484), (0.9847,), (0.9868, 0.9951)
        ),
        _reject_option(
            "meei_edema_female", (0.0629, 0.7955), (0.02003, 0.836842), (0.94316,), (0.9458, 0.96)
        ),
        _reject_option("meei_paralysis_speech", (0.477227, 0.9358), (0.0686, 0.91875), (0.9245,)),
        _reject_option("meei_edema_speech", (0.5965, 0.8959), (0.5228, 0.8853), ()),
    ],
    ARIAS: [
        _Published("meei_attractor", "hmm_dissimilarity", {("auc",): (0.9845,)}),
        _Published("meei_attractor", "chaos_knn", {("auc",): (0.7150,)}),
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


def by_experiment(runs: Sequence[Results]) -> dict[str, Results]:
    """A leaky run holds figures on unseen speakers too, which serve where it stands alone."""
    chosen: dict[str, Results] = {}
    for run in sorted(runs, key=lambda run: run.info.leaky):
        chosen.setdefault(run.info.experiment, run)
    return chosen


def beside_published(runs: Sequence[Results], *, unrun: bool) -> dict[str, Table]:
    """A table for each paper. With `unrun` it also lists the experiments that `runs` lack."""
    honest = by_experiment(runs)
    leaky = {run.info.experiment: run.metrics for run in runs if run.info.leaky}
    tables = {}
    for paper, entries in _PAPERS.items():
        rows = []
        for entry in entries:
            twins = dict.fromkeys([entry.experiment.replace("meei", "svd"), entry.experiment])
            done = [n for n in twins if n in honest and entry.method in honest[n].metrics]
            for name in done or (list(twins)[:1] if unrun else []):
                rows += _rows(entry, name, honest[name] if done else None, leaky.get(name, {}))
        if rows:
            tables[paper] = Table(_HEADER, rows)
    return tables


def _rows(
    entry: _Published, name: str, run: Results | None, leaky: Mapping[str, Mapping[str, float]]
) -> list[list[str]]:
    ours = run.metrics if run else {}
    columns = [leaky.get(f"{entry.method}_leaky"), ours.get(entry.method), ours.get(BASELINE)]
    return [
        [
            name,
            entry.method,
            _TITLES[keys],
            f"{' / '.join(map(cell, values))} ({entry.corpus})" if values else "-",
            *(" / ".join(cell(m.get(key)) for key in keys) if m else "-" for m in columns),
            _data(run) if run else "not run",
        ]
        for keys, values in entry.figures.items()
    ]


def _data(run: Results) -> str:
    info = run.info
    corpus = info.config["corpus"]["kind"].upper()
    if any(note.startswith("A subset") for note in info.notes):
        corpus += " subset"
    if info.config["cv"]["shuffle_labels"]:
        corpus += " with shuffled labels"
    return f"{corpus}, {' + '.join(info.utterances)}, {sum(info.visits.values())} visits"
