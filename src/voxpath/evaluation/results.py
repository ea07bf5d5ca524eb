"""A finished run, in memory and as a folder."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from voxpath.errors import VoxpathError
from voxpath.evaluation.leaky import Leak
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.statistics import compare_methods

FORMAT = 1
MANIFEST = "run.json"
ADAPTED = "adapted"
"""In a validation, the model with its calibration refitted."""
LEAKY = "LEAKY: this run includes a paper's own protocol, in which test data shapes the model."


class RunInfo(msgspec.Struct, frozen=True):
    """The contents of `run.json`."""

    format: int
    voxpath: str
    experiment: str
    data: str
    data_hash: str
    classes: list[str]
    utterances: list[str]
    visits: dict[str, int]
    methods: list[str]
    """Best first."""
    seed: int
    synthetic: bool
    leaky: bool
    notes: list[str]
    config: dict[str, Any]
    labels: dict[str, dict[str, int]] = {}
    """The labels in each class, with their numbers of visits before any recording was refused."""
    files: list[str] = []
    """Everything that the run wrote, and so may replace."""
    one_listener: dict[str, float] = {}
    """How well a single listener agrees with the others, where the corpus has their ratings."""


@dataclass(frozen=True)
class Results:
    """What `voxpath.train` returns, and what `compare` reads back from a folder."""

    folder: Path
    info: RunInfo
    metrics: dict[str, dict[str, float]]
    predictions: dict[str, Predictions] = field(repr=False)
    leaks: dict[str, Leak] = field(default_factory=dict, repr=False)
    url: str = ""
    """Where the MLflow UI shows the runs of this experiment. Only `train` knows it."""

    @cached_property
    def classified(self) -> dict[str, Predictions]:
        """`predictions` for the visits whose class is known; empty if the run has no classes."""
        return {name: table.labelled() for name, table in self.predictions.items() if table.classes}

    @cached_property
    def comparison(self) -> list[dict[str, Any]]:
        """The paired tests of each method against each rival."""
        return compare_methods(self.predictions, self.info.seed)


def read_info(folder: Path) -> RunInfo:
    try:
        info = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=RunInfo)
    except (OSError, msgspec.DecodeError) as error:
        raise VoxpathError(f"{folder}: not the results of a finished run ({error})") from error
    if info.format != FORMAT:
        raise VoxpathError(f"{folder}: results format {info.format} needs a newer voxpath")
    return info


def files_of_run(folder: Path) -> set[str]:
    """What the run in `folder` wrote there; nothing if it holds no run."""
    try:
        names = read_info(folder).files
    except VoxpathError:
        return set()
    return {name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts}


def read_results(folder: str | os.PathLike[str]) -> Results:
    """Open the `out` folder of a finished run."""
    folder = Path(folder)
    info, path = read_info(folder), folder / "metrics.json"
    try:
        metrics = msgspec.json.decode(path.read_bytes(), type=dict[str, dict[str, float]])
    except (OSError, msgspec.DecodeError) as error:
        raise VoxpathError(f"{path}: cannot be read ({error})") from error
    tables = {name: Predictions.read(folder / name / "predictions.csv") for name in info.methods}
    return Results(folder, info, metrics, tables)
