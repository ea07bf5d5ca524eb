"""Features of many recordings, through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voxpath.arrays import Arrays
from voxpath.audio.read import content_hash, read
from voxpath.cache import Cache, digest, source_digest
from voxpath.errors import AudioError
from voxpath.features.extractor import Extractor
from voxpath.features.voice import Analysis, Voice
from voxpath.parallel import Chore, run_jobs

_BATCH = 16


@dataclass
class Extracted:
    """One recording's features, or why it has none."""

    content: str
    features: dict[Extractor, Arrays]
    fault: str | None = None


def extract(
    paths: Sequence[Path],
    extractors: Sequence[Extractor],
    analysis: Analysis,
    cache: Cache,
    meanwhile: Chore = None,
) -> dict[Path, Extracted]:
    """Read what the cache has, and have the workers compute and store the rest."""
    code = source_digest("audio", "features")
    keys = {extractor: digest(extractor, code, analysis) for extractor in extractors}
    results, pending = {}, []
    for path in dict.fromkeys(paths):
        try:
            content = content_hash(path)
        except AudioError as error:
            results[path] = Extracted("", {}, str(error))
            continue
        entries = {extractor: digest(content, key) for extractor, key in keys.items()}
        found = {
            e: arrays for e, entry in entries.items() if (arrays := cache.get(entry)) is not None
        }
        results[path] = Extracted(content, found)
        if missing := {e: entry for e, entry in entries.items() if e not in found}:
            pending.append((path, missing))
    batches = [
        ([(path.absolute(), missing) for path, missing in pending[i : i + _BATCH]], analysis, cache)
        for i in range(0, len(pending), _BATCH)
    ]
    outcomes = (
        each for batch in run_jobs(_compute, batches, "Features", meanwhile) for each in batch
    )
    for (path, _), outcome in zip(pending, outcomes, strict=True):
        if isinstance(outcome, str):
            results[path].fault = outcome
        else:
            results[path].features |= outcome
    return results


def _compute(
    batch: list[tuple[Path, dict[Extractor, str]]], analysis: Analysis, cache: Cache
) -> list[dict[Extractor, Arrays] | str]:
    outcomes: list[dict[Extractor, Arrays] | str] = []
    for path, entries in batch:
        try:
            voice = Voice(read(path), analysis)
        except AudioError as error:
            outcomes.append(str(error))
            continue
        features = {}
        for extractor, entry in entries.items():
            features[extractor] = {key: array.copy() for key, array in extractor(voice).items()}
            cache.put(entry, features[extractor])
        outcomes.append(features)
    return outcomes
