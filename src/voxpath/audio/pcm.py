"""Raw interleaved samples, as NSP and WFDB files hold them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from voxpath.arrays import Array
from voxpath.audio.sound import BLOCK_FRAMES, Pick, Sound, check_limits, from_blocks


@dataclass(frozen=True)
class Layout:
    """From byte `start`, `frames` frames of `width` samples, `rate` times a second."""

    start: int
    frames: int
    dtype: str
    width: int
    rate: float
    channels: int = 1
    """How many signals at the start of a frame are wanted."""
    own: int = 1
    """How many samples of each of those a frame holds."""


def read_interleaved(file: BinaryIO, layout: Layout, pick: Pick) -> Sound:
    width, channels, own = layout.width, layout.channels, layout.own
    check_limits(layout.frames * own, layout.rate * own)
    frame_bytes = width * np.dtype(layout.dtype).itemsize
    step = max(BLOCK_FRAMES // width, 1)

    def decode() -> Iterator[Array]:
        file.seek(layout.start)
        for done in range(0, layout.frames, step):
            data = file.read(min(step, layout.frames - done) * frame_bytes)
            wanted = np.frombuffer(data, layout.dtype).reshape(-1, width)[:, : channels * own]
            yield wanted.reshape(-1, channels, own).swapaxes(0, 1).reshape(channels, -1)

    return from_blocks(decode, layout.rate * own, pick)
