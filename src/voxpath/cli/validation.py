"""`voxpath validate`: its settings are composed like a run's."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from voxpath.cli.config import compose, names_in
from voxpath.detector.predict import Detector
from voxpath.errors import ConfigError
from voxpath.evaluation.results import Results
from voxpath.experiment.settings import Validation
from voxpath.experiment.validate import run_validation
from voxpath.tracking.models import load_model


def validate(
    model: Detector | str | os.PathLike[str],
    data: str | os.PathLike[str],
    *overrides: str,
    out: str | os.PathLike[str] | None = None,
    adapt: bool = False,
    drop_overlap: bool = False,
) -> Results:
    """Score a saved model on a labelled sheet, or on the corpus of a named experiment or corpus.

    `overrides` are those of `train` for the corpus, task and decisions. With `adapt`, the model's
    calibration is also refitted, judged out of fold and saved as `adapted/model`.
    """
    detector = model if isinstance(model, Detector) else load_model(model)
    policy = detector.card.policy
    own = [f"decision.costs.{key}={value}" for key, value in asdict(policy.costs).items()]
    own += [f"decision.rule={policy.rule}", f"decision.reject={policy.reject}"]
    settings = compose([*_source(os.fspath(data)), "utterances=null", *own, *overrides])
    if settings.decision.rule != policy.rule:
        raise ConfigError(
            f"the model decides by the {policy.rule} rule, which only training changes"
        )
    name = "validation" if settings.name == "own" else f"validation_{settings.name}"
    if out is None and settings.out == f"results/{settings.name}":
        out = f"results/{name}"
    settings = replace(settings, name=name, out=os.fspath(out or settings.out), limits=[])
    return run_validation(detector, settings, Validation(adapt, drop_overlap))


def _source(data: str) -> Sequence[str]:
    if Path(data).expanduser().is_file():
        return "+experiment=own", f"corpus.table={data}"
    experiments, corpora = names_in("experiment"), names_in("corpus")
    if data in experiments:
        return (f"+experiment={data}",)
    if data in corpora:
        return "+experiment=own", f"corpus={data}", "task=binary", f"name={data}"
    choices = ", ".join(sorted({*experiments, *corpora}))
    raise ConfigError(f"{data}: no such file, and none of {choices}")
