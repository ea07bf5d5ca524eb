"""Open a model by its name, by its folder, or by its address in MLflow."""

import os
import tempfile
from pathlib import Path

from voxpath.detector import store
from voxpath.detector.predict import Detector
from voxpath.errors import ModelError

_SCHEMES = ("runs:/", "models:/")
READY = "ready"
"""The name of the model that ships with voxpath. A folder of that name is `./ready`."""
READY_FOLDER = Path(__file__).parents[1] / READY


def load_model(model: str | os.PathLike[str]) -> Detector:
    """Open `ready`, a folder such as `results/demo/acoustic/model`, or a `runs:/` or `models:/` address.

    Only the card and the weights are read: nothing in a model is imported or run.
    """
    address = os.fspath(model)
    if model == READY:
        return store.load_model(READY_FOLDER)
    if not address.startswith(_SCHEMES):
        return store.load_model(address)
    from voxpath.tracking.store import Store

    with tempfile.TemporaryDirectory() as folder:
        copy = Store(create=False).download(address, folder)
        try:
            return store.load_model(copy)
        except ModelError as error:
            raise ModelError(str(error).replace(copy.rstrip("/"), address)) from error
