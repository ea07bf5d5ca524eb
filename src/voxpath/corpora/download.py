"""Resumable, verified HTTP downloads."""

import hashlib
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import urlsplit

import requests

from voxpath.errors import CorpusError

_TIMEOUT = (4, 30)
_ATTEMPTS = 6
_LONGEST_WAIT_S = 3600


class Downloader:
    """A session that waits when the server asks it to and gives up at once when there is none."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._session = requests.Session()
        self._say = say

    def read(self, url: str) -> bytes:
        """A small resource."""
        try:
            return self._get(url, 0, timeout=(4, 8)).content
        except requests.RequestException as error:
            raise _unreachable(url) from error

    def save(self, url: str, path: Path, checksum: str, advance: Callable[[int], object]) -> None:
        """Download to `path` unless it is there. `checksum` is `algorithm:hex`."""
        if path.exists() and _matches(path, checksum):
            advance(path.stat().st_size)
            return
        partial = path.with_name(f".{path.name}.part")
        partial.touch()
        advance(partial.stat().st_size)
        failures = 0
        while True:
            had = partial.stat().st_size
            try:
                self._append(url, partial, had, advance)
                break
            except requests.RequestException as error:
                failures = 1 if partial.stat().st_size > had else failures + 1
                if failures == 3:
                    raise _unreachable(url) from error
        if not _matches(partial, checksum):
            partial.unlink()
            raise CorpusError(f"{url} does not match its checksum; run the command again")
        partial.replace(path)

    def _append(self, url: str, partial: Path, had: int, advance: Callable[[int], object]) -> None:
        with self._get(url, had, timeout=_TIMEOUT) as response:
            if response.status_code == 416:  # nothing is left
                return
            resumed = response.status_code == 206
            advance(0 if resumed else -had)
            with partial.open("ab" if resumed else "wb") as file:
                for block in response.iter_content(1 << 16):
                    advance(file.write(block))

    def _get(self, url: str, start: int, timeout: tuple[int, int]) -> requests.Response:
        headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
        for _ in range(_ATTEMPTS):
            response = self._session.get(url, headers=headers, stream=True, timeout=timeout)
            if response.ok or (start and response.status_code == 416):
                return response
            response.close()
            wait = _seconds_to_wait(response)
            if wait is None or wait > _LONGEST_WAIT_S:
                break
            self._say(f"{urlsplit(url).hostname} asks for a pause of {wait:.0f} s")
            time.sleep(wait)
        raise CorpusError(f"{url} answered {response.status_code} {response.reason}")


def _seconds_to_wait(response: requests.Response) -> float | None:
    asked = response.headers.get("Retry-After", "60" if response.status_code == 429 else "").strip()
    try:
        return (
            int(asked)
            if asked.isdigit()
            else max(parsedate_to_datetime(asked).timestamp() - time.time(), 0)
        )
    except ValueError:
        return None


def _matches(path: Path, checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected


def _unreachable(url: str) -> CorpusError:
    return CorpusError(f"no answer from {urlsplit(url).netloc}")
