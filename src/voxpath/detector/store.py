"""The model folder. It holds JSON and numbers, so loading one runs none of its content."""

import hashlib
import os
from pathlib import Path

import msgspec
import safetensors.numpy

from voxpath.arrays import Arrays, nest, part
from voxpath.cache import to_bytes
from voxpath.detector.card import FORMAT, Card
from voxpath.detector.fitted import Fitted
from voxpath.detector.migrations import migrate
from voxpath.detector.predict import Detector
from voxpath.errors import ConfigError, ModelError
from voxpath.methods.base import Method
from voxpath.settings import parse_kind

CARD = "model.json"
WEIGHTS = "weights.safetensors"
CHECKSUMS = "SHA256SUMS"
_MARKS = "marks"
_LIMITS = {CARD: 2**20, WEIGHTS: 2**30, CHECKSUMS: 2**10}


class _Version(msgspec.Struct):
    format: int


def extractor_versions(method: Method) -> dict[str, int]:
    return {extractor.kind: extractor.version for extractor in method.extractors()}


def model_files(model: Detector) -> dict[str, bytes]:
    """The content of a model folder, by file name. Weights are under `<head's index>.<target>`."""
    arrays: Arrays = {} if model.marks is None else {_MARKS: model.marks}
    for index, head in enumerate(model.card.heads):
        for target, fitted in model.fits[head.name].items():
            arrays |= nest(f"{index}.{target}", fitted.arrays)
    files = {
        CARD: msgspec.json.format(msgspec.json.encode(model.card)) + b"\n",
        WEIGHTS: to_bytes(arrays),
    }
    return files | {CHECKSUMS: _checksums(files)}


def load_model(folder: str | os.PathLike[str]) -> Detector:
    """Open a model that a training run saved, such as `results/svd_binary/acoustic/model`."""
    folder = Path(folder)
    if (folder / "model" / CARD).is_file():
        folder /= "model"
    try:
        files = {CARD: _read(folder / CARD)}
        found = msgspec.json.decode(files[CARD], type=_Version).format
        if not 1 <= found <= FORMAT:
            raise ModelError(
                f"{folder}: model format {found} needs a newer voxpath; this one reads 1 to {FORMAT}"
            )
        files[WEIGHTS] = _read(folder / WEIGHTS)
        if _read(folder / CHECKSUMS).split() != _checksums(files).split():
            raise ModelError(f"{folder}: damaged or edited; its files do not match {CHECKSUMS}")
        plain, arrays = migrate(
            msgspec.json.decode(files[CARD]), safetensors.numpy.load(files[WEIGHTS])
        )
        card = msgspec.convert(plain, Card)
        methods = [
            {target: parse_kind(each, Method, "method") for target, each in head.methods.items()}
            for head in card.heads
        ]
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        IndexError,
        RecursionError,
        ConfigError,
        safetensors.SafetensorError,
    ) as error:
        raise ModelError(f"{folder}: not a valid model ({error})") from error
    fits: dict[str, dict[str, Fitted]] = {}
    for index, head in enumerate(card.heads):
        for target, method in methods[index].items():
            if not method.stored:  # its settings could name code to run
                raise ModelError(f"{folder}: not a valid model (its method saves none)")
            if card.extractor_versions.keys() != extractor_versions(method).keys():
                raise ModelError(
                    f"{folder}: not a valid model (it names other features than it uses)"
                )
            fitted = Fitted(method.pinned(), part(f"{index}.{target}", arrays))
            fits.setdefault(head.name, {})[target] = fitted
    model = Detector(card, fits, arrays.get(_MARKS))
    try:
        model.extractors()
    except ModelError as error:
        raise ModelError(f"{folder}: {error}") from error
    return model


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise ModelError(f"{path.parent}: not a model folder; it has no {path.name}")
    if path.stat().st_size > _LIMITS[path.name]:
        raise ModelError(f"{path}: larger than the limit of {_LIMITS[path.name]} bytes")
    return path.read_bytes()


def _checksums(files: dict[str, bytes]) -> bytes:
    """Line ends do not count in the card, since Git on Windows changes them."""
    contents = {CARD: files[CARD].replace(b"\r\n", b"\n"), WEIGHTS: files[WEIGHTS]}
    return "".join(
        f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in contents.items()
    ).encode()
