"""Replace a folder's results as a whole, and nothing else in it."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from voxpath.errors import ConfigError, VoxpathError
from voxpath.evaluation.results import MANIFEST, read_info

_STAGING, _READY, _LOCK = ".voxpath-staging", ".voxpath-ready", ".voxpath-lock"


def check_output(out: Path, names: Iterable[str]) -> None:
    """Finish any interrupted `published`, and make sure that a run could write `names`."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ConfigError(f"out={out}: {nearest} is not a folder that can be written")
    with FileLock(out / _LOCK) if (out / _LOCK).exists() else nullcontext():
        _move_in(out)
        _refuse_foreign(out, names)


def _refuse_foreign(out: Path, names: Iterable[str]) -> None:
    ours = _owned(out)
    for name in names:
        path = out / name
        blocked = any((out / parent).is_file() for parent in Path(name).parents)
        taken = os.path.lexists(path) and not any(f"{own}/".startswith(f"{name}/") for own in ours)
        if blocked or taken:
            raise ConfigError(f"{path} exists and voxpath did not write it; choose another out=")


@contextmanager
def published(out: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """Write everything aside, commit it with one rename, then move it into place.

    A failure before the rename leaves the old results; after it, the next run finishes the move.
    No other run touches the folder until the block ends.
    """
    out.mkdir(parents=True, exist_ok=True)
    staging = out / _STAGING
    with FileLock(out / _LOCK):
        _move_in(out)
        _refuse_foreign(out, files)
        shutil.rmtree(staging, ignore_errors=True)
        try:
            for name, data in files.items():
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).write_bytes(data)
            staging.rename(out / _READY)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(out)) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            _move_in(out)
        yield


def _owned(folder: Path) -> set[str]:
    try:
        names = read_info(folder).files
    except VoxpathError:
        return set()
    return {name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts}


def _move_in(out: Path) -> None:
    ready = out / _READY
    if new := _owned(ready):
        for name in _owned(out) - new:
            (out / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # not empty
                    (out / parent).rmdir()
        for name in sorted(new, key=lambda name: name == MANIFEST):
            if (ready / name).exists():
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                os.replace(ready / name, out / name)
    shutil.rmtree(ready, ignore_errors=True)


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
