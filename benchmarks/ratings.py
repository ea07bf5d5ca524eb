"""Ratings from uncut PVQD sessions, and decisions in other rooms; mean of three seeds."""

from collections import defaultdict

import numpy as np

import voxpath

HEADER = (
    "Model",
    "Severity: r / RMSE",
    "Site left out",
    "Office",
    "Home",
    "90% cover",
    "Roughness, breathiness, strain: r",
    "UAR",
    "Accepted UAR / referred",
)
CELLS = (
    ("{:.3f} / {:.1f}", "severity_r", "severity_rmse"),
    *(
        ("{:.2f} / {:.1f}", f"{test}_severity_r", f"{test}_severity_rmse")
        for test in ("site_out", "office", "home")
    ),
    ("{:.2f}", "severity_coverage"),
    ("{:.2f}, {:.2f}, {:.2f}", "roughness_r", "breathiness_r", "strain_r"),
    ("{:.3f}", "uar"),
    ("{:.3f} / {:.2f}", "accepted_uar", "reject_rate"),
)


def rows():
    figures = defaultdict(list)
    for seed in range(3):
        results = voxpath.train("+experiment=pvqd_ratings", "cv.conditions=true", f"seed={seed}")
        for name, values in results.metrics.items():
            figures[name].append(values)
        results = voxpath.train("+experiment=ready", "decision.prevalence=0.2", f"seed={seed}")
        # Only PVQD has both utterances, so the first head's figures are PVQD's.
        first = voxpath.load_model(results.folder / "acoustic").card.heads[0]
        figures["ready"].append(results.metrics["acoustic"] | first.validated["clean"])
    for name, runs in figures.items():
        cells = [
            text.format(*(np.mean([run[key] for run in runs]) for key in keys))
            for text, *keys in CELLS
        ]
        yield f"`{name}`", *cells
