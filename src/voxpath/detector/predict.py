"""Apply a detector to new recordings."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Required, TypedDict, Unpack

import msgspec
import numpy as np

from voxpath.audio.read import Source, find_recordings, name_of, read
from voxpath.decision.costs import Costs
from voxpath.decision.policy import Policy
from voxpath.detector.card import AGE_INPUT, NOT_A_DEVICE, SYNTHETIC, Card
from voxpath.detector.fitted import Fitted
from voxpath.errors import AudioError, ConfigError, ModelError
from voxpath.features.screening import Profile, profile
from voxpath.features.voice import Voice
from voxpath.methods.base import Rows
from voxpath.parallel import map_files
from voxpath.settings import parse
from voxpath.visits import REFER, REFUSED, SEX_CODES


class Options(TypedDict, total=False):
    """What can be set at prediction time."""

    age: float | None
    sex: str | None
    """`f` or `m`."""
    costs: Costs | None
    prevalence: float | None
    """The share of people with any disorder among those tested."""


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
    flags: Required[list[str]]
    synthetic_model: Required[bool]
    notice: Required[str]


@dataclass
class Take:
    """One recording, heard as a model hears it. Without a voice, there is a fault."""

    file: str | None
    utterance: str | None = None
    seconds: float | None = None
    voice: Voice | None = None
    profile: Profile | None = None
    fault: str | None = None
    flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Detector:
    """A trained model. Get one from `voxpath.load_model`."""

    card: Card
    fitted: Fitted = field(repr=False)

    @property
    def notice(self) -> str:
        """What every output of this model must say."""
        special = [SYNTHETIC] * self.card.synthetic + [AGE_INPUT] * self.fitted.method.hears_age()
        return " ".join([*special, NOT_A_DEVICE])

    def predict(
        self,
        visit: Source | Sequence[Source] | Mapping[str, Source],
        *,
        rate: float | None = None,
        **options: Unpack[Options],
    ) -> Prediction:
        """Decide on one visit: a recording, a list of them, or a mapping from utterance to recording.

        A recording is a path, a file's bytes, or an array sampled at `rate` Hz. One that cannot be
        judged gives the decision `refused` with a `reason`, and raises nothing.
        """
        return self.judge(self.hear(visit, rate), **options)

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
        visits = self.group(files, one_visit=one_visit)
        judged = map_files(
            lambda members: self.predict(members, **options), list(visits.values()), jobs
        )
        results: dict[Path, Prediction] = {}
        for (name, members), result in zip(visits.items(), judged, strict=True):
            for path in members:
                results[path] = {**result, "file": str(path), "visit": name}
        return [results[path] for path in files]

    def group(self, files: Sequence[Path], *, one_visit: bool = False) -> dict[str, list[Path]]:
        """Gather files into visits: alone, or by `<visit>-<utterance>` if the model needs several."""
        visits = defaultdict(list)
        for path in dict.fromkeys(files):
            utterance = self._utterance_in(path.stem)
            if one_visit:
                visits[str(files[0])].append(path)
            elif utterance:
                visits[str(path.parent / path.stem[: -len(utterance)].rstrip("-_ "))].append(path)
            else:
                visits[str(path)].append(path)
        return visits

    def policy(self, **options: Unpack[Options]) -> Policy:
        """The decision rule under `options`, which are checked."""
        if unknown := set(options) - set(Options.__annotations__):
            raise ConfigError(f"unknown option {sorted(unknown)}")
        age, sex, prevalence = options.get("age"), options.get("sex"), options.get("prevalence")
        if sex not in (None, *SEX_CODES) or not (age is None or 0 <= age <= 120):
            raise ConfigError("sex must be f or m, and age from 0 to 120")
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
        self, visit: Source | Sequence[Source] | Mapping[str, Source], rate: float | None = None
    ) -> list[Take]:
        """Read and screen the recordings of a visit."""
        if isinstance(visit, Mapping):
            return [self._take(source, rate, utterance) for utterance, source in visit.items()]
        sources: Any = visit if isinstance(visit, list | tuple) else [visit]
        return [self._take(source, rate, None) for source in sources]

    def judge(self, takes: list[Take], **options: Unpack[Options]) -> Prediction:
        """Decide on recordings that `hear` returned."""
        policy, classes = self.policy(**options), self.card.classes
        durations = [take.seconds for take in takes if take.seconds is not None]
        result: Prediction = {
            "file": takes[0].file if takes else None,
            "predicted": None,
            "decision": REFUSED,
            "reason": self._refusal(takes),
            "probabilities": None,
            "duration_s": sum(durations) if durations else None,
            "flags": list(dict.fromkeys(flag for take in takes for flag in take.flags)),
            "synthetic_model": self.card.synthetic,
            "notice": self.notice,
        }
        if result["reason"]:
            return result
        rows = self._rows(takes, options.get("age"), options.get("sex"))
        try:
            with np.errstate(all="ignore"):
                x = self.fitted.encode(rows)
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

    def _utterance_in(self, stem: str) -> str | None:
        """The utterance that a file's name ends with, if the model has more than one."""
        names = sorted(self.card.utterances, key=len, reverse=True) * (
            len(self.card.utterances) > 1
        )
        endings = ((name, tuple(mark + name.lower() for mark in "-_ ")) for name in names)
        return next((name for name, marks in endings if f" {stem}".lower().endswith(marks)), None)

    def _take(self, source: Source, rate: float | None, utterance: str | None) -> Take:
        take, expected = Take(name_of(source)), self.card.utterances
        try:
            sound = read(source, rate=rate)
            take.seconds, take.flags = len(sound.samples) / sound.rate, list(sound.flags)
            take.voice = Voice(sound, self.card.analysis)
        except AudioError as error:
            take.fault = str(error)
            return take
        take.profile = heard = profile(take.voice)
        alike = [
            name for name in expected if len(expected) == 1 or expected[name].kind == heard.kind
        ]
        named = utterance or self._utterance_in(Path(take.file or "").stem)
        take.utterance = named or (alike[0] if len(alike) == 1 else None)
        if take.utterance not in expected:
            take.fault = (
                heard.fault()
                or f"unclear which of {', '.join(expected)} this is; end its name with one"
            )
        else:
            wanted = expected[take.utterance]
            take.fault = heard.fault() or heard.mismatch(wanted.kind, wanted.bandwidth_hz)
        take.flags += ["some clipping"] * (heard.clipped > 0.01)
        take.flags += ["little or no periodic voice"] * (heard.voiced_fraction < 0.3)
        return take

    def _refusal(self, takes: list[Take]) -> str | None:
        for take in takes:
            if take.fault:
                return f"{take.file}: {take.fault}" if len(takes) > 1 and take.file else take.fault
        if lacking := [
            name for name in self.card.utterances if all(t.utterance != name for t in takes)
        ]:
            return (
                f"the model also needs {', '.join(lacking)} from the same visit; name the files "
                "<visit>-<utterance>, or give them together with --one-visit"
            )
        return None

    def _rows(self, takes: list[Take], age: float | None, sex: str | None) -> Rows:
        """One row per repetition. An utterance that was repeated less often is used again."""
        voices = [
            [t.voice for t in takes if t.voice and t.utterance == u] for u in self.card.utterances
        ]
        count, features = max(map(len, voices)), {}
        for extractor in self.fitted.method.extractors():
            outputs = [[extractor(voice) for voice in repetitions] for repetitions in voices]
            features[extractor] = [[each[i % len(each)] for each in outputs] for i in range(count)]
        traits = (np.nan if age is None else age, SEX_CODES.get(sex or "", np.nan))
        return Rows(features, *(np.full(count, trait, float) for trait in traits))
