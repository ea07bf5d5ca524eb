"""What every corpus implements."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from voxpath.errors import CorpusError
from voxpath.settings import Settings
from voxpath.visits import Exclusion, Visit

WHOLE_SHARE = 0.85
"""Of the visits in a corpus's table. Even a full copy lacks some audio; less is called a subset."""
UNFINISHED = ".unfinished"
"""Present while a corpus is being fetched, so that part of one is never taken for the whole."""


@dataclass
class Listing:
    """The visits that a corpus can offer, and those that it cannot."""

    visits: list[Visit] = field(default_factory=list)
    excluded: list[Exclusion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def data_folder() -> Path:
    """`VOXPATH_DATA`, or `data` in the working folder."""
    return Path(os.environ.get("VOXPATH_DATA") or "data").expanduser()


class Corpus(Settings, frozen=True, tag_field="kind"):
    """A source of visits."""

    credit: ClassVar[str] = ""
    synthetic: ClassVar[bool] = False
    public: ClassVar[bool] = True
    """Visits of a corpus that is not public are never sent to a tracking server."""

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def folder(self) -> Path:
        return data_folder() / self.name

    def members(self) -> list["Corpus"]:
        """The corpora that this one is made of."""
        return [self]

    @property
    def private(self) -> bool:
        return not all(member.public for member in self.members())

    def open_kinds(self) -> list[str]:
        """The members that are published collections of real voices."""
        return [each.name for each in self.members() if each.public and not each.synthetic]

    def present(self) -> bool:
        folder = self.folder
        return any(folder.glob("[!.]*")) and not (folder / UNFINISHED).exists()

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        """Every visit, with the recordings that it has of `utterances`."""
        raise NotImplementedError

    def download(self, utterances: Sequence[str]) -> None:
        """Fill `folder`, continuing any earlier attempt."""
        raise CorpusError("it cannot be downloaded")

    def destination(self, member: Path, utterances: Sequence[str]) -> str | None:
        """Where in `folder` a file of a copy belongs, or None if it is not wanted."""
        raise CorpusError(f"{self.name} cannot be imported")

    def fetch(self, utterances: Sequence[str]) -> None:
        """`download`, with advice if that fails."""
        try:
            self.download(utterances)
        except (CorpusError, OSError) as error:
            message = (
                f"{self.name} could not be fetched into {self.folder}: {error}\n"
                f"Set VOXPATH_DATA to a folder that holds {self.name}/, "
                f"or import a copy with: voxpath fetch {self.name} --from DIR"
            )
            if (mark := self.folder / UNFINISHED).exists():
                message += f"\nTo use only the part that is already there, delete {mark}"
            raise CorpusError(message) from error

    def load(self, utterances: Sequence[str]) -> Listing:
        """`list_visits`, after fetching the corpus if it is missing."""
        if not self.present():
            self.fetch(utterances)
        return self.list_visits(utterances)
