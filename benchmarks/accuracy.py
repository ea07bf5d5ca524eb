"""voxpath, openSMILE eGeMAPS + SVM and the age and sex baseline on the same folds; mean of three seeds."""

from collections import defaultdict
from functools import cache

import numpy as np

import voxpath
from benchmarks import peers
from voxpath import metrics
from voxpath.cli.config import compose
from voxpath.experiment.setup import set_up

HEADER = (
    "Task",
    "Method",
    "UAR",
    "AUC",
    "Matched AUC",
    "UAR, surest 70%",
    "UAR, office",
    "UAR, home",
)
KEYS = ("uar", "auc", "matched_auc", "uar_at_70", "office_uar", "home_uar")
HEADED = ("acoustic", "embedding")
TASKS = {
    "`svd_binary`, `a_n`": ("+experiment=svd_binary", "method=[acoustic,embedding,cgan_ifcm]"),
    "`svd_binary`, `phrase`": (
        "+experiment=svd_binary",
        "utterances=[phrase]",
        "method=[acoustic,embedding]",
    ),
    "`svd_multiclass`": ("+experiment=svd_multiclass", "method=[acoustic,embedding,cgan_ifcm]"),
    "`voiced_binary`": ("+experiment=voiced_binary", "method=[acoustic,svm,cgan_ifcm]"),
    "`voiced_multiclass`": ("+experiment=voiced_multiclass", "method=[acoustic,cgan_ifcm]"),
}


def rows():
    egemaps = cache(peers.egemaps)
    for task, overrides in TASKS.items():
        dataset, figures = set_up(compose(overrides)).dataset, defaultdict(list)
        files = {visit.id: visit.recordings[dataset.utterances[0]] for visit in dataset.visits}
        # The other heads change none of these figures.
        one_head = [f"methods.{name}.heads=false" for name in HEADED if name in overrides[-1]]
        for seed in range(3):
            results = voxpath.train(*overrides, *one_head, f"seed={seed}")
            for name, values in results.metrics.items():
                figures[f"`{name}`"].append([values[key] for key in KEYS if key in values])
            table = results.predictions["demographics"]
            x = np.array([egemaps(files[visit]) for visit in table["visit"]])
            figures["eGeMAPS + SVM"].append(_peer(x, table))
        for name, values in sorted(figures.items(), key=lambda item: -np.mean(item[1], axis=0)[0]):
            cells = [f"{value:.3f}" for value in np.mean(values, axis=0)]
            yield task, name, *cells, *[""] * (len(KEYS) - len(cells))


def _peer(x, table):
    y = table.y
    predicted, scores = peers.svm_out_of_fold(x, y, table["fold"])
    top = np.sort(scores, axis=1)
    surest = np.argsort(top[:, -2] - top[:, -1])[: int(np.ceil(0.7 * len(y)))]
    matched, _ = metrics.matched_auc(y > 0, -scores[:, 0], table["age"], table.sex_codes)
    return (
        metrics.uar(y, predicted),
        metrics.macro_auc(y, scores),
        matched,
        metrics.uar(y[surest], predicted[surest]),
    )
