"""A saved model on visits from elsewhere: as it is, and with its calibration refitted to them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from voxpath.arrays import Array, Arrays, nest, part
from voxpath.cache import digest
from voxpath.decision.policy import Policy
from voxpath.detector.fitted import Fitted
from voxpath.detector.heads import Head
from voxpath.detector.matching import choose_head, pairs, usable_takes, why_refused
from voxpath.detector.predict import Detector, Scored
from voxpath.detector.targets import Classes, Ratings, Target
from voxpath.evaluation.dataset import Dataset
from voxpath.evaluation.folds import Plan
from voxpath.evaluation.intake import refusal_notes
from voxpath.evaluation.outer import CLEAN, HeadOutcome, Outcome, first_answers
from voxpath.evaluation.overlap import marks_of
from voxpath.evaluation.predictions import Predictions
from voxpath.features.clinical import Clinical
from voxpath.features.fingerprint import Fingerprint
from voxpath.hearing.cached import contents_of
from voxpath.parallel import map_files
from voxpath.parts import Part
from voxpath.visits import Exclusion, Visit

MIN_SPEAKERS = 4
"""Of each class, or with ratings. A head that heard fewer keeps its calibration."""


@dataclass(frozen=True)
class Judged:
    """What a model made of one visit. Without a `head` it refused, for `reason`."""

    marks: list[int]
    head: Head | None = None
    reason: str = ""
    scored: Mapping[str, Scored] = field(default_factory=dict)
    measures: Mapping[str, Arrays] = field(default_factory=dict)
    """By utterance."""


def judge_all(
    model: Detector, dataset: Dataset, public: Collection[str], jobs: int
) -> dict[str, Judged]:
    """By visit, along the path of `predict`."""
    card, needs_age = model.card, model.fitted.method.hears_age()

    def judge(visit: Visit) -> Judged:
        heard = model.hear_parts(_given(visit, dataset, model), also=[Clinical(), Fingerprint()])
        prints = (take.features.get(Fingerprint(), {}) for _, take in pairs(heard))
        marks, head = marks_of(visit, prints, public), choose_head(card, heard)
        if head is None:
            return Judged(marks, reason=why_refused(card, heard))
        if needs_age and not (visit.sex and np.isfinite(visit.age)):
            return Judged(marks, reason="the model takes age and sex as inputs, and one is unknown")
        takes = usable_takes(card, heard, head)
        measures = {name: own[0].features[Clinical()] for name, own in takes.items()}
        return Judged(marks, head, "", model.score(head, heard, visit.age, visit.sex), measures)

    results = map_files(judge, dataset.visits, jobs)
    return {visit.id: each for visit, each in zip(dataset.visits, results, strict=True)}


def _given(visit: Visit, dataset: Dataset, model: Detector) -> list[tuple[str | None, Path, Part]]:
    """A recording has an utterance's name only if it is that one alone, and the model knows it."""
    names = defaultdict(list)
    for name, request in dataset.requests_of(visit).items():
        names[request.path, request.part].append(name)
    known = model.card.utterances
    return [
        (own[0] if len(own) == 1 and own[0] in known else None, *recording)
        for recording, own in names.items()
    ]


def without_refused(model: Detector, dataset: Dataset, judged: Mapping[str, Judged]) -> Dataset:
    """The visits that the model judged, with their measures."""
    refused = [
        (visit, label)
        for visit, label in zip(dataset.visits, dataset.y.tolist(), strict=True)
        if not judged[visit.id].head
    ]
    exclusions = [
        Exclusion(visit.id, judged[visit.id].reason, str(next(iter(visit.recordings.values()))))
        for visit, _ in refused
    ]
    rest = replace(dataset.without(exclusions), refused=refused)
    contents = contents_of(request.path for request in rest.requests())
    audio = [(contents[request.path], request.part) for request in rest.requests()]
    own = [judged[visit.id].measures for visit in rest.visits]
    utterances = [name for name in model.card.utterances if any(name in each for each in own)]
    measures = [[each.get(name, {}) for name in utterances] for each in own]
    return replace(
        rest,
        utterances=utterances,
        needs={name: model.card.utterances[name] for name in utterances},
        rows=replace(rest.rows, features={Clinical(): measures}),
        notes=rest.notes + refusal_notes(rest),
        data_hash=digest(audio, rest.y, rest.speakers, rest.rows.metadata, rest.ratings),
    )


