"""Fill a corpus's folder from a copy or an archive."""

import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from tqdm import tqdm

from voxpath.audio.sound import MAX_BYTES
from voxpath.corpora.base import UNFINISHED, Corpus
from voxpath.errors import CorpusError
from voxpath.files import write_atomically

if TYPE_CHECKING:
    from voxpath.corpora.download import Downloader

_PAGE_STARTS = (b"<!", b"<html", b"<?xml", b"<head", b"<body")


def say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def connect() -> "Downloader":
    """Only a download pays for importing the HTTP client."""
    from voxpath.corpora.download import Downloader

    return Downloader()


def is_web_page(data: bytes) -> bool:
    """Whether a server sent, or a browser saved, a page in place of the file that was asked for."""
    return data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith(_PAGE_STARTS)


@contextmanager
def filling(corpus: Corpus) -> Iterator[None]:
    """One writer at a time, with a mark that stays until an attempt succeeds."""
    corpus.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(corpus.folder / ".lock"):
        (corpus.folder / UNFINISHED).touch()
        yield
        (corpus.folder / UNFINISHED).unlink()


def import_copy(corpus: Corpus, source: Path, utterances: Sequence[str]) -> int:
    """Copy the wanted files of a folder or archive, and of archives inside. Returns their number."""
    if not source.exists():
        raise CorpusError(f"{source}: no such folder or file")
    tree = os.walk(source, followlinks=True)
    files = sorted(Path(folder, name) for folder, _, names in tree for name in names) or [source]
    files = [path for path in files if path.is_file()]
    archives = [path for path in files if path.suffix.lower() == ".zip"]
    loose = [(path, name) for path in files if (name := corpus.destination(path, utterances))]
    if not loose and not any(_wanted_members(corpus, path, utterances) for path in archives):
        raise CorpusError(f"{source} holds no files of {corpus.name}")
    with filling(corpus):
        for path, name in tqdm(loose, "Copying", unit="file", delay=1):
            _keep(corpus.folder / name, path.stat().st_size, path.read_bytes, path)
        return len(loose) + sum(unpack(corpus, path, utterances) for path in archives)


def unpack(corpus: Corpus, archive: Path, utterances: Sequence[str]) -> int:
    """Extract the wanted members. The corpus names each target, so none can land elsewhere."""
    members = _wanted_members(corpus, archive, utterances)
    with _opened(archive) as opened:
        for member, name in members:
            _keep(corpus.folder / name, member.file_size, partial(opened.read, member), archive)
    return len(members)


@contextmanager
def _opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as opened:
            yield opened
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError) as error:
        raise CorpusError(f"{archive}: damaged archive ({error})") from error


def _wanted_members(
    corpus: Corpus, archive: Path, utterances: Sequence[str]
) -> list[tuple[zipfile.ZipInfo, str]]:
    with _opened(archive) as opened:
        return [
            (member, name)
            for member in opened.infolist()
            if (name := corpus.destination(Path(archive.stem, member.filename), utterances))
        ]


def _keep(target: Path, size: int, read: Callable[[], bytes], origin: Path) -> None:
    if size > MAX_BYTES:
        raise CorpusError(f"{origin}: {target.name} is over the limit of {MAX_BYTES // 2**20} MiB")
    if is_web_page(data := read()):
        say(f"{origin}: {target.name} is a web page, and was left out")
    else:
        write_atomically(target, data)
