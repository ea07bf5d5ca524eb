"""The best path through frames that each offer several states."""

import math

import numpy as np

from voxpath.arrays import Array
from voxpath.jit import jit_in_place


def best_path(gains: Array, places: Array, jump_cost: float, switch_cost: float) -> Array:
    """Each frame's state, for the largest sum of `gains`, shape (frames, states), less costs.

    Entering or leaving state 0 costs `switch_cost`. Among the others, a step costs `jump_cost`
    times the distance between their `places`, which has the shape of `gains`.
    """
    totals, back = np.array(gains, np.float64, order="C"), np.zeros(gains.shape, np.int64)
    _search(totals, places, jump_cost, switch_cost, back)
    path = [int(totals[-1].argmax())]
    for t in range(len(totals) - 1, 0, -1):
        path.append(back.item(t, path[-1]))
    return np.array(path[::-1])


@jit_in_place
def _search(
    totals: Array, places: Array, jump_cost: float, switch_cost: float, back: Array
) -> None:
    """Add to each state's gain the best total before it, and note in `back` whose that is."""
    frames, states = totals.shape
    for t in range(1, frames):
        for j in range(states):
            if totals[t, j] == -math.inf:
                continue
            best, previous = -math.inf, 0
            for i in range(states):
                if i > 0 and j > 0:
                    cost = jump_cost * abs(places[t, j] - places[t - 1, i])
                else:
                    cost = 0.0 if i == j else switch_cost
                total = totals[t - 1, i] - cost
                if total > best:
                    best, previous = total, i
            totals[t, j] += best
            back[t, j] = previous
