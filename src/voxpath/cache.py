"""A content-addressed store of arrays that any number of processes can share."""

import hashlib
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from voxpath.arrays import Arrays
from voxpath.files import write_atomically


def digest(*parts: Any) -> str:
    """A stable hash of settings, plain data and arrays."""
    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=_plain, order="sorted")).hexdigest()


def _plain(value: Any) -> Any:
    array = np.ascontiguousarray(value)
    return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


@cache
def source_digest(*packages: str) -> str:
    """Changes with the source of these packages of voxpath."""
    root = Path(__file__).parent
    return digest(
        [path.read_bytes() for p in packages for path in sorted((root / p).rglob("*.py"))]
    )


@cache
def code_digest() -> str:
    """Changes with any of voxpath's source, and with the libraries that fit models."""
    from importlib.metadata import version

    libraries = ("numpy", "scipy", "scikit-learn", "optuna", "torch", "hmmlearn")
    return digest(source_digest("."), [version(name) for name in libraries])


def to_bytes(arrays: Arrays) -> bytes:
    """Serialise as safetensors, a format that holds numbers and nothing executable."""
    return safetensors.numpy.save({key: np.array(a, order="C") for key, a in arrays.items()})


@dataclass(frozen=True)
class Cache:
    """One file per entry, written atomically and checked on reading."""

    folder: Path

    @classmethod
    def default(cls) -> "Cache":
        """The cache in `VOXPATH_CACHE`, or in `.voxpath-cache` in the working folder."""
        return cls(Path(os.environ.get("VOXPATH_CACHE") or ".voxpath-cache").expanduser().resolve())

    def get(self, key: str) -> Arrays | None:
        """The entry, or None when it is absent or damaged."""
        try:
            data = self._path(key).read_bytes()
        except FileNotFoundError:
            return None
        return safetensors.numpy.load(data[4:]) if data[4:] and data[:4] == _crc(data[4:]) else None

    def put(self, key: str, arrays: Arrays) -> None:
        data = to_bytes(arrays)
        write_atomically(self._path(key), _crc(data) + data)

    def fetch(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The entry, computed and stored first if need be."""
        arrays = self.get(key)
        if arrays is None:
            self.put(key, arrays := compute())
        return arrays

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key[2:]


def _crc(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
