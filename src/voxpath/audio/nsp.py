"""The Kay CSL container (`.nsp`, `.egg`)."""

import os
import struct
from typing import BinaryIO

from voxpath.audio.pcm import Layout, read_interleaved
from voxpath.audio.sound import Pick, Sound
from voxpath.errors import AudioError

MAGIC = b"FORMDS16"
_MAX_CHUNKS = 64
"""Bounds the time spent on a damaged one."""
_HEADER = struct.Struct("<20xI")
"""A date, then the sample rate."""
_CHANNELS = {b"SDA_": 1, b"SD_B": 1, b"SDAB": 2}


def decode_nsp(file: BinaryIO, pick: Pick) -> Sound:
    """A sample chunk without a size, as in SVD visit 713, runs to the end of the file."""
    end = file.seek(0, os.SEEK_END)
    position, rate = len(MAGIC) + 4, None
    for _ in range(_MAX_CHUNKS):
        if position + 8 > end:
            break
        file.seek(position)
        tag, size = struct.unpack("<4sI", file.read(8))
        position += 8
        left = end - position
        if tag in (b"HEDR", b"HDR8") and left >= _HEADER.size:
            (rate,) = _HEADER.unpack(file.read(_HEADER.size))
            size = size or (32 if tag == b"HEDR" else 44)
        elif tag in _CHANNELS:
            if rate is None:
                raise AudioError("NSP samples come before any header")
            if size in (0, 0xFFFFFFFF):
                size = left
            if size > left:
                raise AudioError(f"truncated NSP file: {left} of {size} bytes of samples")
            width = _CHANNELS[tag]
            frames = size // (2 * width)
            return read_interleaved(file, Layout(position, frames, "<i2", width, rate, width), pick)
        position += size + size % 2
    raise AudioError("NSP file has no samples")
