"""A model folder as an MLflow model: audio bytes in, one decision per row out."""

import platform
from importlib.metadata import version
from typing import Any

import msgspec
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.pyfunc import add_to_model
from mlflow.types import ColSpec, DataType, Schema
from threadpoolctl import ThreadpoolController

from voxpath.detector.card import Card
from voxpath.detector.predict import Options, Recordings
from voxpath.detector.store import load_model
from voxpath.errors import ConfigError

_WHOLE = "audio"
"""The column for a model's only utterance, or for a whole session."""
_LIBRARIES = (
    "mlflow",
    "numpy",
    "scipy",
    "numba",
    "soundfile",
    "miniaudio",
    "soxr",
    "av",
    "msgspec",
    "safetensors",
    "threadpoolctl",
)


def _columns(card: Card) -> dict[str, str]:
    """The request's audio column for each utterance."""
    several = len(card.utterances) > 1
    return {name: f"audio_{name}" if several else _WHOLE for name in card.utterances}


def mlflow_files(card: Card) -> dict[str, bytes]:
    """What MLflow needs beside the model's own files. They name this module and hold no code."""
    columns = list(_columns(card).values())
    if len(columns) > 1:
        columns.append(_WHOLE)
    inputs = [ColSpec(DataType.binary, name, required=len(columns) == 1) for name in columns]
    optional = {"age": DataType.double, "sex": DataType.string, "prevalence": DataType.double}
    optional |= {"channel": DataType.double, "span": DataType.string}
    inputs += [ColSpec(kind, name, required=False) for name, kind in optional.items()]
    model = Model(signature=ModelSignature(Schema(inputs)))  # type: ignore[arg-type]
    add_to_model(model, loader_module=__name__, env={"virtualenv": "python_env.yaml"})  # type: ignore[no-untyped-call]
    environment = {"python": platform.python_version(), "dependencies": ["-r requirements.txt"]}
    pins = "".join(f"{name}=={version(name)}\n" for name in _LIBRARIES)
    return {
        "MLmodel": model.to_yaml().encode(),
        "python_env.yaml": msgspec.yaml.encode(environment),
        "requirements.txt": f"# Install voxpath {card.voxpath} or later from its source, too.\n{pins}".encode(),
    }


class _Served:
    def __init__(self, folder: str) -> None:
        self.detector = load_model(folder)
        self._blas = ThreadpoolController().select(user_api="blas")

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> list[Any]:
        results = []
        for number, row in enumerate(model_input.to_dict("records"), 1):
            columns = _columns(self.detector.card).items()
            recordings: Recordings = {
                name: bytes(row[column]) for name, column in columns if not pd.isna(row.get(column))
            }
            if not recordings:
                if pd.isna(row.get(_WHOLE)):
                    raise MlflowException.invalid_parameter_value(f"row {number}: no audio")
                recordings = bytes(row[_WHOLE])
            options = {
                key: row[key] for key in Options.__annotations__ if not pd.isna(row.get(key))
            }
            try:
                with self._blas.limit(
                    limits=1
                ):  # as in the command, so that sums come out the same
                    results.append(self.detector.predict(recordings, **options))
            except ConfigError as error:
                raise MlflowException.invalid_parameter_value(f"row {number}: {error}") from error
        return results


def _load_pyfunc(path: str) -> _Served:
    """The entry point that MLflow calls."""
    return _Served(path)
