"""`hear` for the many recordings of a training run: through the cache, on the workers."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from voxpath.arrays import Arrays, nest, parts
from voxpath.audio.read import content_hash
from voxpath.cache import Cache, digest
from voxpath.errors import AudioError
from voxpath.features.analysis import Analysis
from voxpath.features.extractor import Extractor
from voxpath.features.screening import Screen
from voxpath.hearing.files import FeatureFiles
from voxpath.hearing.session import hear
from voxpath.hearing.take import Take
from voxpath.parallel import run_jobs
from voxpath.parts import Part, VoiceTask
from voxpath.versions import features_digest

_BATCH = 16
"""Recordings in a job: enough to outweigh sending it, and few enough to keep workers level."""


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
) -> dict[Request, Take]:
    """Read what `files` or the cache have, and have the workers compute the rest. Both gain it."""
    labels = {extractor: _label(extractor) for extractor in (Screen(), *extractors)}
    filed = {extractor: files.of(extractor, analysis) if files else {} for extractor in labels}
    names = {request: request.key(contents[request.path]) for request in requests}
    context = digest(features_digest(), analysis)
    takes, pending = {}, []
    for request, name in names.items():
        key = digest(name, context)
        found = {extractor: each[name] for extractor, each in filed.items() if name in each}
        if len(found) < len(labels):
            cached = parts(cache.get(key) or {})
            found = {e: cached[label] for e, label in labels.items() if label in cached} | found
        takes[request] = Take(str(request.path), features=found)
        missing = {
            extractor: label for extractor, label in labels.items() if extractor not in found
        }
        refused = Screen() in found and takes[request].refusal()
        if missing and not refused:
            pending.append((request, key, missing if contents[request.path] else {}))
    jobs = [(each._replace(path=each.path.absolute()), *rest) for each, *rest in pending]
    batches = [(jobs[i : i + _BATCH], analysis, cache) for i in range(0, len(jobs), _BATCH)]
    heard = (take for batch in run_jobs(_hear_batch, batches, "Features") for take in batch)
    for (request, _, _), new in zip(pending, heard, strict=True):
        features = takes[request].features | new.features
        takes[request] = Take(str(request.path), features=features, error=new.error)
    for request, take in takes.items():
        for extractor, arrays in take.features.items():
            filed[extractor][names[request]] = arrays
    return takes


def _label(extractor: Extractor) -> str:
    """Of its outputs within a recording's entry in the cache."""
    return digest(extractor)[:16]


def _hear_batch(
    batch: list[tuple[Request, str, dict[Extractor, str]]], analysis: Analysis, cache: Cache
) -> list[Take]:
    """Should two runs extend one entry at once, the loser's part is computed again next time."""
    takes = []
    for (path, part, task), key, labels in batch:
        take = hear(path, {task: list(labels)}, analysis, part)[task]
        new: Arrays = {}
        for extractor in labels.keys() & take.features.keys():
            new |= nest(labels[extractor], take.features[extractor])
        if new:
            cache.put(key, (cache.get(key) or {}) | new)
        takes.append(take)
    return takes
