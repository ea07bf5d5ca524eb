"""The table of out-of-fold predictions, which is all that statistics and reports read."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxpath.arrays import Array, Arrays, part
from voxpath.errors import VoxpathError
from voxpath.evaluation.dataset import Dataset
from voxpath.files import to_csv
from voxpath.names import canonical
from voxpath.visits import REFER, SEX_CODES

_TEXT = ("visit", "speaker", "sex", "diagnosis", "corpus")
_CHOICES = ("label", "predicted", "decision", "decision_without_reject")
_FIRST = ("visit", "speaker", "age", "sex", "fold", "label", "predicted", "decision")


@dataclass(frozen=True)
class Predictions:
    """Columns as in `predictions.csv`, with classes as indices; the index after the last is refer."""

    classes: list[str]
    columns: Arrays

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    @property
    def y(self) -> Array:
        return self["label"]

    @property
    def probabilities(self) -> Array:
        return np.column_stack([self[f"p_{name}"] for name in self.classes])

    @property
    def p_disorder(self) -> Array:
        return np.asarray(self.probabilities[:, 1:].sum(axis=1))

    @property
    def speakers(self) -> Array:
        """One value per person, however their visits spell it."""
        return np.array([canonical(name) for name in self["speaker"]])

    @property
    def sex_codes(self) -> Array:
        return np.array([SEX_CODES.get(sex, np.nan) for sex in self["sex"]])

    @classmethod
    def of(cls, dataset: Dataset, rows: Array, fold: Array, decided: Arrays) -> "Predictions":
        """Join the visits at `rows` with what was `decided` about them."""
        visits, classes = [dataset.visits[i] for i in rows], dataset.classes
        columns = {
            "visit": np.array([visit.id for visit in visits]),
            "speaker": np.array([visit.speaker for visit in visits]),
            "age": np.array([visit.age for visit in visits], float),
            "sex": np.array([visit.sex for visit in visits]),
            "fold": fold[rows],
            "label": dataset.y[rows],
            "predicted": decided["predicted"],
            "decision": decided["action"],
            **{f"p_{name}": decided["probabilities"][:, k] for k, name in enumerate(classes)},
            "decision_without_reject": decided["action_without_reject"],
            "confidence": decided["balanced"].max(axis=1),
            "score": decided["scores"][:, 1:].max(axis=1) - decided["scores"][:, 0],
            **part("column", decided),
            "diagnosis": np.array(["; ".join(visit.diagnoses) for visit in visits]),
            "corpus": np.array([visit.corpus for visit in visits]),
        }
        return cls(classes, columns)

    def to_csv(self) -> str:
        names = np.array([*self.classes, REFER])
        columns = [(names[a] if key in _CHOICES else a).tolist() for key, a in self.columns.items()]
        rows = (dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=True))
        return to_csv(rows, list(self.columns))

    @classmethod
    def read(cls, path: Path) -> "Predictions":
        try:
            header, *rows = csv.reader(io.StringIO(path.read_text("utf-8")))
            text = dict(zip(header, zip(*rows, strict=True), strict=True))
            classes = [key.removeprefix("p_") for key in header if key.startswith("p_")]
            columns = {key: np.array(text[key]) for key in _TEXT}
            columns |= {
                key: np.array([[*classes, REFER].index(v) for v in text[key]]) for key in _CHOICES
            }
            numbers = {*header, *_FIRST} - set(columns)
            columns |= {key: np.array([float(v or "nan") for v in text[key]]) for key in numbers}
        except (OSError, ValueError, KeyError, csv.Error) as error:
            raise VoxpathError(
                f"{path}: not a table of predictions as voxpath wrote it ({error!r})"
            ) from error
        columns["fold"] = columns["fold"].astype(int)
        return cls(classes, {key: columns[key] for key in header})
