"""What reviewers ask of a study's report (TRIPOD+AI): who took part, and how they were used."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voxpath import metrics
from voxpath.arrays import Array
from voxpath.evaluation.audit import BASELINE
from voxpath.evaluation.dataset import Dataset, commonest_reasons
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.results import Results
from voxpath.evaluation.usefulness import decisions_by_truth
from voxpath.reports.pages import page
from voxpath.reports.tables import Table, caption, with_interval
from voxpath.visits import REFER, REFUSED


@dataclass(frozen=True)
class Study:
    """`tables` are by caption."""

    tables: dict[str, Table]
    paragraph: str

    @classmethod
    def of(cls, results: Results, dataset: Dataset, plan: Plan) -> "Study":
        tables = {
            "Flow of visits": _flow(dataset),
            "Participants": _participants(dataset, results.info.labels),
            "Folds": _folds(dataset, plan),
        }
        text = page(
            "methods.txt",
            info=results.info,
            config=results.info.config,
            visits=len(dataset.visits),
            speakers=len(set(dataset.speakers)),
            left_out=len({each.visit for each in dataset.excluded}),
            scales=dataset.scales,
            rate_limit=dataset.analysis.rate_limit,
            folds=int(plan.fold.max()) + 1,
            baseline=BASELINE,
            draws=metrics.BOOTSTRAP_DRAWS,
        )
        return cls(tables, " ".join(text.decode().split()))


def _flow(dataset: Dataset) -> Table:
    first_reasons = list({each.visit: each for each in reversed(dataset.excluded)}.values())
    rows = [("Listed", len(dataset.visits) + len(first_reasons))]
    rows += [(f"Left out: {reason}", count) for reason, count in commonest_reasons(first_reasons)]
    rows.append(("Analysed", len(dataset.visits)))
    return Table(("step", "visits"), [(step, str(count)) for step, count in rows])


def _groups(dataset: Dataset) -> dict[str, Array]:
    groups = {name: dataset.y == k for k, name in enumerate(dataset.classes)}
    if dataset.classes and (dataset.y < 0).any():
        groups["only rated"] = dataset.y < 0
    return groups


def _participants(dataset: Dataset, labels: dict[str, dict[str, int]]) -> Table:
    records, speakers = [], dataset.speakers
    refused = dataset.refusals() | {"all": len(dataset.refused)}
    for name, members in (_groups(dataset) | {"all": np.ones(len(speakers), bool)}).items():
        age, sex = dataset.rows.age[members], dataset.rows.sex[members]
        record: dict[str, Any] = {
            "class": name,
            "visits": int(members.sum()),
            "speakers": len(set(speakers[members])),
            "refused": refused.get(name),
            "age: median [IQR]": _quartiles(age),
            "female / male": f"{np.sum(sex == 0)} / {np.sum(sex == 1)}",
            "age, sex unknown": f"{np.isnan(age).sum()}, {np.isnan(sex).sum()}",
        }
        if dataset.scales:
            record[dataset.scales[0]] = _quartiles(dataset.ratings[members, 0])
        if dataset.classes:
            own = labels.get(name, {}).items()
            record["labels"] = ", ".join(f"{label} ({count})" for label, count in own)
        records.append(record)
    return Table.of(records, {key: key for key in records[0]})


def _quartiles(values: Array) -> str:
    if np.isnan(values).all():
        return "-"
    low, median, high = np.nanpercentile(values, [25, 50, 75])
    return f"{median:.3g} [{low:.3g}, {high:.3g}]"


def _folds(dataset: Dataset, plan: Plan) -> Table:
    speakers, groups, rows = dataset.speakers, _groups(dataset), []
    for fold in range(plan.fold.max() + 1):
        tested = plan.fold == fold
        (train,) = (train for train, test in plan.splits if tested[test].any())
        counts = [len(set(speakers[rows])) for rows in (train, tested)]
        counts += [int(np.sum(tested & members)) for members in groups.values()]
        rows.append([str(each) for each in (fold, *counts)])
    header = ["fold", "speakers fitted to", "speakers tested", *(f"{n} visits" for n in groups)]
    return Table(header, rows)


def decision_table(results: Results, name: str) -> Table | None:
    """Every decision of a method by the truth, refusals included. None without classes."""
    if name not in results.classified:
        return None
    table, rows = results.classified[name], []
    for truth, decided in zip(table.classes, decisions_by_truth(table), strict=True):
        counts = np.append(decided, results.metrics[name][f"refused_{truth}"])
        cells = (f"{round(count, 1):g} ({count / counts.sum():.0%})" for count in counts)
        rows.append([truth, *cells])
    return Table(["truth", *(f"called {each}" for each in table.classes), REFER, REFUSED], rows)


def use_table(results: Results) -> Table:
    """Healthy against any disorder."""
    titles = {"name": "method", "prevalence": "at prevalence", "ppv": "PPV", "npv": "NPV"}
    titles |= {f"calibration_{each}": f"calibration {each}" for each in ("slope", "intercept")}
    titles["matched"] = "matched AUC [95%]"
    records = (
        {**own, "name": caption(name), "matched": with_interval(own, "matched_auc", 2)}
        for name, own in results.metrics.items()
        if name in results.classified
    )
    return Table.of(records, titles, 2)
