"""Which visits take part in an experiment, and in which class."""

import math
import re
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Literal

from msgspec.structs import replace

from voxpath.errors import CorpusError
from voxpath.names import canonical
from voxpath.settings import Settings
from voxpath.visits import HEALTHY, PATHOLOGICAL, REFER, REFUSED, Visit

_RESERVED = (HEALTHY, REFER, REFUSED)


class Task(Settings, frozen=True):
    """Healthy against one or more classes of disorder, ratings, or both."""

    classes: dict[str, list[str]] = {}
    """The diagnoses in each class; `*` is a wildcard. If empty, each diagnosis is its own class."""
    sex: Literal["f", "m"] | None = None
    ratings: list[str] | None = None
    """The scales to predict as well, the main one first; by default all that the corpus has."""
    gaps: bool = False
    """Keep the visits that have only some of the utterances. Each head trains on those it can."""

    def __post_init__(self) -> None:
        for name in self.classes:
            if name in _RESERVED or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise ValueError(
                    f"class {name!r} must be an ASCII identifier other than {_RESERVED}"
                )

    def for_visits(self, visits: Sequence[Visit]) -> "Task":
        """The same task with its classes and scales spelt out. Without labels it has no classes."""
        offered = list(dict.fromkeys(scale for visit in visits for scale in visit.ratings))
        scales = offered if self.ratings is None else list(dict.fromkeys(self.ratings))
        if unknown := set(scales) - set(offered):
            raise CorpusError(f"task.ratings names {sorted(unknown)}; the corpus has {offered}")
        if not any(visit.labelled for visit in visits):
            if not scales:
                raise CorpusError("the task has nothing to predict: no labels and no ratings")
            return replace(self, classes={}, ratings=scales)
        return replace(self, classes=self.classes or self._by_label(visits), ratings=scales)

    def _by_label(self, visits: Sequence[Visit]) -> dict[str, list[str]]:
        diagnoses = sorted({canonical(name) for visit in visits for name in visit.diagnoses})
        if len(diagnoses) < 2:
            return {PATHOLOGICAL: ["*"]}
        classes: dict[str, list[str]] = {}
        for diagnosis in diagnoses:
            plain = unicodedata.normalize("NFKD", diagnosis).encode("ascii", "ignore").decode()
            name = "_".join(re.findall(r"[a-z0-9]+", plain))[:40]
            if not name[:1].isalpha():
                name = f"class_{name or len(classes) + 1}"
            while name in classes or name in _RESERVED:
                name += "_"
            classes[name] = [re.sub(r"([*?[])", r"[\1]", diagnosis)]
        return classes

    @property
    def names(self) -> list[str]:
        return [HEALTHY, *self.classes] if self.classes else []

    def classify(self, visit: Visit, utterances: Sequence[str]) -> int | str:
        """The index of the visit's class in `names`; -1 if it is only rated; or why it is left out."""
        lacking = [u for u in utterances if u not in visit.recordings]
        if lacking and (not self.gaps or len(lacking) == len(utterances)):
            return f"no recording of {', '.join(lacking)}"
        if self.sex and visit.sex != self.sex:
            return f"the task is for sex {self.sex} only"
        if not visit.labelled:
            ratings = [visit.ratings.get(scale, math.nan) for scale in self.ratings or ()]
            return -1 if ratings and not any(map(math.isnan, ratings)) else "no label"
        hits = [k for k in range(1, len(self.names)) if self.diagnosis_in(visit, k)]
        if len(hits) > 1:
            return f"falls in several classes: {', '.join(self.names[i] for i in hits)}"
        if visit.diagnoses and not hits:
            return f"diagnosis outside the task: {', '.join(visit.diagnoses)}"
        return hits[0] if hits else 0

    def diagnosis_in(self, visit: Visit, index: int) -> str | None:
        """The first of a visit's diagnoses that belongs to that class of `names`."""
        patterns = [canonical(pattern) for pattern in self.classes.get(self.names[index], [])]
        matching = (
            d for d in visit.diagnoses if any(fnmatchcase(canonical(d), p) for p in patterns)
        )
        return next(matching, None)
