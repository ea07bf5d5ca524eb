"""What identifies the code behind a cached result."""

import hashlib
from functools import cache
from pathlib import Path

from voxpath.plugins import CORPORA, METHODS, entry_points

FEATURE_LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "soundfile",
    "miniaudio",
    "soxr",
    "av",
    "librosa",
    "torch",
    "transformers",
)
"""Those that decode audio or compute features."""
FITTING_LIBRARIES = ("scikit-learn", "imbalanced-learn", "optuna", "lightning", "hmmlearn")


@cache
def source_digest(*packages: str) -> str:
    """Changes with the source, or any weights, of these packages of voxpath."""
    digest = hashlib.sha256()
    for package in packages:
        folder = Path(__file__).parent / package
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.safetensors")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def features_digest() -> str:
    """Changes with anything on the way from a file to its features."""
    return _with_libraries(
        source_digest("audio", "features", "segmentation", "hearing"), FEATURE_LIBRARIES
    )


def code_digest() -> str:
    """Changes with any of voxpath's source, and with any library that shapes a model."""
    return _with_libraries(source_digest("."), FEATURE_LIBRARIES + FITTING_LIBRARIES)


@cache
def _with_libraries(source: str, libraries: tuple[str, ...]) -> str:
    """Also covers the source of any plug-in, which changes without a new version."""
    from importlib import metadata, util

    digest = hashlib.sha256(source.encode())
    for point in (*entry_points(METHODS), *entry_points(CORPORA)):
        if spec := util.find_spec(point.module.partition(".")[0]):
            folders = spec.submodule_search_locations or ()
            files = [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
            for path in files or [Path(spec.origin or "")]:
                digest.update(path.read_bytes())
    for name in libraries:
        try:
            digest.update(f"{name} {metadata.version(name)}".encode())
        except metadata.PackageNotFoundError:  # an extra that is not installed
            continue
    return digest.hexdigest()
