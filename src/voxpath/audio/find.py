"""Find the recordings in folders."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".flac"}
    | {".wv", ".mp3", ".mp2", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".ac3", ".wma", ".amr"}
    | {".awb", ".dss", ".nsp", ".hea", ".webm", ".weba", ".mkv", ".mka", ".mp4", ".m4v", ".mov"}
    | {".3gp", ".3gpp", ".3g2", ".3ga", ".avi", ".wmv", ".asf", ".mpg", ".mpeg", ".vob", ".mts"}
    | {".m2ts", ".ts", ".flv", ".dv"}
)
_SYSTEM_FILES = ("._", ".DS_Store", "Thumbs.db", "desktop.ini")
_NAMED = 5


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Replace each folder by the recordings below it, sorted. Other paths stay as they are.

    What a folder holds besides is reported on standard error.
    """
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        recordings, others = _scan(path) if path.is_dir() else ([], [])
        if others:
            print(_left_out(path, others), file=sys.stderr)
        found += recordings or [path]
    return found


def _scan(top: Path) -> tuple[list[Path], list[Path]]:
    recordings, others = [], []

    def unreadable(error: OSError) -> None:
        others.append(Path(error.filename))

    for folder, below, names in os.walk(top, onerror=unreadable):
        closed = [name for name in below if name[0] == "." or Path(folder, name).is_symlink()]
        others += [Path(folder, name) for name in closed]
        below[:] = set(below) - set(closed)
        files = [Path(folder, name) for name in names if not name.startswith(_SYSTEM_FILES)]
        headers = {file.stem for file in files if file.suffix.lower() == ".hea"}
        for file in files:
            if file.suffix.lower() in SUFFIXES and file.name[0] != ".":
                recordings.append(file)
            elif not (file.suffix.lower() == ".dat" and file.stem in headers):
                others.append(file)
    return sorted(recordings), sorted(others)


def _left_out(folder: Path, others: list[Path]) -> str:
    """Name one entry of each ending first, so that a rare kind is not lost among the common."""
    by_ending = {path.suffix.lower(): path for path in reversed(others)}
    named = list(dict.fromkeys([*sorted(by_ending.values()), *others]))
    named = named[: max(_NAMED, len(by_ending))]
    listed = ", ".join(str(path.relative_to(folder)) for path in named)
    more = f" and {len(others) - len(named)} more" if len(others) > len(named) else ""
    return (
        f"{folder}: left out {listed}{more}: hidden, a linked or unreadable folder, or not named "
        "like a recording. To try one anyway, give its path."
    )
