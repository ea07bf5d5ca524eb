"""A decoded recording and the limits on it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import soxr

from voxpath.arrays import Array
from voxpath.errors import AudioError

MAX_SECONDS = 600
MAX_BYTES = 512 * 2**20
MAX_CHANNELS = 8
MIN_RATE, MAX_RATE = 8_000, 192_000
PREVIEW_RATE = 8_000
"""At which channels are compared and tasks are found."""
BLOCK_FRAMES = 2**19
"""How much a decoder hands over at a time."""
_HELD_RATE = 50_000
_HELD_SAMPLES = MAX_SECONDS * _HELD_RATE
"""The most that is kept in memory: 120 MB."""
_SILENT = 1e-12
"""Digital silence, apart from rounding."""

Blocks: TypeAlias = Callable[[], Iterable[Array]]
"""Each call decodes from the start, in blocks shaped (channels, frames)."""
Pick: TypeAlias = int | Callable[[Array], tuple[int, tuple[str, ...]]]
"""A channel's index, or what chooses one from all at `PREVIEW_RATE`, and gives any flags."""


@dataclass(frozen=True)
class Sound:
    """One channel of float32 samples, with what a reader should know about their origin."""

    samples: Array
    rate: int
    flags: tuple[str, ...] = ()
    codec: str = ""
    """The lossy codec that they were decoded from, if any."""
    kbit_s: float = 0.0
    """That codec's bit rate."""
    offset_s: float = 0.0
    """Where in the recording the samples start."""
    _centred: dict[int, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def between(self, start_s: float, end_s: float) -> "Sound":
        first, last = round(start_s * self.rate), round(end_s * self.rate)
        return replace(self, samples=self.samples[first:last], offset_s=first / self.rate)

    def centred(self, rate: int) -> Array:
        """The samples at `rate`, with a peak near one and no offset; zeros for silence. They are kept."""
        if rate not in self._centred:
            self._centred[rate] = resample(_centre(self.samples), self.rate, rate)
        return self._centred[rate]


def _centre(samples: Array) -> Array:
    low, high = float(samples.min()), float(samples.max())
    if high - low < _SILENT:
        return np.zeros_like(samples)
    scaled = samples / np.float32(max(high, -low))
    scaled -= scaled.sum() / len(scaled)
    return np.asarray(scaled)


def check_limits(frames: float, rate: float, channels: int = 1) -> None:
    """Refuse a recording from its header alone."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"sample rate {rate:g} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"{channels} channels; the limit is {MAX_CHANNELS}")
    if frames > MAX_SECONDS * rate:
        raise AudioError(f"too long: the limit is {MAX_SECONDS} s")


def compressed(sound: Sound, codec: str, size: int) -> Sound:
    """Record that a lossy `codec` held `sound` in `size` bytes."""
    flags = ("lossy compression, which alters noise measures", *sound.flags)
    return Sound(sound.samples, sound.rate, flags, codec, 8 * size / sound.seconds / 1000)


def from_array(samples: Array, rate: float, pick: Pick = 0) -> Sound:
    """Make a `Sound` from integers or floats shaped (n,), (n, channels) or (channels, n)."""
    samples = np.asarray(samples)
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        raise AudioError("samples must be a one- or two-dimensional array of numbers")
    if samples.size == 0:
        raise AudioError("empty: no samples")
    channels = np.atleast_2d(samples)
    if channels.shape[0] > channels.shape[1]:
        channels = channels.T
    count, frames = channels.shape
    check_limits(frames, rate, count)
    starts = range(0, frames, BLOCK_FRAMES)
    return from_blocks(lambda: (channels[:, i : i + BLOCK_FRAMES] for i in starts), rate, pick)


def from_blocks(decode: Blocks, rate: float, pick: Pick) -> Sound:
    """Keep one channel of a recording, in bounded memory.

    A recording too large to hold is decoded twice: to choose the channel, and to keep it. If that
    channel alone is too large, it is brought to a rate that still holds all that is analysed.
    """
    held, previews, frames, count, stream = [], [], 0, 0, None
    for block in _as_floats(decode()):
        frames, count = frames + block.shape[1], len(block)
        check_limits(frames, rate, count)
        if count > 1 and callable(pick):
            stream = stream or soxr.ResampleStream(rate, PREVIEW_RATE, count, quality="LQ")
            previews.append(stream.resample_chunk(np.ascontiguousarray(block.T)))
        held.append(block)
        if frames * count > _HELD_SAMPLES:
            held.clear()
    if not frames:
        raise AudioError("empty: no samples")
    flags: tuple[str, ...] = ()
    channel = 0 if callable(pick) else pick
    if stream and callable(pick):
        previews.append(stream.resample_chunk(np.empty((0, count), np.float32), last=True))
        channel, flags = pick(np.concatenate(previews).T)
        previews.clear()
    if channel >= count:
        raise AudioError(f"there is no channel {channel + 1}: the recording has {count}")
    blocks = held or _as_floats(decode())
    parts: Iterable[Array] = (np.ascontiguousarray(block[channel]) for block in blocks)
    if frames > _HELD_SAMPLES:
        parts, rate = _resampled(parts, rate, _HELD_RATE), _HELD_RATE
    first, *more = parts
    return Sound(np.concatenate([first, *more]) if more else first, round(rate), flags)


def resample(samples: Array, rate: int, target: int) -> Array:
    """Band-limited resampling."""
    return samples if rate == target else np.asarray(soxr.resample(samples, rate, target, "HQ"))


def _as_floats(blocks: Iterable[Array]) -> Iterator[Array]:
    for block in blocks:
        with np.errstate(over="ignore"):  # a sample too large for float32 counts as infinite
            floats = block.astype(np.float32, copy=False)
        if not np.isfinite(floats).all():
            raise AudioError("samples include NaN or infinity")
        yield floats


def _resampled(parts: Iterable[Array], rate: float, target: int) -> Iterator[Array]:
    stream = soxr.ResampleStream(rate, target, 1, quality="HQ")
    for part in parts:
        yield stream.resample_chunk(part)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
