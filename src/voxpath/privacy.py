"""Keep files about patients from other users of the machine, and out of Git."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """For a folder that holds only voxpath's files: its owner alone opens it, and Git ignores it."""
    rules = folder / ".gitignore"
    if not rules.exists():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        rules.write_text("*\n")


def keep_from_git(folder: Path, names: Iterable[str]) -> None:
    """Have the repository around `folder`, if there is one, ignore these entries of it.

    The rules go into `info/exclude`, which is never committed: a file's name may be a patient's.
    """
    query = ["git", "rev-parse", "--git-path", "info/exclude", "--show-prefix"]
    try:
        answer = subprocess.run(query, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):  # no Git, or no repository
        return
    place, prefix, *_ = answer.decode(errors="surrogateescape").split("\n")
    exclude = folder / place
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a+", encoding="utf-8", errors="surrogateescape") as file:
        file.seek(0)
        known = file.read().splitlines()
        rules = ("/" + re.sub(r"([\\*?\[ ])", r"\\\1", prefix + name) for name in names)
        if new := [rule for rule in rules if rule not in known]:
            file.write("\n" + "\n".join(new) + "\n")
