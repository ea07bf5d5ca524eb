"""Apply a detector to new recordings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Required, TypeAlias, TypedDict, Unpack

import msgspec
import numpy as np

from voxpath.audio.find import find_recordings
from voxpath.audio.read import Source, name_of
from voxpath.decision.costs import Costs
from voxpath.decision.policy import Policy
from voxpath.detector.card import AGE_INPUT, NOT_A_DEVICE, SYNTHETIC, Card
from voxpath.detector.fitted import Fitted
from voxpath.detector.grouping import group_visits, utterance_in
from voxpath.errors import ConfigError, ModelError
from voxpath.features.extractor import Extractor
from voxpath.hearing.session import hear
from voxpath.hearing.take import Take
from voxpath.methods.base import Rows
from voxpath.parallel import map_files
from voxpath.parts import GivenSpan, Part
from voxpath.settings import parse
from voxpath.visits import REFER, REFUSED, SEX_CODES, sex_from

Recordings: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]
Heard: TypeAlias = list[dict[str | None, Take]]
"""For each recording of a visit its takes by utterance, which is None where that is unclear."""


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


class Prediction(TypedDict, total=False):
    """The result for one visit."""

    file: str | None
    visit: str
    """From `predict_many`: files with the same value were judged together."""
    predicted: Required[str | None]
    decision: Required[str]
    reason: Required[str | None]
    probabilities: Required[dict[str, float] | None]
    severity: float
    duration_s: Required[float | None]
    segments: Required[list[dict[str, float | str]]]
    """Of `file`."""
    flags: Required[list[str]]
    synthetic_model: Required[bool]
    notice: Required[str]


@dataclass(frozen=True)
class Detector:
    """A trained model. Get one from `voxpath.load_model`."""

    card: Card
    fitted: Fitted = field(repr=False)

    @property
    def notice(self) -> str:
        """What every output of this model must say."""
        special = {SYNTHETIC: self.card.synthetic, AGE_INPUT: self.fitted.method.hears_age()}
        return " ".join([*(text for text, applies in special.items() if applies), NOT_A_DEVICE])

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
        if not (age is None or 0 <= age <= 120):
            raise ConfigError(f"age must be from 0 to 120, not {age:g}")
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
        extractors = [*self.extractors().values(), *also]
        needs, heard = self.card.utterances, []
        for utterance, source in given:
            named = utterance or utterance_in(name_of(source) or "", needs)
            tasks = {
                u: need.task(u) for u, need in needs.items() if u == named or named not in needs
            }
            wanted = dict.fromkeys(tasks.values(), extractors)
            takes = hear(source, wanted, self.card.analysis, part, rate)
            heard.append(self._assign({u: takes[task] for u, task in tasks.items()}, named))
        return heard

    def judge(self, heard: Heard, **options: Unpack[Options]) -> Prediction:
        """Decide on what `hear` returned."""
        policy, classes = self.policy(**options), self.card.classes
        takes = [take for _, take in pairs(heard)]
        cautions = (take.cautions(self.card.utterances.get(u or "")) for u, take in pairs(heard))
        firsts = (next(iter(each.values())) for each in heard)
        durations = [take.seconds for take in firsts if take.seconds is not None]
        result: Prediction = {
            "file": takes[0].file if takes else None,
            "predicted": None,
            "decision": REFUSED,
            "reason": self._refusal_of_visit(heard),
            "probabilities": None,
            "duration_s": sum(durations) if durations else None,
            "segments": _segments(heard[0]) if heard else [],
            "flags": list(dict.fromkeys(flag for each in cautions for flag in each)),
            "synthetic_model": self.card.synthetic,
            "notice": self.notice,
        }
        if result["reason"]:
            return result
        rows = self._rows(heard, options.get("age"), sex_of(options))
        try:
            with np.errstate(all="ignore"):
                x = self.fitted.transform(rows)
                decided = self.fitted.decide(
                    self.fitted.score(x).mean(axis=0, keepdims=True), policy
                )
                grades = self.fitted.grades(x)
            probabilities = np.asarray_chkfinite(decided.probabilities[0], float).tolist()
            result["probabilities"] = dict(zip(classes, probabilities, strict=True))
        except (ValueError, KeyError, IndexError, TypeError, ArithmeticError) as error:
            raise ModelError(
                f"the weights of {self.card.name} do not fit its card ({error!r})"
            ) from error
        result["predicted"] = classes[decided.predicted[0]]
        result["decision"] = [*classes, REFER][decided.action[0]]
        if "severity" in grades:
            result["severity"] = float(grades["severity"].mean())
        return result

    def refusal(self, utterance: str | None, take: Take) -> str | None:
        """Why this model cannot judge a take as that utterance."""
        expected = self.card.utterances
        if utterance in expected:
            return take.refusal(expected[utterance])
        return (
            take.refusal()
            or f"unclear which of {', '.join(expected)} this is; end its name with one"
        )

    def _assign(self, takes: dict[str, Take], named: str | None) -> dict[str | None, Take]:
        """Which of the utterances that one recording was heard for it serves: by name, or by sound."""
        needs, first = self.card.utterances, next(iter(takes))
        if named or len(needs) == 1:
            return {named or first: takes[first]}
        served: dict[str | None, Take] = {}
        for name, take in takes.items():
            task = needs[name].task(name)
            rivals = [u for u in needs if u != name and needs[u].kind == needs[name].kind]
            if rivals:  # only /a/ and the other vowels can be told apart
                fits = take.kind == task and all(needs[u].task(u) != task for u in rivals)
            else:
                fits = take.kind != "other" and (take.kind == "speech") == (task == "speech")
            if fits:
                served[name] = take
        return served or {None: takes[first]}

    def _refusal_of_visit(self, heard: Heard) -> str | None:
        for utterance, take in pairs(heard):
            if reason := self.refusal(utterance, take):
                return f"{take.file}: {reason}" if len(heard) > 1 and take.file else reason
        present = {utterance for utterance, _ in pairs(heard)}
        lacking = [name for name in self.card.utterances if name not in present]
        if not lacking:
            return None
        if heard and utterance_in(pairs(heard)[0][1].file or "", self.card.utterances):
            advice = "no file given is clearly that one. Put a visit's files in one folder"
        else:
            advice = "record all in one file, name the files <visit>-<utterance>"
        return (
            f"the model also needs {', '.join(lacking)} from the same visit; {advice}, "
            "or give them alone with --one-visit"
        )

    def _rows(self, heard: Heard, age: float | None, sex: str | None) -> Rows:
        """One row per repetition. An utterance that was repeated less often is used again."""
        repetitions = [
            [takes[name] for takes in heard if name in takes] for name in self.card.utterances
        ]
        count = max(map(len, repetitions))
        visits = [[takes[i % len(takes)] for takes in repetitions] for i in range(count)]
        features = {
            asked: [[take.features[trained_on] for take in takes] for takes in visits]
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


def pairs(heard: Heard) -> list[tuple[str | None, Take]]:
    """Every take of a visit, with its utterance."""
    return [pair for takes in heard for pair in takes.items()]


def _segments(takes: Mapping[str | None, Take]) -> list[dict[str, float | str]]:
    return [segment.listed() for segment in next(iter(takes.values())).segments]
