"""Decode recordings. Errors give the cause; callers add the file's name."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import soundfile

from voxpath.arrays import Array
from voxpath.audio import nsp, wfdb
from voxpath.audio.sound import (
    BLOCK_FRAMES,
    MAX_BYTES,
    Pick,
    Sound,
    check_limits,
    compressed,
    from_array,
    from_blocks,
)
from voxpath.errors import AudioError

Source: TypeAlias = str | os.PathLike[str] | bytes | Array | Sound

_LOSSLESS = ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAC")
_UNKNOWN_LENGTH = 2**62
_HELD_BYTES = 64 * 2**20
"""The quicker FLAC decoder needs the whole file in memory. Most sessions are far smaller."""


def name_of(source: Source) -> str | None:
    """The path of a source that is a file."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read(source: Source, *, rate: float | None = None, pick: Pick = 0) -> Sound:
    """Decode a file or a file's bytes, or wrap an array of samples taken at `rate` Hz."""
    if isinstance(source, Sound):
        return source
    if isinstance(source, np.ndarray):
        if rate is None:
            raise AudioError("an array of samples needs its sample rate: pass rate=")
        return from_array(source, rate, pick)
    if isinstance(source, bytes):
        _check_size(len(source))
        return _decode(io.BytesIO(source), pick)
    path = source if isinstance(source, Path) else Path(source)
    with _open(path) as file:
        if path.suffix.lower() not in wfdb.SUFFIXES:
            return _decode(file, pick)
        record = wfdb.find_record(path)
    with _open(record.data) as file:
        return wfdb.decode_wfdb(record, file, pick)


def files_of(path: Path) -> tuple[Path, ...]:
    """The files that `read` opens for `path`."""
    with _open(path):
        if path.suffix.lower() not in wfdb.SUFFIXES:
            return (path,)
        record = wfdb.find_record(path)
    return record.header, record.data


def content_hash(path: Path) -> str:
    """A digest of the bytes that `read` would decode."""
    digest = hashlib.sha256()
    for member in files_of(path):
        with _open(member) as file:
            while block := file.read(2**20):
                digest.update(block)
    return digest.hexdigest()


@contextmanager
def _open(path: Path) -> Iterator[BinaryIO]:
    try:
        if not path.is_file():
            raise AudioError("no recordings in this folder" if path.is_dir() else "file not found")
        _check_size(path.stat().st_size)
        with path.open("rb", buffering=0) as file:
            yield file
    except OSError as error:
        raise AudioError(f"cannot be read: {error.strerror or error}") from error


def _check_size(size: int) -> None:
    if size == 0:
        raise AudioError("empty file")
    if size > MAX_BYTES:
        raise AudioError(f"too large: the limit is {MAX_BYTES // 2**20} MiB")


def _decode(file: BinaryIO, pick: Pick) -> Sound:
    start = file.read(len(nsp.MAGIC))
    if start == nsp.MAGIC:
        return nsp.decode_nsp(file, pick)
    if start.startswith(b"fLaC") and file.seek(0, os.SEEK_END) <= _HELD_BYTES:
        from voxpath.audio.flac import decode_flac

        file.seek(0)
        if sound := decode_flac(file.read(), pick):
            return sound
    # libsndfile guesses the length of a streamed MP3, and stops there.
    mpeg = start.startswith((b"ID3", b"\xff"))
    try:
        if not mpeg and (sound := _decode_with_libsndfile(file, pick)):
            return sound
    except soundfile.SoundFileError as error:
        if start.startswith(b"fLaC"):
            raise AudioError("corrupt or truncated FLAC file") from error
    from voxpath.audio.ffmpeg import decode_with_ffmpeg

    return decode_with_ffmpeg(file, pick)


class _Forward(soundfile.SoundFile):  # type: ignore[misc]
    """Read from start to end. Otherwise a seek follows each block, which slows FLAC by a third."""

    def seekable(self) -> bool:
        return False


def _decode_with_libsndfile(file: BinaryIO, pick: Pick) -> Sound | None:
    """None for a file whose length it cannot know."""

    def opened() -> _Forward:
        file.seek(0)
        # Given a descriptor, libsndfile reads without calling back into Python.
        return _Forward(file if isinstance(file, io.BytesIO) else os.dup(file.fileno()))

    def decode() -> Iterator[Array]:
        with opened() if first.closed else first as sound:
            for done in range(0, frames, BLOCK_FRAMES):
                wanted = min(frames - done, BLOCK_FRAMES)
                block = sound.read(wanted, "float32", always_2d=True)
                if len(block) < wanted:
                    raise soundfile.SoundFileError("shorter than its header says")
                yield block.T

    with opened() as first:
        frames, rate, subtype = first.frames, first.samplerate, first.subtype
        if not 0 < frames < _UNKNOWN_LENGTH or subtype.startswith("MPEG"):
            return None
        check_limits(frames, rate, first.channels)
        sound = from_blocks(decode, rate, pick)
    if subtype.startswith(_LOSSLESS):
        return sound
    codec = subtype.lower().removeprefix("pcm_").replace("ulaw", "mulaw")  # as FFmpeg names it
    return compressed(sound, codec, file.seek(0, os.SEEK_END))