@dataclass(frozen=True)
class External:
    """The visits that a model judged. No calibration here ever sees the visit that it answers."""

    model: Detector
    dataset: Dataset
    judged: Mapping[str, Judged]
    plan: Plan

    def as_saved(self, policy: Policy) -> Outcome:
        everyone = np.arange(len(self.dataset.visits))
        return self._outcome([(everyone, self.model.fits)], {}, policy)

    def adapted(self, policy: Policy) -> Outcome:
        """Out of fold, and with the fits that were adapted to all."""
        tests = [(test, self._refitted(train, policy)) for train, test in self.plan.splits]
        return self._outcome(tests, self._refitted(self.plan.shipped, policy), policy)

    def _outcome(
        self,
        tests: Sequence[tuple[Array, Mapping[str, Mapping[str, Fitted]]]],
        shipped: Mapping[str, dict[str, Fitted]],
        policy: Policy,
    ) -> Outcome:
        answers = defaultdict(list)
        for rows, fits in tests:
            for head in self.model.card.heads:
                if len(own := self._served(head, rows)):
                    answers[head.name].append((own, self._said(fits[head.name], own, policy)))

        def table(names: Collection[str]) -> dict[str, Predictions]:
            said = first_answers([each for name in names for each in answers[name]])
            return {CLEAN: Predictions.of(self.dataset, self.plan.fold, *said)}

        heads: dict[Head, HeadOutcome] = {
            Head(h.name, h.utterances, h.band): HeadOutcome(
                table([h.name]) if h.name in answers else {}, shipped.get(h.name, {})
            )
            for h in self.model.card.heads
        }
        return Outcome(table(list(answers)), heads, {}, {}, policy)

    def _said(self, fits: Mapping[str, Fitted], rows: Array, policy: Policy) -> Arrays:
        said: Arrays = {}
        if self.dataset.classes:
            said |= fits[Classes.name].answer(Classes(policy), *self._scored(Classes.name, rows))
        if scales := self.dataset.scales:
            own = self.model.card.scales
            ends = fits[Ratings.name].answer(Ratings(tuple(own)), *self._scored(Ratings.name, rows))
            said |= {end: each[:, list(map(own.index, scales))] for end, each in ends.items()}
        return said

    def _refitted(self, rows: Array, policy: Policy) -> dict[str, dict[str, Fitted]]:
        fits = {name: dict(own) for name, own in self.model.fits.items()}
        for target, y in self.dataset.targets(policy).items():
            known = rows[target.known(y[rows])]
            if isinstance(target, Classes):  # one prior for all heads, as in training
                target = replace(target, mix=tuple((np.bincount(y[known]) / len(known)).tolist()))
            for head in self.model.card.heads:
                fitted = fits[head.name][target.name]
                state = self._calibration(fitted, target, y, self._served(head, known))
                kept = {k: a for k, a in fitted.arrays.items() if not k.startswith("policy.")}
                fits[head.name][target.name] = replace(fitted, arrays=kept | nest("policy", state))
        return fits

    def _calibration(self, fitted: Fitted, target: Target, y: Array, rows: Array) -> Arrays:
        old, speakers = part("policy", fitted.arrays), self.dataset.speakers[rows]
        if isinstance(target, Classes):
            counts = (len(set(speakers[y[rows] == k])) for k in range(len(target.mix)))
            if min(counts) < MIN_SPEAKERS:
                return old | {"mix": np.array(target.mix)}
            return target.adapt(y[rows], self._scored(target.name, rows)[0], len(set(speakers)))
        if len(set(speakers)) < 2 * MIN_SPEAKERS:
            return old
        # The clinic may have only some of the model's scales, and the others keep their state.
        columns = list(map(self.model.card.scales.index, target.scales))
        new = target.adapt(
            y[rows], self._scored(target.name, rows)[0][:, columns], len(set(speakers))
        )
        count = len(self.model.card.scales)
        state = {"line.slope": np.ones(count), "line.bias": np.zeros(count)} | old
        state = {key: each.copy() for key, each in state.items()}
        for key, each in new.items():
            state[key][..., columns] = each
        return state

    def _served(self, head: Head, rows: Array) -> Array:
        heads = (self.judged[self.dataset.visits[row].id].head for row in rows)
        return np.asarray(rows[np.array([bool(h and h.name == head.name) for h in heads], bool)])

    def _scored(self, target: str, rows: Array) -> tuple[Array, Arrays]:
        own = [self.judged[self.dataset.visits[row].id].scored[target] for row in rows]
        doubts = {
            name: np.concatenate([each.doubts[name] for each in own]) for name in own[0].doubts
        }
        return np.vstack([each.scores for each in own], dtype=float), doubts
