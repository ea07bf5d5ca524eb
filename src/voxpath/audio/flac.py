"""FLAC, which miniaudio decodes in two thirds of libsndfile's time."""

from collections.abc import Iterator

import miniaudio
import numpy as np

from voxpath.arrays import Array
from voxpath.audio.sound import BLOCK_FRAMES, Pick, Sound, from_blocks
from voxpath.errors import AudioError


def decode_flac(data: bytes, frames: int, rate: int, channels: int, pick: Pick) -> Sound:
    """Decode a file whose header gave those numbers."""

    def decode() -> Iterator[Array]:
        done, step = 0, min(frames, BLOCK_FRAMES)
        floats = miniaudio.SampleFormat.FLOAT32
        for block in miniaudio.stream_memory(data, floats, channels, rate, step):
            samples = np.frombuffer(block, np.float32).reshape(-1, channels)[: frames - done]
            yield samples.T
            done += len(samples)
            if done == frames:
                return
        raise miniaudio.DecodeError("too few frames: those that fail their checksum are skipped")

    try:
        return from_blocks(decode, rate, pick)
    except miniaudio.DecodeError as error:
        raise AudioError("corrupt or truncated FLAC file") from error
