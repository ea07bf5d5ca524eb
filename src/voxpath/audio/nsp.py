"""The Kay CSL container (`.nsp`, `.egg`)."""

import struct

import numpy as np

from voxpath.audio.sound import Sound, check_limits, from_array
from voxpath.errors import AudioError

MAGIC = b"FORMDS16"
_MAX_CHUNKS = 64
_CHANNELS = {b"SDA_": 1, b"SD_B": 1, b"SDAB": 2}


def decode_nsp(data: bytes) -> Sound:
    """Decode the first channel, which is the microphone when there are two.

    A sample chunk without a size, as in SVD visit 713, runs to the end of the file.
    """
    position, rate = len(MAGIC) + 4, None
    for _ in range(_MAX_CHUNKS):
        if position + 8 > len(data):
            break
        tag, size = struct.unpack_from("<4sI", data, position)
        position += 8
        left = len(data) - position
        if tag in (b"HEDR", b"HDR8") and left >= 24:
            (rate,) = struct.unpack_from("<I", data, position + 20)
            size = size or (32 if tag == b"HEDR" else 44)
        elif tag in _CHANNELS:
            if rate is None:
                raise AudioError("NSP samples come before any header")
            if size in (0, 0xFFFFFFFF):
                size = left
            if size > left:
                raise AudioError(f"truncated NSP file: {left} of {size} bytes of samples")
            channels = _CHANNELS[tag]
            frames = size // (2 * channels)
            check_limits(frames, rate)
            samples = np.frombuffer(data, "<i2", frames * channels, position)
            return from_array(samples[::channels], rate)
        position += size + size % 2
    raise AudioError("NSP file has no samples")
