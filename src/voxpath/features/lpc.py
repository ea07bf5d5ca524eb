"""Linear prediction coefficients of short frames."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from voxpath.arrays import Array, Arrays
from voxpath.features.extractor import Extractor, register
from voxpath.features.frames import frame
from voxpath.features.voice import MAX_RATE, Voice
from voxpath.jit import jit

_FRAME = MAX_RATE // 50
_PAUSE_POWER = 1e-3
"""30 dB below the phonation's mean. A quieter frame would describe the room."""


@register
class Lpc(Extractor, frozen=True):
    """`frames`: the predictor of each 20 ms frame at 25 kHz, without overlap or pauses."""

    kind: ClassVar[str] = "Lpc"
    version: ClassVar[int] = 1

    order: Annotated[int, Meta(ge=1, le=50)] = 14
    window: Literal["rectangular", "hamming"] = "rectangular"
    estimator: Literal["autocorrelation", "burg"] = "autocorrelation"

    def __call__(self, voice: Voice) -> Arrays:
        frames = frame(voice.at(MAX_RATE).astype(np.float64), _FRAME, _FRAME)
        frames = frames[frames.var(axis=1) > _PAUSE_POWER]
        if self.window == "hamming":
            frames = frames * np.hamming(_FRAME)
        if self.estimator == "burg":
            import librosa

            return {"frames": -librosa.lpc(frames, order=self.order)[:, 1:]}
        return {"frames": levinson(frames, self.order)}


@jit
def levinson(frames: Array, order: int) -> Array:
    """Coefficients a with x[n] ≈ Σ a[k] x[n-1-k], by the autocorrelation method."""
    result = np.zeros((len(frames), order))
    r, previous = np.zeros(order + 1), np.zeros(order)
    for t in range(len(frames)):
        x, a = frames[t], result[t]
        for lag in range(order + 1):
            later, total = x[lag:], 0.0
            for n in range(len(later)):
                total += x[n] * later[n]
            r[lag] = total
        error = r[0]
        for i in range(order):
            if error <= 0:
                break
            residual = r[i + 1]
            for k in range(i):
                previous[k] = a[k]
                residual -= a[k] * r[i - k]
            a[i] = residual / error
            for k in range(i):
                a[k] -= a[i] * previous[i - 1 - k]
            error *= 1 - a[i] * a[i]
    return result
