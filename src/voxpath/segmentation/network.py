"""The segmenter: stacks of dilated convolutions, which `src/fit_segmenter` trains."""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from voxpath.arrays import Array, Arrays, softmax

DILATIONS = (1, 2, 4, 8, 16, 32)
"""In frames. Together they let each frame hear 1.3 s to either side."""
WEIGHTS = Path(__file__).with_name("segmenter.safetensors")


def class_probabilities(cues: Array) -> Array:
    """For each frame of `cues`, in the order of `parts.KINDS`.

    It is the mean over several networks, since each is wrongly sure of different sounds. They lie
    along the first axis of the weights.
    """
    weights = load_weights()
    hidden = cues @ weights["first.weight"] + weights["first.bias"]
    zeros = np.zeros(hidden.shape, np.float32)  # quicker to compare with than a scalar
    np.maximum(hidden, zeros, out=hidden)
    for i, step in enumerate(DILATIONS):
        earlier, now, later = weights[f"layer{i}.weight"].swapaxes(0, 1)
        change = hidden @ now
        change += weights[f"layer{i}.bias"]
        change[:, step:] += hidden[:, :-step] @ earlier
        change[:, :-step] += hidden[:, step:] @ later
        hidden += np.maximum(change, zeros, out=change)
    # With each kind's frames side by side in memory, sums over the four kinds are quicker.
    scores = weights["last.weight"].mT @ hidden.mT + weights["last.bias"].mT
    each = softmax(scores.mT)
    return np.asarray(each.sum(axis=0) / len(each))


@cache
def load_weights() -> Arrays:
    stored = safetensors.numpy.load_file(WEIGHTS)
    return {name: array.astype(np.float32) for name, array in stored.items()}
