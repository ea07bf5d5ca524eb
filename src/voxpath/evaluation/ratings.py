"""How well predicted ratings agree with the listeners'."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voxpath import metrics
from voxpath.arrays import Array
from voxpath.evaluation.predictions import Predictions
from voxpath.visits import Visit


def agreement(table: Predictions) -> dict[str, float]:
    """For each scale: r, RMSE, and the share of ratings within their intervals and how wide those are."""
    values: dict[str, float] = {}
    once = np.ones((1, len(table["visit"])))
    for scale in table.scales:
        truth, predicted = table[scale], table[f"predicted_{scale}"]
        low, high = table[f"{scale}_low"], table[f"{scale}_high"]
        values |= {
            f"{scale}_r": float(metrics.correlation(truth, predicted, once)[0]),
            f"{scale}_rmse": float(metrics.rmse(truth, predicted, once)[0]),
            f"{scale}_coverage": float(np.mean((low <= truth) & (truth <= high))),
            f"{scale}_width": float(np.mean(high - low)),
        }
    return values


def agreement_intervals(table: Predictions, seed: int) -> dict[str, float]:
    """95% intervals of r and RMSE, from resampling speakers."""
    values: dict[str, float] = {}
    weights = metrics.bootstrap_weights(table.speakers, seed)
    for scale in table.scales:
        for name, statistic in (("r", metrics.correlation), ("rmse", metrics.rmse)):
            draws = statistic(table[scale], table[f"predicted_{scale}"], weights)
            if np.isfinite(draws).any():
                low, high = metrics.interval(draws)
                values |= {f"{scale}_{name}_low": low, f"{scale}_{name}_high": high}
    return values


def main_errors(table: Predictions, weights: Array) -> Array:
    """The RMSE of the first scale under each row of `weights`."""
    scale = table.scales[0]
    return metrics.rmse(table[scale], table[f"predicted_{scale}"], weights)


def by_site(tables: Mapping[str, Predictions]) -> list[dict[str, Any]]:
    """The first scale at each site, for each of `tables`, which are named by how they were tested."""
    rows = []
    for test, table in tables.items():
        scale = table.scales[0]
        for site in filter(None, np.unique(table["site"]).tolist()):
            own = table.where(table["site"] == site)
            values, mean = agreement(own), float(own[scale].mean())
            row = {"site": site, "trained on": test, "visits": len(own.once()[scale])}
            row |= {
                "mean rating": mean,
                "mean error": float(own[f"predicted_{scale}"].mean()) - mean,
            }
            row |= {name: values[f"{scale}_{name}"] for name in ("r", "rmse", "coverage")}
            rows.append(row)
    return sorted(rows, key=lambda row: row["site"])


def one_listener(visits: Sequence[Visit], scales: Sequence[str]) -> dict[str, float]:
    """Each listener's first rating against the mean of the other listeners' ratings."""
    values = {}
    for scale in scales:
        pairs = [
            (own[0], np.mean([r for j, other in enumerate(raters) if j != i for r in other]))
            for visit in visits
            if len(raters := visit.raters.get(scale, ())) > 1
            for i, own in enumerate(raters)
        ]
        if pairs:
            one, others = np.array(pairs).T
            once = np.ones((1, len(pairs)))
            values[f"{scale}_r"] = float(metrics.correlation(one, others, once)[0])
            values[f"{scale}_rmse"] = float(metrics.rmse(one, others, once)[0])
    return values
