"""Raw interleaved samples, as NSP and WFDB files hold them."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from voxpath.arrays import Array
from voxpath.audio.sound import BLOCK_FRAMES, Sound, check_limits, from_blocks


def read_first_signal(
    file: BinaryIO, *, start: int, frames: int, dtype: str, width: int, rate: float, own: int = 1
) -> Sound:
    """From byte `start`, `frames` frames of `width` samples, of which the first `own` are wanted.

    `rate` counts frames.
    """
    check_limits(frames * own, rate * own)
    frame_bytes = width * np.dtype(dtype).itemsize
    step = max(BLOCK_FRAMES // width, 1)

    def decode() -> Iterator[Array]:
        file.seek(start)
        for done in range(0, frames, step):
            data = file.read(min(step, frames - done) * frame_bytes)
            yield np.frombuffer(data, dtype).reshape(-1, width)[:, :own].reshape(1, -1)

    return from_blocks(decode, rate * own)
