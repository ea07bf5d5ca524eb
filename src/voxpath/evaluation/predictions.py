"""The table of out-of-fold predictions, which is all that statistics and reports read."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from voxpath.arrays import Array, Arrays, part
from voxpath.errors import VoxpathError
from voxpath.evaluation.dataset import Dataset
from voxpath.files import to_csv
from voxpath.names import canonical
from voxpath.visits import REFER, SEX_CODES

_TEXT = ("visit", "speaker", "sex", "diagnosis", "corpus")
_SITE, _REPEAT = "site", "repeat"
_CHOICES = ("label", "predicted", "decision", "decision_without_reject")
_PREDICTED = "predicted_"


@dataclass(frozen=True)
class Predictions:
    """Columns as in `predictions.csv`, with classes as indices; the index after the last is refer.

    A visit that has only ratings has the label -1. With ratings alone there are no classes.
    """

    classes: list[str]
    columns: Arrays

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    @property
    def scales(self) -> list[str]:
        return [key.removeprefix(_PREDICTED) for key in self.columns if key.startswith(_PREDICTED)]

    @property
    def repeats(self) -> int:
        """How often each visit was tested, each time in a row of its own."""
        return int(self.columns.get(_REPEAT, np.zeros(1)).max(initial=0)) + 1

    @property
    def splits(self) -> Array:
        """Like `fold`, and different in each repeat."""
        return np.asarray(self["fold"] + (self["fold"].max() + 1) * self.columns.get(_REPEAT, 0))

    def once(self) -> "Predictions":
        """The first repeat."""
        return self.where(self[_REPEAT] == 0) if _REPEAT in self.columns else self

    @classmethod
    def repeated(cls, tables: Sequence["Predictions"]) -> "Predictions":
        """The repeats of a cross-validation as one table."""
        first = tables[0]
        if len(tables) == 1:
            return first
        columns = {key: np.concatenate([table[key] for table in tables]) for key in first.columns}
        columns[_REPEAT] = np.repeat(np.arange(len(tables)), len(first["visit"]))
        return cls(first.classes, columns)

    def where(self, kept: Array) -> "Predictions":
        return Predictions(self.classes, {key: each[kept] for key, each in self.columns.items()})

    def labelled(self) -> "Predictions":
        """The visits whose class is known. Statistics of classes take only such tables."""
        return self.where(self.y >= 0)

    def rated(self) -> "Predictions":
        """The same for ratings."""
        return self.where(np.isfinite(np.sum([self[scale] for scale in self.scales], axis=0)))

    @property
    def y(self) -> Array:
        return self["label"]

    @property
    def probabilities(self) -> Array:
        return np.column_stack([self[f"p_{name}"] for name in self.classes])

    @property
    def p_disorder(self) -> Array:
        return np.asarray(self.probabilities[:, 1:].sum(axis=1))

    @cached_property
    def speakers(self) -> Array:
        """One value per person, however their visits spell it."""
        return np.array([canonical(name) for name in self["speaker"]])

    @property
    def sex_codes(self) -> Array:
        return np.array([SEX_CODES.get(sex, np.nan) for sex in self["sex"]])

    @classmethod
    def of(cls, dataset: Dataset, fold: Array, rows: Array, said: Arrays) -> "Predictions":
        """Join the visits at `rows` with what the targets `said` about them."""
        visits, classes = [dataset.visits[i] for i in rows], dataset.classes
        columns = {
            "visit": np.array([visit.id for visit in visits]),
            "speaker": np.array([visit.speaker for visit in visits]),
            "age": np.array([visit.age for visit in visits], float),
            "sex": np.array([visit.sex for visit in visits]),
            "fold": fold[rows],
        }
        if classes:
            columns |= {
                "label": dataset.y[rows],
                "predicted": said["predicted"],
                "decision": said["action"],
                **{f"p_{name}": said["probabilities"][:, k] for k, name in enumerate(classes)},
                "decision_without_reject": said["action_without_reject"],
                "confidence": said["balanced"].max(axis=1),
                "score": said["scores"][:, 1:].max(axis=1) - said["scores"][:, 0],
                **part("column", said),
            }
        ratings = dataset.ratings[rows]
        for k, scale in enumerate(dataset.scales):
            columns |= {scale: ratings[:, k], f"{_PREDICTED}{scale}": said["value"][:, k]}
            columns |= {f"{scale}_{end}": said[end][:, k] for end in ("low", "high")}
        columns["diagnosis"] = np.array(["; ".join(visit.diagnoses) for visit in visits])
        columns["corpus"] = np.array([visit.corpus for visit in visits])
        if any(visit.site for visit in visits):
            columns[_SITE] = np.array([visit.site for visit in visits])
        return cls(classes, columns)

    def to_csv(self) -> str:
        names = np.array([*self.classes, REFER, ""])  # the last is for -1
        columns = [(names[a] if key in _CHOICES else a).tolist() for key, a in self.columns.items()]
        rows = (dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=True))
        return to_csv(rows, list(self.columns))

    @classmethod
    def read(cls, path: Path) -> "Predictions":
        try:
            header, *rows = csv.reader(io.StringIO(path.read_text("utf-8")))
            text = dict(zip(header, zip(*rows, strict=True), strict=True))
            classes = [key.removeprefix("p_") for key in header if key.startswith("p_")]
            choices = {name: k for k, name in enumerate([*classes, REFER])} | {"": -1}
            columns = {key: np.array(text[key]) for key in {*_TEXT, *{_SITE} & set(header)}}
            for key in _CHOICES if classes else ():
                columns[key] = np.array([choices[each] for each in text[key]])
            for key in {*header, "age", "fold"} - set(columns):
                columns[key] = np.array([float(each or "nan") for each in text[key]])
        except (OSError, ValueError, KeyError, csv.Error) as error:
            raise VoxpathError(
                f"{path}: not a table of predictions as voxpath wrote it ({error!r})"
            ) from error
        columns |= {key: columns[key].astype(int) for key in ("fold", _REPEAT) if key in columns}
        return cls(classes, {key: columns[key] for key in header})
