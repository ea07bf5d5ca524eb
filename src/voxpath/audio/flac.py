"""FLAC, which miniaudio decodes in two thirds of libsndfile's time."""

from collections.abc import Iterator

import miniaudio
import numpy as np

from voxpath.arrays import Array
from voxpath.audio.sound import BLOCK_FRAMES, Pick, Sound, check_limits, compressed, from_blocks
from voxpath.errors import AudioError


def decode_flac(data: bytes, pick: Pick) -> Sound | None:
    """None for a file whose header does not give its length."""
    try:
        info = miniaudio.flac_get_info(data)
        if not info.num_frames:
            return None
        check_limits(info.num_frames, info.sample_rate, info.nchannels)
        sound = from_blocks(lambda: _blocks(data, info), info.sample_rate, pick)
    except (miniaudio.MiniaudioError, ZeroDivisionError) as error:  # the latter for a rate of 0
        raise AudioError("corrupt or truncated FLAC file") from error
    if info.sample_width == 1:  # one byte adds noise, as a lossy codec does
        return compressed(sound, "s8", len(data))
    return sound


def _blocks(data: bytes, info: miniaudio.SoundFileInfo) -> Iterator[Array]:
    left, floats = info.num_frames, miniaudio.SampleFormat.FLOAT32
    step = min(left, BLOCK_FRAMES)
    for block in miniaudio.stream_memory(data, floats, info.nchannels, info.sample_rate, step):
        samples = np.frombuffer(block, np.float32).reshape(-1, info.nchannels)[:left]
        yield samples.T
        left -= len(samples)
        if not left:
            return
    # It skips any frame that fails its checksum, so damage shows only in the length.
    raise miniaudio.DecodeError("shorter than its header says")
