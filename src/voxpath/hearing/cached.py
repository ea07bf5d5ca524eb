"""`hear` for the many recordings of a training run: through the cache, on the workers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from voxpath.audio.read import content_hash
from voxpath.cache import Cache, digest
from voxpath.errors import AudioError
from voxpath.features.extractor import Extractor
from voxpath.features.screening import Screen
from voxpath.features.voice import Analysis
from voxpath.hearing.files import FeatureFiles
from voxpath.hearing.take import Take, hear
from voxpath.parallel import Chore, run_jobs
from voxpath.versions import features_digest

_BATCH = 16


def contents_of(paths: Sequence[Path]) -> dict[Path, str]:
    """A digest of each file; empty for one that cannot be opened, of which `hear` gives the cause."""
    contents = {}
    for path in dict.fromkeys(paths):
        try:
            contents[path] = content_hash(path)
        except AudioError:
            contents[path] = ""
    return contents


def hear_all(
    contents: Mapping[Path, str],
    extractors: Sequence[Extractor],
    analysis: Analysis,
    cache: Cache,
    files: FeatureFiles | None = None,
    meanwhile: Chore = None,
) -> dict[Path, Take]:
    """Read what `files` or the cache have, and have the workers compute the rest. Both gain it."""
    keys = {e: digest(e, features_digest(), analysis) for e in (Screen(), *extractors)}
    filed = {e: files.of(e, analysis) if files else {} for e in keys}
    takes, pending = {}, []
    for path, content in contents.items():
        entries = {extractor: digest(content, key) for extractor, key in keys.items()}
        stored = {e: filed[e].get(content) or cache.get(key) for e, key in entries.items()}
        found = {e: arrays for e, arrays in stored.items() if arrays is not None}
        takes[path] = Take(str(path), features=found)
        missing = {e: key for e, key in entries.items() if e not in found}
        refused = Screen() in found and takes[path].refusal()
        if missing and not refused:
            pending.append((path, missing if content else {}))
    jobs = [(path.absolute(), missing) for path, missing in pending]
    batches = [(jobs[i : i + _BATCH], analysis, cache) for i in range(0, len(jobs), _BATCH)]
    heard = (t for batch in run_jobs(_hear_batch, batches, "Features", meanwhile) for t in batch)
    for (path, _), new in zip(pending, heard, strict=True):
        takes[path] = Take(str(path), features=takes[path].features | new.features, error=new.error)
    for path, take in takes.items():
        for extractor, arrays in take.features.items():
            filed[extractor][contents[path]] = arrays
    return takes


def _hear_batch(
    batch: list[tuple[Path, dict[Extractor, str]]], analysis: Analysis, cache: Cache
) -> list[Take]:
    takes = []
    for path, entries in batch:
        take = hear(path, [extractor for extractor in entries if extractor != Screen()], analysis)
        for extractor in entries.keys() & take.features.keys():
            cache.put(entries[extractor], take.features[extractor])
        takes.append(take)
    return takes
