"""Discrete hidden Markov models and the probability product kernel between them.

A model is one row: start probabilities, then transitions, then emissions.
"""

import logging

import numpy as np

from voxpath.arrays import Array
from voxpath.jit import jit

_BLOCK = 64


def fit_hmm(sequences: list[Array], states: int, words: int, steps: int, floor: float) -> Array:
    """Baum-Welch from a start that every recording shares. `floor` is a pseudo-count per cell."""
    from hmmlearn.hmm import CategoricalHMM

    # Its warnings about few data and falling likelihood do not allow for the priors.
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    symbols = np.concatenate(sequences)
    model = CategoricalHMM(
        states,
        n_features=words,
        n_iter=steps,
        tol=-np.inf,
        init_params="",
        params="te",
        transmat_prior=1 + floor,
        emissionprob_prior=1 + floor,
        implementation="scaling",
    )
    own = np.arange(words) * states // words == np.arange(states)[:, None]
    model.startprob_ = np.full(states, 1 / states)
    model.transmat_ = _normalise(np.eye(states) + 0.1)
    model.emissionprob_ = _normalise((own + 0.05) * (np.bincount(symbols, minlength=words) + floor))
    data, lengths = symbols[:, None], [len(sequence) for sequence in sequences]
    model.fit(data, lengths)
    # One sequence would make the start distribution one-hot, so mean occupancy replaces it.
    occupancy = _normalise(model.predict_proba(data, lengths).mean(axis=0) + 1e-6)
    return np.concatenate([occupancy, model.transmat_.ravel(), model.emissionprob_.ravel()])


def _normalise(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def log_kernel(a: Array, b: Array, states: int, horizon: int, rho: float) -> Array:
    """log K between each model in `a` and each in `b`, over sequences of `horizon` + 1 symbols."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    start, moves, emissions = _unpack(b**rho, states)
    start, moves = start.T.copy(), moves.transpose(1, 2, 0).copy()
    emissions = emissions.transpose(1, 0, 2).reshape(states * len(b), -1)
    blocks = []
    for first in range(0, len(a), _BLOCK):
        own_start, own_moves, own_emissions = _unpack(a[first : first + _BLOCK] ** rho, states)
        overlap = own_emissions.reshape(-1, emissions.shape[1]) @ emissions.T
        overlap = overlap.reshape(-1, states, states, len(b))
        blocks.append(_forward(own_start.copy(), own_moves.copy(), start, moves, overlap, horizon))
    return np.concatenate(blocks)


def dissimilarity(a: Array, b: Array, states: int, horizon: int, rho: float) -> Array:
    """(log K_aa + log K_bb) / 2 - log K_ab."""

    def own(models: Array) -> Array:
        blocks = (models[i : i + 16] for i in range(0, len(models), 16))
        return np.concatenate([np.diag(log_kernel(m, m, states, horizon, rho)) for m in blocks])

    return np.asarray((own(a)[:, None] + own(b)) / 2 - log_kernel(a, b, states, horizon, rho))


def _unpack(models: Array, states: int) -> tuple[Array, Array, Array]:
    start, moves, emissions = np.split(models, [states, states + states**2], axis=1)
    return start, moves.reshape(-1, states, states), emissions.reshape(len(models), states, -1)


@jit
def _forward(
    start_a: Array, moves_a: Array, start_b: Array, moves_b: Array, overlap: Array, horizon: int
) -> Array:
    """The forward recursion. The models of `b` lie along the last axis, so inner loops vectorise."""
    count, states, _, others = overlap.shape
    result = np.zeros((count, others))
    alpha, half = np.empty((states, states, others)), np.empty((states, states, others))
    total = np.empty(others)
    for m in range(count):
        for step in range(horizon + 1):
            for i in range(states):
                for j in range(states):
                    out = alpha[i, j]
                    if step == 0:
                        for n in range(others):
                            out[n] = start_a[m, i] * start_b[j, n]
                    else:
                        out[:] = 0
                        for k in range(states):
                            for n in range(others):
                                out[n] += half[i, k, n] * moves_b[k, j, n]
                    for n in range(others):
                        out[n] *= overlap[m, i, j, n]
            total[:] = 0
            half[:] = 0
            for k in range(states):
                for j in range(states):
                    for n in range(others):
                        total[n] += alpha[k, j, n]
                    for i in range(states):
                        weight = moves_a[m, k, i]
                        for n in range(others):
                            half[i, j, n] += weight * alpha[k, j, n]
            if step % 8 == 7 or step == horizon:  # rescale before anything can underflow
                for n in range(others):
                    result[m, n] += np.log(total[n])
                for i in range(states):
                    for j in range(states):
                        for n in range(others):
                            half[i, j, n] /= total[n]
    return result
