"""From a corpus and a task to the visits that take part, with their features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from voxpath.arrays import Array
from voxpath.audio.read import read
from voxpath.cache import Cache, digest
from voxpath.corpora.base import Corpus
from voxpath.corpora.table import fold
from voxpath.corpora.task import Task
from voxpath.errors import AudioError, CorpusError
from voxpath.evaluation.extraction import Extracted, extract
from voxpath.features.extractor import Clinical, Extractor
from voxpath.features.screening import Profile, Screen
from voxpath.features.voice import MAX_RATE, Analysis
from voxpath.methods.base import Rows
from voxpath.parallel import Chore
from voxpath.training.cohort import Cohort
from voxpath.visits import SEX_CODES, Exclusion, Visit

_SAME_AUDIO = 0.15
"""Outlines that nowhere differ by more than this come from one recording."""


@dataclass(frozen=True)
class Selection:
    """The visits that belong to a task, in a fixed order."""

    visits: list[Visit]
    y: Array
    classes: list[str]
    utterances: list[str]
    excluded: list[Exclusion]
    notes: list[str]

    @property
    def speakers(self) -> Array:
        return np.array([fold(visit.speaker) for visit in self.visits], str)

    @property
    def counts(self) -> dict[str, int]:
        return dict(
            zip(
                self.classes, np.bincount(self.y, minlength=len(self.classes)).tolist(), strict=True
            )
        )

    def without(self, exclusions: list[Exclusion]) -> "Selection":
        gone = {exclusion.visit for exclusion in exclusions}
        keep = [i for i, visit in enumerate(self.visits) if visit.id not in gone]
        visits = [self.visits[i] for i in keep]
        return Selection(
            visits,
            self.y[keep],
            self.classes,
            self.utterances,
            exclusions + self.excluded,
            self.notes,
        )


@dataclass(frozen=True)
class Dataset:
    """A selection whose recordings have all been read."""

    selection: Selection
    cohort: Cohort
    analysis: Analysis
    data_hash: str
    """Of the audio, labels, speakers and metadata."""

    def profiles(self, utterance: int) -> list[Profile]:
        visits = self.cohort.rows.features[Screen()]
        return [Profile(*takes[utterance]["profile"].tolist()) for takes in visits]


def select(corpus: Corpus, task: Task, utterances: Sequence[str] | None) -> Selection:
    """List the corpus and classify its visits, without touching the audio."""
    listing = corpus.load(utterances or ())
    offered = sorted({name for visit in listing.visits for name in visit.recordings})
    wanted = list(dict.fromkeys(utterances or offered))
    if not offered or not set(wanted) <= set(offered):
        raise CorpusError(f"{corpus.name} has recordings of {offered}, but the run needs {wanted}")
    task = task.for_visits(listing.visits)
    visits, y, excluded = [], [], list(listing.excluded)
    for visit in sorted(listing.visits, key=lambda v: (fold(v.speaker), fold(v.id))):
        label = task.classify(visit, wanted)
        if isinstance(label, str):
            excluded.append(Exclusion(visit.id, label))
        else:
            visits.append(visit)
            y.append(label)
    return Selection(visits, np.array(y, int), task.names, wanted, excluded, listing.notes)


def load(
    selection: Selection,
    extractors: Sequence[Extractor],
    analysis: Analysis,
    cache: Cache,
    meanwhile: Chore = None,
) -> Dataset:
    """Extract features, and leave out visits whose audio is unreadable or belongs to another."""
    extractors = list(dict.fromkeys([Screen(), Clinical(), *extractors]))
    paths = [visit.recordings[name] for visit in selection.visits for name in selection.utterances]
    # The first recording's rate is nearly always everyone's, which saves a pass over the files.
    heard = _limited(analysis, _first_rate(paths))
    found = extract(paths, extractors, heard, cache, meanwhile)
    rates = {
        int(Profile(*e.features[Screen()]["profile"]).rate) for e in found.values() if not e.fault
    }
    if rates and heard != (heard := _limited(analysis, min(rates))):
        found = extract(paths, extractors, heard, cache)
    faults = [
        Exclusion(visit.id, fault, str(visit.recordings[name]))
        for visit in selection.visits
        for name in selection.utterances
        if (fault := found[visit.recordings[name]].fault)
    ]
    selection = selection.without(faults)
    copies = _copies(selection, found)
    selection = selection.without(copies)
    if len(rates) > 1 and heard.rate_limit:
        selection.notes.append(
            f"Sample rates differ ({min(rates)} to {max(rates)} Hz), so all recordings were limited to "
            f"{heard.rate_limit // 2} Hz: otherwise the equipment could give the class away."
        )
    for cause, left in (
        ("an unusable recording", faults),
        ("audio that another visit has too", copies),
    ):
        selection.notes.extend(
            [f"Left out for {cause}: {len({e.visit for e in left})} visits."] * bool(left)
        )
    visits = selection.visits
    takes = [[found[visit.recordings[name]] for name in selection.utterances] for visit in visits]
    age = np.array([visit.age for visit in visits], float)
    sex = np.array([SEX_CODES.get(visit.sex, np.nan) for visit in visits])
    keys = sorted({key for visit in visits for key in visit.metadata})
    metadata = np.column_stack(
        [age, sex, *([v.metadata.get(key, np.nan) for v in visits] for key in keys)]
    )
    rows = Rows(
        {e: [[take.features[e] for take in each] for each in takes] for e in extractors}, age, sex
    )
    contents = [[take.content for take in each] for each in takes]
    data_hash = digest(contents, selection.y, selection.classes, selection.speakers, metadata)
    return Dataset(
        selection, Cohort(rows, selection.y, selection.speakers, metadata), heard, data_hash
    )


def _first_rate(paths: Sequence[Path]) -> int:
    try:
        return read(paths[0]).rate
    except AudioError:
        return 2 * MAX_RATE


def _limited(analysis: Analysis, lowest_rate: int) -> Analysis:
    """Stop a little below the poorest recording's band, so that all pass through the same filter."""
    limit = min(lowest_rate * 95 // 100, analysis.rate_limit or 2 * MAX_RATE)
    return replace(analysis, rate_limit=limit if limit < MAX_RATE else None)


def _copies(selection: Selection, found: dict[Path, Extracted]) -> list[Exclusion]:
    """Visits that share audio. One is kept if speaker and class agree, and none if they do not."""
    from scipy.spatial import KDTree

    visits, speakers = selection.visits, selection.speakers
    owners = [
        (i, visit.recordings[name])
        for i, visit in enumerate(visits)
        for name in selection.utterances
    ]
    if not owners:
        return []
    outlines = np.array([found[path].features[Screen()]["outline"] for _, path in owners])
    pairs = KDTree(outlines).query_pairs(_SAME_AUDIO, p=np.inf, output_type="ndarray")
    exclusions = {}
    for a, b in sorted(pairs.tolist()):
        first, second = owners[a][0], owners[b][0]
        conflict = "speaker" if speakers[first] != speakers[second] else ""
        conflict = conflict or ("label" if selection.y[first] != selection.y[second] else "")
        for own, other in [(b, first), (a, second)][: (first != second) + bool(conflict)]:
            reason = f"same audio under another {conflict or 'visit'}: see visit {visits[other].id}"
            exclusions[own] = Exclusion(visits[owners[own][0]].id, reason, str(owners[own][1]))
    return list(exclusions.values())


def commonest_reasons(excluded: Sequence[Exclusion]) -> list[tuple[str, int]]:
    """Exclusions counted by cause, which is the part of the reason before any colon."""
    return Counter(exclusion.reason.partition(": ")[0] for exclusion in excluded).most_common()
