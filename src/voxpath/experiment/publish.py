"""Replace a folder's results as a whole, and nothing else in it. No model is ever deleted."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from voxpath.detector.store import CHECKSUMS
from voxpath.errors import ConfigError
from voxpath.evaluation.results import MANIFEST, files_of_run
from voxpath.privacy import keep_from_git, make_private_folder

EARLIER = "_earlier"
"""Where a run moves the one before it, if that has models which the new one lacks."""
_STAGING, _READY, _LOCK = ".voxpath-staging", ".voxpath-ready", ".voxpath-lock"
_KEEP_AS = ".keep-as"


def check_output(out: Path, names: Iterable[str], *, control: bool = False) -> None:
    """Finish any interrupted `published`, and make sure that a run could write `names`.

    A `control` run saves no model, and may not take the place of a run that did.
    """
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ConfigError(f"out={out}: {nearest} is not a folder that can be written")
    with FileLock(out / _LOCK) if (out / _LOCK).exists() else nullcontext():
        _move_in(out)
        _refuse_foreign(out, names)
        if control and _models(out):
            raise ConfigError(
                f"{out} holds a run with saved models; give a shuffled or leaky run another out="
            )


def _refuse_foreign(out: Path, names: Iterable[str]) -> None:
    ours = files_of_run(out)
    for name in names:
        path = out / name
        blocked = any((out / parent).is_file() for parent in Path(name).parents)
        taken = os.path.lexists(path) and not any(f"{own}/".startswith(f"{name}/") for own in ours)
        if blocked or taken:
            raise ConfigError(f"{path} exists and voxpath did not write it; choose another out=")


@contextmanager
def published(out: Path, files: Mapping[str, bytes], *, private: bool) -> Iterator[None]:
    """Write everything aside, commit it with one rename, then move it into place.

    A failure before the rename leaves the old results; after it, the next run finishes the move.
    No other run touches the folder until the block ends.
    """
    out.mkdir(parents=True, exist_ok=True)
    staging = out / _STAGING
    with FileLock(out / _LOCK):
        _move_in(out)
        _refuse_foreign(out, files)
        if private:
            _hide(out, files)
        shutil.rmtree(staging, ignore_errors=True)
        try:
            for name, data in files.items():
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).touch(0o600 if private else 0o666)
                (staging / name).write_bytes(data)
            if any(files.get(name) != (out / name).read_bytes() for name in _models(out)):
                (staging / _KEEP_AS).write_text(_free_name(out))
            staging.rename(out / _READY)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(out)) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            _move_in(out)
        yield


def _hide(out: Path, files: Iterable[str]) -> None:
    """Close the whole folder to Git and to other users, or only our part if it has others' files."""
    names = {Path(name).parts[0] for name in [*files, *files_of_run(out)]}
    ours = names | {EARLIER, _STAGING, _READY, _LOCK}
    if {entry.name for entry in out.iterdir()} <= ours and out.resolve() != Path.cwd().resolve():
        make_private_folder(out)
    keep_from_git(out, sorted(ours))


def _models(folder: Path) -> list[str]:
    """The checksum file of each model that the folder's run saved."""
    names = files_of_run(folder)
    return [name for name in names if name.endswith(f"/{CHECKSUMS}") and (folder / name).exists()]


def _free_name(out: Path) -> str:
    """The time at which the folder's run finished."""
    name = time.strftime("%Y-%m-%d_%H%M%S", time.localtime((out / MANIFEST).stat().st_mtime))
    while (out / EARLIER / name).exists():
        name += "+"
    return name


def _move_in(out: Path) -> None:
    ready = out / _READY
    if new := files_of_run(ready):
        if (ready / _KEEP_AS).exists():
            kept = out / EARLIER / Path((ready / _KEEP_AS).read_text()).name
            make_private_folder(out / EARLIER)
            _move(files_of_run(out), out, kept)
            (ready / _KEEP_AS).unlink()
            print(f"The earlier run and its models are now in {kept}", file=sys.stderr)
        for name in files_of_run(out) - new:
            (out / name).unlink(missing_ok=True)
            _remove_empty_parents(out, name)
        _move(new, ready, out)
    shutil.rmtree(ready, ignore_errors=True)


def _move(names: set[str], source: Path, target: Path) -> None:
    """The manifest goes last, so that an interrupted move can be taken up again."""
    for name in sorted(names, key=lambda name: name == MANIFEST):
        if (source / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(source / name, target / name)
            _remove_empty_parents(source, name)


def _remove_empty_parents(folder: Path, name: str) -> None:
    for parent in Path(name).parents[:-1]:
        with suppress(OSError):  # not empty
            (folder / parent).rmdir()


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
