"""Get a corpus onto this machine."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from voxpath.corpora.base import Corpus
from voxpath.corpora.transfer import import_copy
from voxpath.errors import ConfigError, CorpusError
from voxpath.settings import parse_kind
from voxpath.visits import Visit


def fetch(
    name: str,
    *,
    source: str | os.PathLike[str] | None = None,
    utterances: Sequence[str] = ("a_n", "phrase"),
    **settings: Any,
) -> Path:
    """Download a corpus unless it is there, or import the copy at `source`. Returns its folder.

    `settings` are those of the corpus's configuration file, such as the address of a mirror.
    """
    if name in ("own", "pooled"):
        raise ConfigError(f"{name} is not a corpus that can be fetched")
    corpus = parse_kind({"kind": name} | settings, Corpus, "corpus")
    if source is not None:
        import_copy(corpus, Path(source), utterances)
        return corpus.folder
    with suppress(CorpusError):  # present, but without these utterances
        if corpus.present() and corpus.list_visits(utterances).visits:
            return corpus.folder
    corpus.fetch(utterances)
    return corpus.folder


def list_visits(name: str, *, utterances: Sequence[str] = ("a_n",)) -> list[Visit]:
    """The visits of a corpus that have all of `utterances`. A missing corpus is fetched."""
    visits = parse_kind({"kind": name}, Corpus, "corpus").load(utterances).visits
    return [visit for visit in visits if set(utterances) <= set(visit.recordings)]
