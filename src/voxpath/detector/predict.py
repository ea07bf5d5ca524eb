"""Apply a detector to new recordings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Required, TypeAlias, TypedDict, Unpack

import msgspec
import numpy as np

from voxpath.arrays import Array, Arrays
from voxpath.audio.find import find_recordings
from voxpath.audio.read import Source
from voxpath.decision.costs import Costs
from voxpath.decision.doubt import advice
from voxpath.decision.policy import Policy
from voxpath.detector.card import AGE_INPUT, NOT_A_DEVICE, SYNTHETIC, Card
from voxpath.detector.fitted import Fitted
from voxpath.detector.grouping import group_visits
from voxpath.detector.heads import Head
from voxpath.detector.matching import (
    Heard,
    cautions,
    choose_head,
    hear_utterances,
    pairs,
    usable_takes,
    why_refused,
)
from voxpath.detector.targets import Classes, Ratings
from voxpath.errors import ConfigError, ModelError
from voxpath.features.extractor import Extractor
from voxpath.features.variants import varied
from voxpath.hearing.session import Session
from voxpath.hearing.take import Take
from voxpath.methods.base import Rows
from voxpath.parallel import map_files
from voxpath.parts import GivenSpan, Part
from voxpath.settings import parse
from voxpath.visits import MAX_AGE, RATED, REFER, REFUSED, SEX_CODES, sex_from

Recordings: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]


class Options(TypedDict, total=False):
    """What can be set at prediction time."""

    age: float | None
    sex: str | None
    """`f` or `m`, also in capitals or in full."""
    costs: Costs | None
    prevalence: float | None
    """The share of people with any disorder among those tested."""
    channel: int | None
    """From 1. By default, the one that holds the voice."""
    span: GivenSpan | Sequence[GivenSpan] | None
    """The segments, in place of those that voxpath would find."""


class Rating(TypedDict):
    """A grade, and the interval that holds the true one for 90% of unseen speakers."""

    value: float
    low: float
    high: float


class Prediction(TypedDict, total=False):
    """The result for one visit."""

    file: str | None
    visit: str
    """From `predict_many`: files with the same value were judged together."""
    predicted: Required[str | None]
    decision: Required[str]
    """A class, `refer` or `refused`; `rated` from a model that has no classes."""
    reason: Required[str | None]
    """Why it was refused, or what about the recording had it referred."""
    probabilities: Required[dict[str, float] | None]
    ratings: Required[dict[str, Rating] | None]
    head: Required[str | None]
    severity: float
    duration_s: Required[float | None]
    segments: Required[list[dict[str, float | str]]]
    """Of `file`."""
    flags: Required[list[str]]
    synthetic_model: Required[bool]
    notice: Required[str]


class Scored(NamedTuple):
    """What a method makes of one visit, before calibration."""

    scores: Array
    doubts: Arrays
    """Like `scores`, with one row: the mean over repetitions."""
    grades: Arrays


@dataclass(frozen=True)
class Detector:
    """A trained model. Get one from `voxpath.load_model`."""

    card: Card
    fits: Mapping[str, Mapping[str, Fitted]] = field(repr=False)
    """By head and target."""
    marks: Array | None = field(default=None, repr=False, compare=False)
    """Of its training visits. A model of format 1 has none."""

    @property
    def fitted(self) -> Fitted:
        """The first head's first fit. The others hear the same kinds of input."""
        return next(iter(self.fits[self.card.heads[0].name].values()))

    @property
    def notice(self) -> str:
        """What every output of this model must say."""
        special = {SYNTHETIC: self.card.synthetic, AGE_INPUT: self.fitted.method.hears_age()}
        return " ".join([*(text for text, applies in special.items() if applies), NOT_A_DEVICE])

    def prevalence(self, policy: Policy) -> float | None:
        """The share of people with a disorder that its probabilities assume; None without classes."""
        fitted = self.fits[self.card.heads[0].name].get(Classes.name)
        return float(1 - policy.prior(fitted.arrays["policy.mix"])[0]) if fitted else None

    def extractors(self) -> dict[Extractor, Extractor]:
        """Each extractor that the method asks for, with the version that it was trained on."""
        return {
            extractor: extractor.at_version(self.card.extractor_versions[extractor.kind])
            for extractor in self.fitted.method.extractors()
        }

    def predict(
        self,
        visit: Recordings,
        *,
        rate: float | None = None,
        **options: Unpack[Options],
    ) -> Prediction:
        """Decide on one visit: a recording, a list of them, or a mapping from utterance to recording.

        A recording is a path, a file's bytes, or an array sampled at `rate` Hz. One that cannot be
        judged gives the decision `refused` with a `reason`, and raises nothing.
        """
        self.policy(**options)  # a wrong option is reported before the long work
        return self.judge(self.hear(visit, part_of(options), rate), **options)

    def predict_many(
        self,
        paths: Iterable[str | os.PathLike[str]],
        *,
        one_visit: bool = False,
        jobs: int = -1,
        **options: Unpack[Options],
    ) -> list[Prediction]:
        """Decide on files and folders in parallel. Each file gets the result of its visit, in order."""
        self.policy(**options)
        files = find_recordings(paths)
        visits = group_visits(files, self.card.utterances, one_visit=one_visit)
        if len(visits) > 1 and self.fitted.method.hears_age():
            raise ConfigError(
                f"this model takes age and sex as inputs, and one age cannot serve {len(visits)} "
                "visits; give it one visit at a time"
            )
        part = part_of(options)

        def judge_visit(name: str) -> dict[Path, Prediction]:
            heard = self.hear(visits[name], part)
            result = self.judge(heard, **options)
            return {
                path: {**result, "file": str(path), "visit": name, "segments": _segments(takes)}
                for path, takes in zip(visits[name], heard, strict=True)
            }

        results = {
            path: result
            for judged in map_files(judge_visit, list(visits), jobs)
            for path, result in judged.items()
        }
        return [results[path] for path in files]

    def policy(self, **options: Unpack[Options]) -> Policy:
        """The decision rule under `options`, which are checked."""
        if unknown := set(options) - set(Options.__annotations__):
            raise ConfigError(f"unknown option {sorted(unknown)}")
        part_of(options)
        age, sex, prevalence = options.get("age"), sex_of(options), options.get("prevalence")
        if not (age is None or 0 <= age <= MAX_AGE):
            raise ConfigError(f"age must be from 0 to {MAX_AGE}, not {age:g}")
        if self.fitted.method.hears_age() and (age is None or sex is None):
            raise ConfigError("this model takes age and sex as inputs, so give both")
        given = {
            "costs": options.get("costs"),
            "prevalence": None if prevalence is None else float(prevalence),
        }
        changes = {key: value for key, value in given.items() if value is not None}
        return parse(
            msgspec.to_builtins(self.card.policy) | msgspec.to_builtins(changes), Policy, ""
        )

    def hear(
        self,
        visit: Recordings,
        part: Part,
        rate: float | None = None,
        also: Sequence[Extractor] = (),
    ) -> Heard:
        """Take the recordings of a visit to this model's features, and to those `also` wanted."""
        given: list[tuple[str | None, Any]]
        if isinstance(visit, Mapping):
            given = list(visit.items())
        elif isinstance(visit, list | tuple):
            given = [(None, source) for source in visit]
        else:
            given = [(None, visit)]
        return self.hear_parts([(name, source, part) for name, source in given], rate, also)

    def hear_parts(
        self,
        given: Sequence[tuple[str | None, Source | Session, Part]],
        rate: float | None = None,
        also: Sequence[Extractor] = (),
    ) -> Heard:
        """`hear`, for recordings that each have their own part and, if it is known, utterance."""

        def hear_for(head: Head) -> Heard:
            own = [varied(each, head.variant()) for each in self.extractors().values()]
            return [
                hear_utterances(self.card, source, name, [*own, *also], part, rate)
                for name, source, part in given
            ]

        heard = hear_for(self.card.heads[0])
        head = choose_head(self.card, heard)
        if head and head.variant() != self.card.heads[0].variant():
            return hear_for(head)
        return heard

    def judge(self, heard: Heard, **options: Unpack[Options]) -> Prediction:
        """Decide on what `hear` returned."""
        policy, head = self.policy(**options), choose_head(self.card, heard)
        takes = [take for _, take in pairs(heard)]
        firsts = (next(iter(each.values())) for each in heard)
        durations = [take.seconds for take in firsts if take.seconds is not None]
        result: Prediction = {
            "file": takes[0].file if takes else None,
            "predicted": None,
            "decision": REFUSED,
            "reason": None if head else why_refused(self.card, heard),
            "probabilities": None,
            "ratings": None,
            "head": head.name if head else None,
            "duration_s": sum(durations) if durations else None,
            "segments": _segments(heard[0]) if heard else [],
            "flags": cautions(self.card, heard, head),
            "synthetic_model": self.card.synthetic,
            "notice": self.notice,
        }
        if head is None:
            return result
        fits = self.fits[head.name]
        try:
            with np.errstate(all="ignore"):
                scored = self.score(head, heard, options.get("age"), sex_of(options))
                if Ratings.name in fits:
                    self._rate(result, fits[Ratings.name], scored[Ratings.name])
                if Classes.name in fits:
                    self._decide(result, fits[Classes.name], scored[Classes.name], policy)
        except (ValueError, KeyError, IndexError, TypeError, ArithmeticError) as error:
            raise ModelError(
                f"the weights of {self.card.name} do not fit its card ({error!r})"
            ) from error
        return result

    def score(
        self, head: Head, heard: Heard, age: float | None, sex: str | None
    ) -> dict[str, Scored]:
        """By target."""
        rows, scored = self._rows(head, heard, age, sex), {}
        for target, fitted in self.fits[head.name].items():
            x = fitted.transform(rows)
            doubts = {name: each.mean(keepdims=True) for name, each in fitted.doubts(x).items()}
            scores = fitted.score(x).mean(axis=0, keepdims=True)
            scored[target] = Scored(scores, doubts, fitted.grades(x))
        return scored

    def _rate(self, result: Prediction, fitted: Fitted, scored: Scored) -> None:
        scales, doubts = self.card.scales, scored.doubts
        answer = fitted.answer(Ratings(tuple(scales)), scored.scores, doubts)
        columns = [
            np.asarray_chkfinite(answer[key][0]).tolist() for key in ("value", "low", "high")
        ]
        result["ratings"] = {
            scale: Rating(value=value, low=low, high=high)
            for scale, value, low, high in zip(scales, *columns, strict=True)
        }
        result["reason"] = advice(doubts, healthy=False)
        result["decision"] = REFER if result["reason"] else RATED

    def _decide(self, result: Prediction, fitted: Fitted, scored: Scored, policy: Policy) -> None:
        classes, (scores, doubts, grades) = self.card.classes, scored
        answer = fitted.answer(Classes(policy), scores, doubts)
        probabilities = np.asarray_chkfinite(answer["probabilities"][0], float).tolist()
        result["probabilities"] = dict(zip(classes, probabilities, strict=True))
        result["predicted"] = classes[answer["predicted"][0]]
        result["decision"] = [*classes, REFER][answer["action"][0]]
        result["reason"] = advice(doubts, healthy=answer["sure_action"][0] == 0)
        if "severity" in grades:
            result["severity"] = float(grades["severity"].mean())

    def _rows(self, head: Head, heard: Heard, age: float | None, sex: str | None) -> Rows:
        """One row per repetition. An utterance that was repeated less often is used again."""
        repetitions = list(usable_takes(self.card, heard, head).values())
        count = max(map(len, repetitions))
        visits = [[takes[i % len(takes)] for takes in repetitions] for i in range(count)]
        features = {
            asked: [
                [t.features[varied(trained_on, head.variant())] for t in each] for each in visits
            ]
            for asked, trained_on in self.extractors().items()
        }
        ages = np.full(count, np.nan if age is None else age, float)
        sexes = np.full(count, SEX_CODES.get(sex or "", np.nan))
        return Rows(features, ages, sexes, metadata=np.empty((count, 0)))


def sex_of(options: Options) -> str | None:
    """`f`, `m` or None."""
    given = options.get("sex")
    sex = sex_from(str(given or ""))
    if sex is None:
        raise ConfigError(f"sex must be f or m, not {given!r}")
    return sex or None


def part_of(options: Options) -> Part:
    return Part.of(options.get("channel"), options.get("span"))


def _segments(takes: Mapping[str | None, Take]) -> list[dict[str, float | str]]:
    return [segment.listed() for segment in next(iter(takes.values())).segments]
