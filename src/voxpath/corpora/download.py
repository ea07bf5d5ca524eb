"""Resumable, verified HTTP downloads."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from voxpath import __version__
from voxpath.corpora.transfer import say
from voxpath.errors import CorpusError

CONNECT_SECONDS = 4
ANSWER_SECONDS = 180.0
"""Zenodo can take a minute to answer."""
BACKOFF_SECONDS = 1.0
"""Retries wait 0, 2, 4, 8, 16 and 32 times this, which outlasts a limit on requests per minute."""
_RETRIES = 6
_LONGEST_PAUSE_SECONDS = 3600
_PASSING_FAULTS = frozenset({408, 429, *range(500, 600)})
_RESUMES = 3
"""How often in a row a body may break off without a byte gained."""


class _AnnouncedRetry(Retry):
    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        asked = self.get_retry_after(response) if response else None
        cause = f"answered {response.status}" if response else "did not answer"
        say(
            f"The server {cause}; trying again after a pause of {asked or self.get_backoff_time():.0f} s"
        )
        super().sleep(response)


class Downloader:
    """A session that is patient with a server, and gives up at once when there is none."""

    def __init__(self) -> None:
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"voxpath/{__version__}"  # Zenodo blocks generic ones
        self._retry(connect=0)
        self._reached = False

    def read(self, url: str) -> bytes:
        """A small resource."""
        content = io.BytesIO()
        self._complete(url, content, lambda _: None)
        return content.getvalue()

    def save(self, url: str, path: Path, checksum: str, advance: Callable[[int], object]) -> None:
        """Download to `path` unless it is there. `checksum` is `algorithm:hex`."""
        if path.exists() and _matches(path, checksum):
            advance(path.stat().st_size)
            return
        partial = path.with_name(f".{path.name}.part")
        with partial.open("ab") as file:
            advance(file.tell())
            self._complete(url, file, advance)
        if not _matches(partial, checksum):
            partial.unlink()
            raise CorpusError(f"{url} does not match its checksum; run the command again")
        partial.replace(path)

    def _retry(self, connect: int) -> None:
        retry = _AnnouncedRetry(
            total=_RETRIES,
            connect=connect,
            other=connect,
            status_forcelist=_PASSING_FAULTS,
            backoff_factor=BACKOFF_SECONDS,
            retry_after_max=_LONGEST_PAUSE_SECONDS,
            raise_on_status=False,
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retry))

    def _complete(self, url: str, file: BinaryIO, advance: Callable[[int], object]) -> None:
        """Append what `file` lacks. urllib3 retries a request, but not a body that breaks off."""
        failures = 0
        while failures < _RESUMES:
            had = file.tell()
            with self._get(url, had) as response:
                if response.status_code == 416:  # nothing is left
                    return
                if response.status_code != 206:
                    advance(-had)
                    file.truncate(file.seek(0))
                try:
                    for block in response.iter_content(1 << 16):
                        advance(file.write(block))
                    return
                except requests.RequestException:
                    failures = 0 if file.tell() > had else failures + 1
        raise CorpusError(f"{url} keeps breaking off")

    def _get(self, url: str, start: int) -> requests.Response:
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
        try:
            response = self._session.get(
                url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, ANSWER_SECONDS)
            )
        except requests.RequestException as error:
            raise CorpusError(f"no answer from {urlsplit(url).netloc}") from error
        if not self._reached:  # there is a network, so a failure to connect may now pass
            self._reached = True
            self._retry(connect=_RETRIES)
        if response.ok or (start and response.status_code == 416):
            return response
        response.close()
        raise CorpusError(f"{url} answered {response.status_code} {response.reason}")


def _matches(path: Path, checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected
