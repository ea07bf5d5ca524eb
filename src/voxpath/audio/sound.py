"""A decoded recording and the limits on it."""

from dataclasses import dataclass

import numpy as np
import soxr

from voxpath.arrays import Array
from voxpath.errors import AudioError

MAX_SECONDS = 600
MAX_BYTES = 512 * 2**20
MAX_CHANNELS = 8
MIN_RATE, MAX_RATE = 8_000, 192_000


@dataclass(frozen=True)
class Sound:
    """One channel of float32 samples, with what a reader should know about their origin."""

    samples: Array
    rate: int
    flags: tuple[str, ...] = ()


def check_limits(frames: float, rate: float, channels: int = 1) -> None:
    """Refuse a recording from its header alone."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"sample rate {rate:g} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"{channels} channels; the limit is {MAX_CHANNELS}")
    if frames > MAX_SECONDS * rate:
        raise AudioError(f"too long: the limit is {MAX_SECONDS} s")


def from_array(samples: Array, rate: float, *, lossy: bool = False) -> Sound:
    """Make a `Sound` from integers or floats shaped (n,), (n, channels) or (channels, n).

    Of several channels the loudest is kept: a mix would cancel channels of opposite polarity and
    comb-filter spaced microphones.
    """
    samples = np.asarray(samples)
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        raise AudioError("samples must be a one- or two-dimensional array of numbers")
    if samples.size == 0:
        raise AudioError("empty: no samples")
    channels = np.atleast_2d(samples)
    if channels.shape[0] > channels.shape[1]:
        channels = channels.T
    check_limits(channels.shape[1], rate, channels.shape[0])
    with np.errstate(over="ignore"):
        floats = channels.astype(np.float32, copy=False)
    if not np.isfinite(floats).all():
        raise AudioError("samples include NaN or infinity")
    flags = ["lossy compression, which alters noise measures"] if lossy else []
    loudest = 0
    if len(floats) > 1:
        covariance = np.cov(floats[:, :: 1 + floats.shape[1] // 200_000], bias=True)
        power = np.diag(covariance)
        loudest = int(power.argmax())
        unlike = covariance[loudest] ** 2 < 0.5 * power * power[loudest]
        if (unlike & (power > 0.01 * power[loudest])).any():
            flags.append(f"channels differ; channel {loudest + 1}, the loudest, was used")
    return Sound(np.ascontiguousarray(floats[loudest]), round(rate), tuple(flags))


def resample(samples: Array, rate: int, target: int) -> Array:
    """Band-limited resampling."""
    return samples if rate == target else np.asarray(soxr.resample(samples, rate, target, "HQ"))
