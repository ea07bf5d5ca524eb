"""The visits that take part in a run, and those that do not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from voxpath.arrays import Array
from voxpath.corpora.base import Listing
from voxpath.corpora.task import Task
from voxpath.decision.policy import Policy
from voxpath.detector.targets import Classes, Ratings, Target
from voxpath.errors import CorpusError
from voxpath.features.analysis import Analysis
from voxpath.features.extractor import Extractor
from voxpath.features.variants import Variant, varied
from voxpath.hearing.cached import Request
from voxpath.hearing.take import Need
from voxpath.methods.base import Rows
from voxpath.names import canonical
from voxpath.parts import Part, VoiceTask, task_named
from voxpath.splits import shuffle_between_speakers
from voxpath.visits import HEALTHY, SEX_CODES, Exclusion, Visit


@dataclass(frozen=True)
class Dataset:
    """Labelled visits in a fixed order. `select` makes one, and `intake.admit` adds the audio."""

    visits: list[Visit]
    y: Array
    """Each visit's class; -1 for one that has only ratings."""
    classes: list[str]
    utterances: list[str]
    rows: Rows
    excluded: list[Exclusion]
    notes: list[str]
    refused: list[tuple[Visit, int]] = field(default_factory=list)
    """Visits of the task, with their classes, that have a recording which no model would judge."""
    analysis: Analysis = field(default_factory=Analysis)
    needs: dict[str, Need] = field(default_factory=dict)
    """By utterance."""
    data_hash: str = ""
    """Of the audio, labels, speakers and metadata."""
    origin: str = ""
    """A digest of the tasks taken, and of any files that their features were read from."""
    tasks: dict[str, VoiceTask] = field(default_factory=dict)
    """By utterance, what is taken from its recordings."""
    keys: list[dict[str, str]] = field(default_factory=list)
    """By visit and utterance, what `FeatureFiles` call it."""
    scales: list[str] = field(default_factory=list)
    """Of the ratings to predict."""

    def task(self, utterance: str) -> VoiceTask:
        """Until the recordings have been heard, a guess from the name."""
        return self.tasks.get(utterance) or task_named(utterance) or "a"

    def requests_of(self, visit: Visit) -> dict[str, Request]:
        """By utterance, for those that the visit has."""
        return {
            name: Request(visit.recordings[name], visit.parts.get(name, Part()), self.task(name))
            for name in self.utterances
            if name in visit.recordings
        }

    def requests(self) -> list[Request]:
        return [request for visit in self.visits for request in self.requests_of(visit).values()]

    def having(self, utterances: Sequence[str]) -> Array:
        """Which visits have all of these."""
        return np.array([set(utterances) <= visit.recordings.keys() for visit in self.visits], bool)

    def rows_of(
        self, extractors: Sequence[Extractor], utterances: Sequence[str], variant: Variant
    ) -> Rows:
        """Every visit's row with only these features, for these utterances, in one variant."""
        columns = [self.utterances.index(name) for name in utterances]
        features = {
            each: [
                [takes[i] for i in columns] for takes in self.rows.features[varied(each, variant)]
            ]
            for each in extractors
        }
        return replace(self.rows, features=features)

    @property
    def ratings(self) -> Array:
        """Shape (visits, scales); NaN where unknown."""
        rows = [
            [visit.ratings.get(scale, np.nan) for scale in self.scales] for visit in self.visits
        ]
        return np.array(rows, float).reshape(len(self.visits), len(self.scales))

    def targets(self, policy: Policy) -> dict[Target, Array]:
        """What the run predicts, each with its true values. Ratings come first, and rank methods."""
        targets: dict[Target, Array] = {}
        if self.scales:
            targets[Ratings(tuple(self.scales))] = self.ratings
        if self.classes:
            targets[Classes(policy)] = self.y
        return targets

    def shuffled(self, seed: int) -> "Dataset":
        """With each speaker's class and ratings taken from another: a control that must score chance."""
        donors = shuffle_between_speakers(self.speakers, np.arange(len(self.y)), seed)
        visits = [
            replace(visit, ratings=self.visits[donor].ratings, raters=self.visits[donor].raters)
            for visit, donor in zip(self.visits, donors, strict=True)
        ]
        return replace(self, visits=visits, y=self.y[donors])

    @property
    def speakers(self) -> Array:
        return np.array([canonical(visit.speaker) for visit in self.visits], str)

    @property
    def counts(self) -> dict[str, int]:
        return {name: int(np.sum(self.y == k)) for k, name in enumerate(self.classes)}

    @property
    def labels(self) -> dict[str, dict[str, int]]:
        """The labels that make up each class, commonest first, with their numbers of visits."""
        counts: list[Counter[str]] = [Counter() for _ in self.classes]
        for visit, k in zip(self.visits, self.y, strict=True):
            if k >= 0:
                counts[k][visit.label] += 1
        return {name: dict(c.most_common()) for name, c in zip(self.classes, counts, strict=True)}

    def refusals(self, corpus: str | None = None) -> dict[str, int]:
        """How many visits of each class were refused, in one part of a pooled corpus or in all."""
        counts = Counter(k for visit, k in self.refused if corpus in (None, visit.corpus))
        return {name: counts[k] for k, name in enumerate(self.classes)}

    def without(self, exclusions: list[Exclusion]) -> "Dataset":
        gone = {exclusion.visit for exclusion in exclusions}
        keep = np.array([i for i, visit in enumerate(self.visits) if visit.id not in gone], int)
        return replace(
            self,
            visits=[self.visits[i] for i in keep],
            y=self.y[keep],
            rows=self.rows.subset(keep),
            excluded=exclusions + self.excluded,
        )


def select(listing: Listing, task: Task, utterances: Sequence[str] | None) -> Dataset:
    """Classify a corpus's visits, without touching the audio."""
    offered = sorted({name for visit in listing.visits for name in visit.recordings})
    wanted = list(dict.fromkeys(utterances or offered))
    if not offered or not set(wanted) <= set(offered):
        raise CorpusError(f"the corpus has recordings of {offered}, but the run needs {wanted}")
    task = task.for_visits(listing.visits)
    visits, y, excluded = [], [], list(listing.excluded)
    for visit in sorted(listing.visits, key=lambda v: (canonical(v.speaker), canonical(v.id))):
        label = task.classify(visit, wanted)
        if isinstance(label, str):
            excluded.append(Exclusion(visit.id, label))
        else:
            if label >= 0 and not visit.label:
                visit = replace(visit, label=task.diagnosis_in(visit, label) or HEALTHY)
            visits.append(visit)
            y.append(label)
    rows = _rows_without_features(visits)
    return Dataset(
        visits,
        np.array(y, int),
        task.names,
        wanted,
        rows,
        excluded,
        listing.notes,
        scales=task.ratings or [],
    )


def _rows_without_features(visits: list[Visit]) -> Rows:
    age = np.array([visit.age for visit in visits], float)
    sex = np.array([SEX_CODES.get(visit.sex, np.nan) for visit in visits])
    keys = sorted({key for visit in visits for key in visit.metadata})
    others = ([visit.metadata.get(key, np.nan) for visit in visits] for key in keys)
    return Rows({}, age, sex, np.column_stack([age, sex, *others]))


def commonest_reasons(excluded: Sequence[Exclusion]) -> list[tuple[str, int]]:
    """Exclusions counted by cause, which is the part of the reason before any colon."""
    return Counter(exclusion.reason.partition(": ")[0] for exclusion in excluded).most_common()
