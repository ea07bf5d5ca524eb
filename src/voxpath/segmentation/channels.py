"""Which channel is the microphone. An electroglottograph beside it is often the louder."""

import numpy as np

from voxpath.arrays import Array
from voxpath.errors import AudioError
from voxpath.segmentation.cues import MEL_BANDS, MEL_STEP_DB, PITCH_OCTAVES, PITCH_STRENGTH
from voxpath.segmentation.segments import Frames, find_segments

_COPY = 0.99
"""The correlation, of either sign, from which two channels are one."""
_CLEAR_LEAD = 0.25
"""In probability of voice, between the microphone and any channel that holds something else."""
_SAME_TIMES = 0.8
"""The share of one microphone's sound that another in the room hears too."""
_SAME_TIMBRE_DB = 5
"""Two microphones in one room differ by less than this, in the mean over mel bands."""
_SAME_PITCH_OCTAVES = 0.02
"""About a step of the coarse pitch. Two voices differ by more."""
_AUDIBLE_DB = 25
"""Below a channel's loudest frame. Anything quieter may be its own noise."""


def pick_microphone(channels: Array) -> tuple[int, tuple[str, ...]]:
    """The index of the channel that holds the voice, with a flag if another holds something else.

    Level decides only among channels that hold the same sound. A mix of them would cancel
    opposite polarities, and comb-filter spaced microphones.
    """
    live = _distinct(channels)
    if len(live) < 2:
        return (live[0] if live else 0), ()
    heard = {index: Frames.of(channels[index]) for index in live}
    sureness = {index: _voice(frames) for index, frames in heard.items()}
    best = max(live, key=sureness.__getitem__)
    if not sureness[best]:
        return best, ()  # it is refused as no voice, like any of the others
    rivals = [index for index in live if sureness[index] > sureness[best] - _CLEAR_LEAD]
    if not all(_same_sound(heard[best], heard[index]) for index in rivals):
        numbers = " and ".join(str(index + 1) for index in sorted(rivals))
        raise AudioError(
            f"channels {numbers} differ, and each could be the voice: name the microphone's with "
            "--channel, or in a sheet's channel column"
        )
    return rivals[0], (f"channels differ; channel {rivals[0] + 1} was taken for the microphone",)


def _distinct(channels: Array) -> list[int]:
    """Those that are neither silent nor a copy of a louder one, loudest first."""
    products = np.zeros((len(channels), len(channels)))
    for block in np.array_split(channels, channels.shape[1] // 2**18 + 1, axis=1):
        centred = block - block.mean(axis=1, keepdims=True, dtype=np.float64)
        products += centred @ centred.T
    power = np.diag(products)
    distinct: list[int] = []
    for index in np.argsort(-power, kind="stable").tolist():
        copies = products[index, distinct] ** 2 >= _COPY**2 * power[index] * power[distinct]
        if power[index] > 0 and not copies.any():
            distinct.append(index)
    return distinct


def _voice(frames: Frames) -> float:
    tasks = [segment for segment in find_segments(frames) if segment.kind != "other"]
    if not tasks:
        return 0.0
    return float(np.average(list(map(frames.sureness, tasks)), weights=[t.seconds for t in tasks]))


def _same_sound(first: Frames, second: Frames) -> bool:
    sounding = [frames.level_db > -_AUDIBLE_DB for frames in (first, second)]
    both = sounding[0] & sounding[1]
    if both.sum() < _SAME_TIMES * min(each.sum() for each in sounding):
        return False
    periodic = both & (first.cues[:, PITCH_STRENGTH] > 0) & (second.cues[:, PITCH_STRENGTH] > 0)
    octaves = (first.cues - second.cues)[periodic, PITCH_OCTAVES]
    if len(octaves) and np.median(np.abs(octaves - np.rint(octaves))) > _SAME_PITCH_OCTAVES:
        return False
    difference = (first.cues[both, :MEL_BANDS] - second.cues[both, :MEL_BANDS]).mean(axis=0)
    return bool(MEL_STEP_DB * np.abs(difference - np.median(difference)).mean() < _SAME_TIMBRE_DB)
