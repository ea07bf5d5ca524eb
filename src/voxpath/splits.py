"""Folds that never put one speaker on both sides."""

import numpy as np

from voxpath.arrays import Array


def speaker_folds(speakers: Array, y: Array, folds: int, seed: int) -> Array:
    """The fold of each row, with every class's speakers spread evenly.

    Speakers are shuffled, sorted by class and dealt out in turn. One who appears in several
    classes counts towards the rarest.
    """
    _, speaker = np.unique(speakers, return_inverse=True)
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))[y]
    stratum = np.full(speaker.max() + 1, rarity.max())
    np.minimum.at(stratum, speaker, rarity)
    shuffled = np.random.default_rng(seed).permutation(len(stratum))
    fold = np.empty(len(stratum), int)
    fold[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum)) % folds
    return np.asarray(fold[speaker])


def shuffle_between_speakers(speakers: Array, y: Array, seed: int) -> Array:
    """Give each speaker the first label of a random speaker: a control that must score chance."""
    _, first, speaker = np.unique(speakers, return_index=True, return_inverse=True)
    return np.asarray(np.random.default_rng([seed, 1]).permutation(y[first])[speaker])
