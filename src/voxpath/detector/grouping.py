"""Which files belong to one visit, going by their names."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

_SEPARATORS = "-_ "


def utterance_in(file: str | Path, utterances: Collection[str]) -> str | None:
    """The utterance that a file's name ends with, if there are several to choose from."""
    if len(utterances) < 2:
        return None
    stem = f" {Path(file).stem}".lower()
    for name in sorted(utterances, key=len, reverse=True):
        if stem.endswith(tuple(mark + name.lower() for mark in _SEPARATORS)):
            return name
    return None


def group_visits(
    files: Sequence[Path], utterances: Collection[str], *, one_visit: bool = False
) -> dict[str, list[Path]]:
    """Files by the name of their visit, in the order given.

    Each file is a visit, unless a model needs several utterances. Then files named
    `<visit>-<utterance>` go together: within a folder, or across folders of one utterance each.
    """
    files = list(dict.fromkeys(files))
    if one_visit:
        return {str(files[0]): files} if files else {}
    said = {path: name for path in files if (name := utterance_in(path, utterances))}
    stems = {path: path.stem[: -len(name)].rstrip(_SEPARATORS) for path, name in said.items()}
    names = {path: path.parent / stem for path, stem in stems.items()}
    names |= _across_folders(said, stems, len(utterances))
    visits = defaultdict(list)
    for path in files:
        visits[str(names.get(path, path))].append(path)
    return dict(visits)


def _across_folders(said: dict[Path, str], stems: dict[Path, str], needed: int) -> dict[Path, Path]:
    """Join the nearest files of one name, where that gives each utterance exactly once.

    A folder with several utterances sets visits apart, so its files never look elsewhere.
    """
    held = defaultdict(set)
    for path, utterance in said.items():
        held[path.parent].add(utterance)
    loose = [path for path in said if stems[path] and len(held[path.parent]) == 1]
    below = defaultdict(list)
    for path in loose:
        for ancestor in path.absolute().parents[1:]:
            below[ancestor / stems[path]].append(path)
    joined: dict[Path, Path] = {}
    for name in sorted(below, key=lambda name: -len(name.parts)):
        members = [path for path in below[name] if path not in joined]
        if len(members) == len({said[path] for path in members}) == needed:
            joined |= dict.fromkeys(members, members[0].parent / name.name)
    return joined
