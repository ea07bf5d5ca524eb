"""One experiment, from corpus to results folder and MLflow."""

import dataclasses
import functools
import sys
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from voxpath.cache import Cache
from voxpath.errors import TrackingError
from voxpath.evaluation import leaky
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan, plan_folds
from voxpath.evaluation.outer import Outcome
from voxpath.evaluation.resampling import evaluate
from voxpath.evaluation.results import MANIFEST, Results
from voxpath.experiment.models import trained_model
from voxpath.experiment.outputs import TOP_FILES, ModelMaker, run_files
from voxpath.experiment.publish import as_json, check_output, published
from voxpath.experiment.settings import Experiment
from voxpath.experiment.setup import Setup, set_up
from voxpath.experiment.summary import results_of
from voxpath.hearing.files import FeatureFiles


class Findings(NamedTuple):
    """What the long work of a run leaves to be written and logged."""

    dataset: Dataset
    plan: Plan
    outcomes: Mapping[str, Outcome]
    leaks: Mapping[str, leaky.Leak]
    model: ModelMaker


def run_experiment(settings: Experiment, label: str) -> Results:
    """Cross-validate, compare, save and log. `label` names the run in MLflow."""
    check_room(settings, list(settings.methods))
    setup, versioned = set_up(settings), settings.versioned.features
    features = FeatureFiles.read(Path(versioned)) if versioned else None
    return conduct(setup, label, functools.partial(_cross_validate, setup, features))


def check_room(settings: Experiment, methods: list[str]) -> None:
    """Stop before any work if `out` has other files under the names that the run needs."""
    own = (f"{name}/{file}" for name in methods for file in ("predictions.csv", "model"))
    out = Path(settings.out).expanduser()
    check_output(out, [*TOP_FILES, *own], control=bool(settings.controls))


def conduct(setup: Setup, label: str, work: Callable[[], Findings]) -> Results:
    """Do the `work` under an MLflow run, and publish what it finds."""
    settings, private = setup.settings, setup.corpus.private
    print(_announcement(setup), file=sys.stderr)
    marks = ["LEAKY"] if settings.protocol == "paper" else []
    if any(corpus.synthetic for corpus in setup.corpus.members()):
        marks.append("synthetic")

    from voxpath.tracking.run import tracked  # takes seconds, so bad settings are reported first

    name = " ".join([*marks, label])
    with tracked(settings.tracking.uri, settings.name, name, private=private) as run:
        found = work()
        results = results_of(setup, found.dataset, found.outcomes, found.leaks)
        files = run_files(results, setup, found.outcomes, found.dataset, found.plan, found.model)
        info = msgspec.structs.replace(results.info, files=sorted([*files, MANIFEST]))
        results, out = dataclasses.replace(results, info=info), results.folder
        share = settings.tracking.share_visits or not private
        with published(out, files | {MANIFEST: as_json(info)}, private=private):
            try:
                run.log(results, _loss_curves(found.outcomes), share_visits=share)
            except TrackingError as error:
                advice = f"The results are safe in {out}. Run again to log them."
                raise TrackingError(f"{error}\n{advice}") from error
        return dataclasses.replace(results, url=run.url)


def _cross_validate(setup: Setup, features: FeatureFiles | None) -> Findings:
    settings, cache = setup.settings, Cache.default()
    dataset = setup.hear(cache, features)
    if settings.cv.shuffle_labels:
        dataset = dataset.shuffled(settings.seed)
    plan = plan_folds(dataset, settings.cv, settings.seed)
    outcomes = evaluate(setup.methods, dataset, plan, settings.cv, settings.recipe, cache)
    leaks = {
        name: leaky.paper_protocol(method, dataset, plan, settings.recipe, cache)
        for name, method in setup.methods.items()
        if settings.protocol == "paper" and leaky.has_protocol(method)
    }
    model = functools.partial(trained_model, setup, dataset, plan)
    return Findings(dataset, plan, outcomes, leaks, model)


def _announcement(setup: Setup) -> str:
    """The methods, and which labels make up each class."""
    lines, counts = [], setup.dataset.counts
    for name, labels in setup.dataset.labels.items():
        members = ", ".join(f"{label!r} {count}" for label, count in labels.items())
        line = f"class {name} ({counts[name]} visits) <- {members}"
        lines += textwrap.wrap(line, 100, initial_indent="  ", subsequent_indent="      ")
    if scales := setup.dataset.scales:
        rated = np.isfinite(setup.dataset.ratings).all(axis=1).sum()
        lines.append(f"  ratings ({rated} visits): {', '.join(scales)}")
    return "\n".join([f"{setup.settings.name}: {', '.join(setup.methods)}", *lines])


def _loss_curves(outcomes: Mapping[str, Outcome]) -> dict[str, dict[str, list[float]]]:
    return {
        name: dict(
            zip(("gan_discriminator_loss", "gan_generator_loss"), losses.T.tolist(), strict=True)
        )
        for name, outcome in outcomes.items()
        if (losses := outcome.exhibits.get("gan_losses.losses")) is not None
    }
