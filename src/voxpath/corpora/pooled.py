"""Several corpora as one."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from voxpath.corpora.base import Corpus, Listing
from voxpath.errors import CorpusError
from voxpath.names import skeleton
from voxpath.settings import parse_kind


class Pooled(Corpus, frozen=True, tag="pooled"):
    """Visits are prefixed with the name of their part, and speakers with its kind.

    So `P01` in two sheets is one speaker: merging two people is safe, splitting one is a leak.
    """

    parts: dict[str, dict[str, Any]] = {}
    separate_speakers: bool = False
    """The parts have nobody in common, whatever codes they use."""
    utterances: dict[str, list[str]] = {}
    """For any part that should offer only some of the run's utterances, those."""

    def members(self) -> list[Corpus]:
        return [parse_kind(part, Corpus, f"corpus.parts.{key}") for key, part in self.parts.items()]

    def present(self) -> bool:
        return True

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        pooled = Listing()
        speakers: dict[tuple[str, str], str] = {}
        parts_of = defaultdict(set)
        for part, corpus in zip(self.parts, self.members(), strict=True):
            listing = _load(part, corpus, self.utterances.get(part, utterances))
            prefix = part if self.separate_speakers else corpus.name
            for visit in listing.visits:
                person = (prefix, skeleton(visit.speaker))
                speaker = speakers.setdefault(person, f"{prefix}:{visit.speaker}")
                parts_of[speaker].add(part)
                pooled.visits.append(
                    dataclasses.replace(
                        visit, id=f"{part}:{visit.id}", speaker=speaker, corpus=part
                    )
                )
            pooled.excluded += [
                dataclasses.replace(e, visit=f"{part}:{e.visit}") for e in listing.excluded
            ]
            pooled.notes += listing.notes
        if shared := sum(len(parts) > 1 for parts in parts_of.values()):
            pooled.notes.append(
                f"{shared} speaker codes occur in several parts, and each was taken for one person. "
                "If the parts have nobody in common, set +corpus.separate_speakers=true."
            )
        return pooled


def _load(part: str, corpus: Corpus, utterances: Sequence[str]) -> Listing:
    try:
        return corpus.load(utterances)
    except CorpusError as error:  # its advice must name the part's own settings
        settings = "|".join(corpus.__struct_fields__) or "kind"
        advice = re.sub(rf"(?<![\w/])corpus\.(?={settings})", f"++corpus.parts.{part}.", str(error))
        raise CorpusError(advice) from error
