"""Several corpora as one."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from voxpath.corpora.base import Corpus, Listing
from voxpath.settings import parse_kind


class Pooled(Corpus, frozen=True, tag="pooled"):
    """Visits and speakers are prefixed with the name of their corpus."""

    parts: dict[str, dict[str, Any]] = {}

    def members(self) -> list[Corpus]:
        return [parse_kind(part, Corpus, f"corpus.parts.{key}") for key, part in self.parts.items()]

    def present(self) -> bool:
        return True

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        pooled = Listing()
        for corpus in self.members():
            listing, name = corpus.load(utterances), corpus.name
            pooled.visits += [
                dataclasses.replace(v, id=f"{name}:{v.id}", speaker=f"{name}:{v.speaker}")
                for v in listing.visits
            ]
            pooled.excluded += [
                dataclasses.replace(e, visit=f"{name}:{e.visit}") for e in listing.excluded
            ]
            pooled.notes += listing.notes
        return pooled
