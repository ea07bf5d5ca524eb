"""One page for one patient."""

import math
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from matplotlib.figure import Figure

from voxpath.arrays import Arrays
from voxpath.audio.find import find_recordings
from voxpath.detector.card import HealthyRange
from voxpath.detector.grouping import group_visits
from voxpath.detector.matching import Heard, pairs, refusal
from voxpath.detector.predict import Detector, Options, Prediction, part_of, sex_of
from voxpath.errors import AudioError, ConfigError
from voxpath.features.clinical import Clinical
from voxpath.features.measures import HEADLINE
from voxpath.features.picture import Picture
from voxpath.features.voice import RATE
from voxpath.files import write_atomically
from voxpath.privacy import keep_from_git
from voxpath.reports.canvas import COLOURS, render
from voxpath.reports.order import order_visits, short_names
from voxpath.reports.pages import check_page_path, page
from voxpath.reports.tables import Table, cell
from voxpath.visits import CAPE_V, HEALTHY, REFER

MAX_FILES = 24
_SHOWN = Clinical(tuple(HEADLINE))


@dataclass(frozen=True)
class _Visit:
    name: str
    heard: Heard
    result: Prediction
    measures: dict[str, dict[str, float]]
    """By utterance; the median of its repetitions. Refused recordings are not measured."""

    @property
    def p_disorder(self) -> float:
        return (
            1 - self.result["probabilities"][HEALTHY] if self.result["probabilities"] else math.nan
        )


def report(
    model: Detector,
    paths: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    patient: str = "",
    one_visit: bool = False,
    **options: Unpack[Options],
) -> list[Prediction]:
    """Write a printable page on one person's visits, and return their results, oldest first.

    The order is that of the dates in their names if each has one, and otherwise that of `paths`.
    """
    policy, output = model.policy(**options), Path(output)
    options["sex"] = sex_of(options)
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    files = find_recordings(given)
    if not 1 <= len(files) <= MAX_FILES:
        raise ConfigError(
            f"a report is for one person and takes 1 to {MAX_FILES} files, not {len(files)}"
        )
    check_page_path(output)
    groups = group_visits(files, model.card.utterances, one_visit=one_visit)
    order, basis = order_visits(groups, given)
    names = short_names(order)
    if len(names) > 1:
        print(f"Visits, oldest first, {basis}: {', '.join(names)}", file=sys.stderr)
    visits = [
        _assess(model, name, groups[key], options) for name, key in zip(names, order, strict=True)
    ]
    latest = visits[-1]
    if all(visit.result["duration_s"] is None for visit in visits):
        _, take = pairs(latest.heard)[0]
        raise AudioError(f"{take.file}: {take.error}")
    utterances = model.card.utterances
    ranges = {
        u: utterances[u].healthy_range(options.get("age"), options.get("sex"))
        for u in latest.measures
    }
    expected = []
    if probabilities := latest.result["probabilities"]:
        costs = policy.costs.matrix(len(probabilities)) @ list(probabilities.values())
        expected = list(zip([*probabilities, REFER], costs.tolist(), strict=True))
    pictures = {u: take.features[Picture()] for u, take in pairs(latest.heard) if not take.error}
    # A vowel's measures are never set against a sentence's.
    compared = max(utterances, key=lambda name: sum(name in visit.measures for visit in visits))
    content = page(
        "patient.html",
        card=model.card,
        patient=patient,
        options=options,
        visit=latest,
        policy=policy,
        expected=expected,
        prevalence=model.prevalence(policy),
        validated=model.card.head(head).validated["clean"]
        if (head := latest.result["head"])
        else {},
        measures={
            u: (ranges[u], _against(values, ranges[u])) for u, values in latest.measures.items()
        },
        pictures=[render(partial(_sound, picture=each), (8.4, 2.6)) for each in pictures.values()],
        basis=basis,
        history=_history(visits, compared, model.card.scales) if len(visits) > 1 else None,
        trend=render(
            partial(_trend, visits=visits, utterance=compared, scales=model.card.scales), (8.4, 1.6)
        )
        if len(visits) > 1
        else None,
    )
    write_atomically(output, content, private=True)
    keep_from_git(output.parent, [output.name])
    return [visit.result for visit in visits]


