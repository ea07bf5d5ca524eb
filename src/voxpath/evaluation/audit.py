"""Does a model hear the voice, and for whom does it work?"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from voxpath import metrics
from voxpath.arrays import Array, Arrays
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.statistics import beats
from voxpath.visits import AGE_BANDS

BASELINE = "demographics"
_MIN_GROUP = 5
"""Visits. A smaller group's rates are anecdotes, and could point to one person."""
_POOR_SPECIFICITY = 0.6
"""Hardly better than a coin, which the card must then say."""


def subgroups(table: Predictions, seed: int) -> list[dict[str, Any]]:
    """Healthy against any disorder, by sex, age band, corpus, site and diagnosis."""
    groups = {("sex", word): table["sex"] == word[0] for word in ("female", "male")}
    for band, (low, high) in AGE_BANDS.items():
        groups["age", band] = (table["age"] >= low) & (table["age"] < high)
    corpora = np.unique(table["corpus"]).tolist()
    groups |= {("corpus", name): table["corpus"] == name for name in corpora if len(corpora) > 1}
    sites = np.unique(table.columns.get("site", [])).tolist()
    groups |= {("site", name): table["site"] == name for name in sites if name}
    diagnosed: dict[str, Array] = defaultdict(lambda: np.zeros(len(table.y), bool))
    for row, names in enumerate(table["diagnosis"].tolist()):
        for name in filter(None, names.split("; ")):
            diagnosed[name][row] = True
    for name, members in sorted(diagnosed.items(), key=lambda item: -item[1].sum()):
        if members.sum() >= _MIN_GROUP:
            groups["diagnosis", name] = members
    weights = metrics.bootstrap_weights(table.speakers, seed)
    return [
        {"by": by, "group": group, **_group(table, members, weights, all_healthy=by == "diagnosis")}
        for (by, group), members in groups.items()
        if members.any()
    ]


def _group(
    table: Predictions, members: Array, weights: Array, *, all_healthy: bool
) -> dict[str, float]:
    """With `all_healthy`, the AUC sets the members against every healthy visit."""
    ill, speakers = table.y > 0, table.speakers
    right = (table["predicted"] > 0) == ill
    sides = {"specificity": members & ~ill, "sensitivity": members & ill}
    well, unwell = (int(side.sum()) // table.repeats for side in sides.values())
    row: dict[str, float] = {"healthy": well, "disordered": unwell}
    for name, side in sides.items():
        row[name] = _mean(right[side])
        ends = metrics.wilson_interval(row[name], len(set(speakers[side])))
        row[f"{name}_low"], row[f"{name}_high"] = ends
    pool = members | ~ill if all_healthy else members
    pair = (ill[pool], table.p_disorder[pool])
    row["auc"] = metrics.auc(*pair)
    row["auc_low"], row["auc_high"] = metrics.interval(metrics.aucs(*pair, weights[:, pool]))
    return row | {"referred": _mean(table["decision"][members] == len(table.classes))}


def age_caveat(groups: list[dict[str, Any]]) -> list[str]:
    """A warning for each age band in which healthy speakers are often taken for patients."""
    return [
        f"Forced to choose, it calls only {row['specificity']:.0%} of healthy speakers aged "
        f"{row['group']} healthy ({row['healthy']} visits)."
        for row in groups
        if row["by"] == "age"
        and row["healthy"] >= _MIN_GROUP
        and row["specificity"] < _POOR_SPECIFICITY
    ]


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else np.nan


def reliance(table: Predictions, shuffled: Arrays) -> dict[str, float]:
    """The AUC lost on unseen speakers when each input is shuffled among them."""
    intact = metrics.macro_auc(table.y, table.probabilities)
    return {
        name: intact
        - float(np.mean([metrics.macro_auc(table.y, p) for p in repeats.swapaxes(0, 1)]))
        for name, repeats in sorted(shuffled.items())
    }


def correlates(table: Predictions, traits: Mapping[str, Array]) -> dict[str, float]:
    """Rank correlation of P(disorder) with each trait, within the healthy and within the disordered."""
    correlations = {}
    for name, trait in traits.items():
        groups = [
            g
            for g in (np.isfinite(trait) & ((table.y > 0) == ill) for ill in (0, 1))
            if g.sum() > 2
        ]
        if groups:
            a, b = (
                np.concatenate([(metrics.ranks(values[g]) - 0.5) / g.sum() - 0.5 for g in groups])
                for values in (table.p_disorder, trait)
            )
            correlations[name] = float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-12))
    return correlations


def verdict(name: str, comparison: list[dict[str, Any]]) -> str:
    """In plain words, whether a method beats guessing from age and sex."""
    if name == BASELINE:
        return "The baseline: it knows age and sex, and never hears the voice."
    for row in comparison:
        if (row["method"], row["rival"]) == (name, BASELINE):
            measure, digits = "UAR", 3
            if row["measure"] != measure:
                measure, digits = f"fall in {row['measure']}", 1
            gain, low, high = (f"{row[key]:+.{digits}f}" for key in ("difference", "low", "high"))
            p = "under 0.001" if row["corrected_p"] < 0.001 else f"{row['corrected_p']:.3f}"
            size = f"{measure} {gain}, 95% interval {low} to {high}, corrected p {p}"
            if beats(row):
                return f"It beats guessing from age and sex ({size})."
            detail = "it is worse" if row["high"] < 0 else "the difference could be chance"
            return f"It does not beat guessing from age and sex: {detail} ({size})."
    return "Ages and sexes are unknown, so nothing shows that it hears the voice and not the age."
