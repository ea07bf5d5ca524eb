"""A content-addressed store of arrays that any number of processes can share."""

import hashlib
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from voxpath.arrays import Arrays
from voxpath.files import write_atomically
from voxpath.privacy import make_private_folder


def digest(*parts: Any) -> str:
    """A stable hash of settings, plain data and arrays."""
    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=_plain, order="sorted")).hexdigest()


def _plain(value: Any) -> Any:
    array = np.ascontiguousarray(value)
    return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


def to_bytes(arrays: Arrays) -> bytes:
    """Serialise as safetensors, a format that holds numbers and nothing executable."""
    return safetensors.numpy.save({key: np.array(a, order="C") for key, a in arrays.items()})


@dataclass(frozen=True)
class Cache:
    """One file per entry, written atomically and checked on reading.

    Entries describe single people, so only their owner can read them, and Git ignores them.
    """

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
        data, path = to_bytes(arrays), self._path(key)
        if not self.folder.exists():
            make_private_folder(self.folder)
        make_private_folder(path.parent)
        write_atomically(path, _crc(data) + data, private=True)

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
