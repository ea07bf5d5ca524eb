"""Find and decode recordings. Errors give the cause; callers add the file's name."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import soundfile

from voxpath.arrays import Array
from voxpath.audio import nsp, wfdb
from voxpath.audio.sound import MAX_BYTES, Sound, check_limits, from_array
from voxpath.errors import AudioError

Source: TypeAlias = str | os.PathLike[str] | bytes | Array | Sound

SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".aif", ".aiff"}
    | {".nsp", ".hea"}
)
_LOSSLESS = ("PCM", "FLOAT", "DOUBLE", "ALAC", "FLAC")
# Without this list FFmpeg would follow playlists to other files and hosts.
_FFMPEG_FORMATS = "mov,mp4,m4a,3gp,aac,wav,flac,mp3,ogg,matroska,webm"
_UNKNOWN_LENGTH = 2**62


def find_recordings(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Replace each folder by the recordings below it, sorted. Other paths stay as they are."""
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        inside = sorted(
            file
            for file in (path.rglob("*") if path.is_dir() else ())
            if file.suffix.lower() in SUFFIXES
            and not any(name.startswith(".") for name in file.relative_to(path).parts)
            and not file.is_dir()
        )
        found += inside or [path]
    return found


def name_of(source: Source) -> str | None:
    """The path of a source that is a file."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read(source: Source, *, rate: float | None = None) -> Sound:
    """Decode a file or a file's bytes, or wrap an array of samples taken at `rate` Hz."""
    if isinstance(source, Sound):
        return source
    if isinstance(source, np.ndarray):
        if rate is None:
            raise AudioError("an array of samples needs its sample rate: pass rate=")
        return from_array(source, rate)
    if isinstance(source, bytes):
        _check_size(len(source))
        return _decode(io.BytesIO(source))
    path = Path(source)
    with _open(path) as file:
        return wfdb.read_wfdb(path) if path.suffix.lower() in wfdb.SUFFIXES else _decode(file)


def content_hash(path: Path) -> str:
    """A digest of the bytes that `read` would decode."""
    digest = hashlib.sha256()
    for member in wfdb.record_files(path) if path.suffix.lower() in wfdb.SUFFIXES else (path,):
        with _open(member) as file:
            digest.update(file.read())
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


def _decode(file: BinaryIO) -> Sound:
    start = file.read(len(nsp.MAGIC))
    file.seek(0)
    if start == nsp.MAGIC:
        return nsp.decode_nsp(file.read())
    try:
        # Given a descriptor, libsndfile reads without calling back into Python.
        handle = file if isinstance(file, io.BytesIO) else os.dup(file.fileno())
        with soundfile.SoundFile(handle) as sound:
            if 0 < sound.frames < _UNKNOWN_LENGTH:
                check_limits(sound.frames, sound.samplerate, sound.channels)
                lossy = not sound.subtype.startswith(_LOSSLESS)
                return from_array(sound.read(dtype="float32"), sound.samplerate, lossy=lossy)
    except soundfile.SoundFileError as error:
        if start.startswith(b"fLaC"):
            raise AudioError("corrupt or truncated FLAC file") from error
    file.seek(0)
    return _decode_with_ffmpeg(file)


def _decode_with_ffmpeg(file: BinaryIO) -> Sound:
    """M4A, and streamed files whose header never received a length."""
    import av

    try:
        with av.open(file, "r", options={"format_whitelist": _FFMPEG_FORMATS}) as container:
            if not container.streams.audio:
                raise AudioError("no audio track")
            stream = container.streams.audio[0]
            stated = (container.duration or 0) / av.time_base * stream.rate
            check_limits(stated, stream.rate, stream.channels)
            converter = av.AudioResampler(format="fltp", rate=stream.rate)
            blocks, frames = [], 0
            for frame in container.decode(stream):
                frames += frame.samples
                check_limits(frames, stream.rate)
                blocks += [block.to_ndarray() for block in converter.resample(frame)]
            if not blocks:
                raise AudioError("empty: no samples")
            lossy = not stream.codec_context.name.upper().startswith(_LOSSLESS)
            return from_array(np.concatenate(blocks, axis=1), stream.rate, lossy=lossy)
    except (av.FFmpegError, ValueError, AttributeError, OSError) as error:
        raise AudioError("corrupt, or not in a supported audio format") from error
