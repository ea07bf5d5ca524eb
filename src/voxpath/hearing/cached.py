"""`hear` for the many recordings of a training run: through the cache, on the workers."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from voxpath.audio.read import content_hash
from voxpath.cache import Cache, digest
from voxpath.errors import AudioError
from voxpath.features.extractor import Extractor
from voxpath.features.screening import Screen
from voxpath.features.voice import Analysis
from voxpath.hearing.files import FeatureFiles
from voxpath.hearing.session import hear
from voxpath.hearing.take import Take
from voxpath.parallel import Chore, run_jobs
from voxpath.parts import Part, VoiceTask
from voxpath.versions import features_digest

_BATCH = 16


class Request(NamedTuple):
    """A task to take from a recording."""

    path: Path
    part: Part
    task: VoiceTask

    def key(self, content: str) -> str:
        """What names this request's features, given the digest of its file."""
        return f"{content}-{self.task}" + (
            "" if self.part == Part() else f"-{digest(self.part)[:12]}"
        )


def contents_of(paths: Iterable[Path]) -> dict[Path, str]:
    """A digest of each file; empty for one that cannot be opened, of which `hear` gives the cause."""
    contents = {}
    for path in dict.fromkeys(paths):
        try:
            contents[path] = content_hash(path)
        except AudioError:
            contents[path] = ""
    return contents


def hear_all(
    requests: Iterable[Request],
    contents: Mapping[Path, str],
    extractors: Sequence[Extractor],
    analysis: Analysis,
    cache: Cache,
    files: FeatureFiles | None = None,
    meanwhile: Chore = None,
) -> dict[Request, Take]:
    """Read what `files` or the cache have, and have the workers compute the rest. Both gain it."""
    keys = {e: digest(e, features_digest(), analysis) for e in (Screen(), *extractors)}
    filed = {e: files.of(e, analysis) if files else {} for e in keys}
    names = {request: request.key(contents[request.path]) for request in requests}
    takes, pending = {}, []
    for request, name in names.items():
        entries = {extractor: digest(name, key) for extractor, key in keys.items()}
        stored = {e: filed[e].get(name) or cache.get(key) for e, key in entries.items()}
        found = {e: arrays for e, arrays in stored.items() if arrays is not None}
        takes[request] = Take(str(request.path), features=found)
        missing = {e: key for e, key in entries.items() if e not in found}
        refused = Screen() in found and takes[request].refusal()
        if missing and not refused:
            pending.append((request, missing if contents[request.path] else {}))
    jobs = [(each._replace(path=each.path.absolute()), missing) for each, missing in pending]
    batches = [(jobs[i : i + _BATCH], analysis, cache) for i in range(0, len(jobs), _BATCH)]
    heard = (t for batch in run_jobs(_hear_batch, batches, "Features", meanwhile) for t in batch)
    for (request, _), new in zip(pending, heard, strict=True):
        features = takes[request].features | new.features
        takes[request] = Take(str(request.path), features=features, error=new.error)
    for request, take in takes.items():
        for extractor, arrays in take.features.items():
            filed[extractor][names[request]] = arrays
    return takes


def _hear_batch(
    batch: list[tuple[Request, dict[Extractor, str]]], analysis: Analysis, cache: Cache
) -> list[Take]:
    takes = []
    for (path, part, task), entries in batch:
        take = hear(path, {task: list(entries)}, analysis, part)[task]
        for extractor in entries.keys() & take.features.keys():
            cache.put(entries[extractor], take.features[extractor])
        takes.append(take)
    return takes