def _assess(model: Detector, name: str, files: list[Path], options: Options) -> _Visit:
    heard, measures = model.hear(files, part_of(options), also=[_SHOWN, Picture()]), {}
    for utterance in model.card.utterances:
        takes = [
            take for u, take in pairs(heard) if u == utterance and not refusal(model.card, u, take)
        ]
        if takes:
            values = np.median([take.features[_SHOWN]["values"] for take in takes], axis=0)
            measures[utterance] = dict(zip(HEADLINE, values.tolist(), strict=True))
    return _Visit(name, heard, model.judge(heard, **options), measures)


def _against(values: dict[str, float], healthy: HealthyRange | None) -> Table:
    rows = []
    for name, value in values.items():
        limits = healthy.limits.get(name) if healthy else None
        if math.isnan(value):
            finding = "too irregular"
        elif limits is None:
            finding = ""
        else:
            finding = (
                "low" if value < limits[0] else "high" if value > limits[1] else "within range"
            )
        span = f"{limits[0]:.2f} to {limits[1]:.2f}" if limits else "-"
        rows.append((HEADLINE[name], cell(value, 2), span, finding))
    return Table(("Measure", "Value", "Healthy range", "Finding"), rows)


def _measures_of(visit: _Visit, utterance: str) -> dict[str, float]:
    return visit.measures.get(utterance, {}) if visit.result["head"] else {}


def _main_rating(visit: _Visit) -> dict[str, float]:
    ratings = list((visit.result["ratings"] or {}).values())
    return {"rating": ratings[0]["value"]} if ratings else {}


def _history(visits: list[_Visit], utterance: str, scales: list[str]) -> Table:
    titles = {"p": "P(disorder)", **({"rating": scales[0]} if scales else {}), **HEADLINE}
    records: list[dict[str, Any]] = [
        {
            "name": f"{i}. {v.name}",
            "decision": v.result["decision"],
            "p": v.p_disorder,
            **_measures_of(v, utterance),
            **_main_rating(v),
        }
        for i, v in enumerate(visits, 1)
    ]
    judged = [record for record in records if record["decision"] != "refused"]
    if len(judged) > 1:
        first, last = judged[0], judged[-1]
        steps = {key: last.get(key, math.nan) - first.get(key, math.nan) for key in titles}
        changes = {key: None if math.isnan(step) else f"{step:+.2f}" for key, step in steps.items()}
        records.append({"name": "Change, first to last", "decision": "", **changes})
    return Table.of(records, {"name": "Visit", "decision": "Decision", **titles}, 2)


def _trend(figure: Figure, visits: list[_Visit], utterance: str, scales: list[str]) -> None:
    series = {"P(disorder)": [visit.p_disorder for visit in visits]}
    for scale in scales[:1]:
        series[scale] = [_main_rating(visit).get("rating", math.nan) for visit in visits]
    for name, title in list(HEADLINE.items())[1:]:
        series[title] = [_measures_of(visit, utterance).get(name, math.nan) for visit in visits]
    figure.subplots_adjust(left=0.05, right=0.97, wspace=0.45)
    for ax, (title, values) in zip(figure.subplots(1, len(series)), series.items(), strict=True):
        ax.plot(range(1, len(visits) + 1), values, "o-", markersize=4, clip_on=False)
        ax.set_title(title, size=8)
        ax.set_xlabel("Visit")
        ax.locator_params(axis="x", integer=True, nbins=5)
    figure.axes[0].set_ylim(0, 1)
    if scales and scales[0] in CAPE_V:
        figure.axes[1].set_ylim(0, 100)


def _sound(figure: Figure, picture: Arrays) -> None:
    wave, spectrum = figure.subplots(2, 1, sharex=True, height_ratios=(1, 2))
    figure.subplots_adjust(top=0.98, hspace=0.08)
    start, stop = picture["span_s"]
    times = np.linspace(start, stop, len(picture["lows"]), endpoint=False)
    wave.fill_between(times, picture["lows"], picture["highs"], color=COLOURS[0], linewidth=0.3)
    wave.set(ylabel="Waveform", yticks=[])
    spectrum.imshow(
        picture["spectrogram_db"],
        origin="lower",
        aspect="auto",
        extent=(start, stop, 0, RATE / 2000),
        cmap="gray_r",
        interpolation="none",
    )
    spectrum.set(xlabel="Time (s)", ylabel="kHz")
