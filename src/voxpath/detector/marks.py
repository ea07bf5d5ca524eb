"""Hashes by which a model knows its training recordings again, and which describe nobody."""

import hashlib

import numpy as np

from voxpath.arrays import Array, Arrays

_STRETCH = 40
"""Frames. Each gives one bit for the lowest band and one for the highest."""
_STRETCHES = 4


def recording_marks(fingerprint: Arrays) -> list[int]:
    """From the directions in which a voice's level flutters. A copy shares one at least.

    They survive another name, level, rate or lossless format, and mostly not a lossy codec.
    """
    signs = fingerprint["fast"][:, [0, 2]] > 0
    semitones = np.rint(12 * np.nan_to_num(fingerprint["pitch"]))
    stretches = [signs[start : start + _STRETCH] for start in range(0, len(signs), _STRETCH)]
    whole = [each for each in stretches[:_STRETCHES] if len(each) == _STRETCH] or [signs]
    return [_mark(f"{semitones} {len(signs)} ".encode() + each.tobytes()) for each in whole]


def speaker_mark(corpus: str, speaker: str) -> int:
    """For public corpora only, whose codes mean the same everywhere."""
    return _mark(f"{corpus}:{speaker}".encode())


def as_array(marks: list[int]) -> Array:
    """Sorted, so that nothing tells which belong together."""
    return np.unique(np.array(marks, np.uint64))


def _mark(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8])
