"""PhysioNet WFDB records: a text header (`.hea`) that names files of raw samples."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voxpath.audio.pcm import Layout, read_interleaved
from voxpath.audio.sound import MAX_CHANNELS, Pick, Sound
from voxpath.errors import AudioError

SUFFIXES = (".hea", ".dat")
_TYPES = {"16": "<i2", "32": "<i4", "61": ">i2"}
_FORMAT = re.compile(r"(\d+)(?:x([1-9]\d{0,2}))?(?::(\d+))?(?:\+(\d+))?")
_MAX_HEADER = 65_536
_DEFAULT_RATE = 250


@dataclass(frozen=True)
class Record:
    """Where the samples of one signal lie."""

    header: Path
    data: Path
    dtype: str
    rate: float
    """Frames a second."""
    frames: int
    """Zero if the header does not say."""
    width: int
    """Samples in a frame, over all the signals in `data`."""
    channels: int
    """The signals in `data` if they are laid out alike, and otherwise only the first."""
    own: int
    """Samples of this signal in a frame."""
    skew: int
    """Frames before the signal starts."""
    offset: int
    """Bytes before the first frame."""


def find_record(path: Path) -> Record:
    """The first signal of a header, or of a sample file that has its header beside it."""
    header = path.with_suffix(".HEA" if path.suffix.isupper() else ".hea")
    if not header.is_file():
        raise AudioError(f"the WFDB record lacks {header.name}")
    with header.open(encoding="latin-1") as text:
        lines = [line.split() for line in text.read(_MAX_HEADER).splitlines()]
    try:
        record, *signals = (line for line in lines if line and not line[0].startswith("#"))
        if "/" in record[0]:
            raise AudioError("WFDB records of several segments are not read; give one segment")
        count = int(record[1])
        rate = float(record[2].split("/")[0]) if len(record) > 2 else _DEFAULT_RATE
        frames = int(record[3]) if len(record) > 3 else 0
        if not 0 < count <= len(signals) or frames < 0:
            raise AudioError("malformed WFDB header")
        name = signals[0][0] if path == header else path.name
        formats = [_format(line[1]) for line in signals[:count] if line[0].lower() == name.lower()]
    except (ValueError, IndexError) as error:
        raise AudioError("malformed WFDB header") from error
    if not formats:
        raise AudioError(f"{header.name} does not name this file")
    if Path(name).name != name:
        raise AudioError(f"the WFDB header names {name}, which is not in its own folder")
    data = header.with_name(name)
    if not data.is_file():  # a copy from a disc may have had its names put in capitals
        data = header.with_name(name.upper())
    if not data.is_file():
        raise AudioError(f"the WFDB record lacks {name}")
    dtype, own, skew, offset = formats[0]
    width = sum(per_frame for _, per_frame, _, _ in formats)
    channels = min(len(formats), MAX_CHANNELS) if len(set(formats)) == 1 else 1
    return Record(header, data, dtype, rate, frames, width, channels, own, skew, offset)


def decode_wfdb(record: Record, file: BinaryIO, pick: Pick) -> Sound:
    """Read the signal from `file`, which is `record.data`."""
    frame_bytes = record.width * np.dtype(record.dtype).itemsize
    present = max(file.seek(0, os.SEEK_END) - record.offset, 0) // frame_bytes
    if present < record.frames:
        raise AudioError(f"truncated WFDB record: {present} of {record.frames} samples")
    frames = min(record.frames or present, present - record.skew)
    if frames <= 0:
        raise AudioError("empty: no samples")
    start = record.offset + record.skew * frame_bytes
    layout = Layout(
        start, frames, record.dtype, record.width, record.rate, record.channels, record.own
    )
    return read_interleaved(file, layout, pick)


def _format(text: str) -> tuple[str, int, int, int]:
    """The type, samples per frame, skew and byte offset in a field such as `16x2:3+24`."""
    match = _FORMAT.fullmatch(text)
    if not match or match[1] not in _TYPES:
        raise AudioError(f"WFDB format {text} is not one of {', '.join(_TYPES)}")
    return _TYPES[match[1]], int(match[2] or 1), int(match[3] or 0), int(match[4] or 0)
