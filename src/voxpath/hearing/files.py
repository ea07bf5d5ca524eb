"""The features of a run as files that DVC can version: one for each extractor."""

from collections import defaultdict
from pathlib import Path

import safetensors.numpy

from voxpath.arrays import Arrays, nest, parts
from voxpath.cache import digest, to_bytes
from voxpath.errors import ConfigError
from voxpath.features.analysis import Analysis
from voxpath.features.extractor import Extractor

_SUFFIX = ".safetensors"


class FeatureFiles:
    """Arrays are named `<Request.key>.<output>`.

    Unlike the cache's, their names leave out the code and the libraries: DVC watches those.
    """

    def __init__(self) -> None:
        self._files: dict[str, dict[str, Arrays]] = defaultdict(dict)
        self.digest = ""
        """Of what `read` found."""

    @classmethod
    def read(cls, folder: Path) -> "FeatureFiles":
        files, found = cls(), {}
        for path in sorted(folder.glob(f"*{_SUFFIX}")):
            try:
                found[path.stem] = safetensors.numpy.load_file(path)
            except safetensors.SafetensorError as error:
                raise ConfigError(f"{path}: damaged; restore it with dvc checkout") from error
            files._files[path.stem] = parts(found[path.stem])
        if not found:
            raise ConfigError(f"{folder} holds no features; run dvc pull or dvc repro")
        files.digest = digest(found)
        return files

    def of(self, extractor: Extractor, analysis: Analysis) -> dict[str, Arrays]:
        """One extractor's outputs by recording. What is added here goes into `contents`."""
        return self._files[f"{type(extractor).__name__}-{digest(extractor, analysis)[:8]}"]

    def contents(self) -> dict[str, bytes]:
        """By file name."""
        contents = {}
        for name, recordings in self._files.items():
            arrays: Arrays = {}
            for content, outputs in recordings.items():
                arrays |= nest(content, outputs)
            contents[name + _SUFFIX] = to_bytes(arrays)
        return contents
