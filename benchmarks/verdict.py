"""How often one method "beats" another on simulated data in which neither has a signal."""

import numpy as np
from tests.test_reporting import nearest_mean

from voxpath.evaluation.statistics import beats, compare_methods

HEADER = ("Repeats", "Our verdict", "The bootstrap alone")
SEEDS = 400


def rows():
    for repeats in (1, 5, 10):
        pairs = [_pair(seed, repeats) for seed in range(SEEDS)]
        shares = np.mean([(beats(pair), pair["low"] > 0) for pair in pairs], axis=0)
        yield str(repeats), *(f"{share:.1%}" for share in shares)


def _pair(seed, repeats):
    speakers = np.arange(90) % 60  # half of them come twice
    random, y = np.random.default_rng(seed), speakers % 2
    inputs = [random.standard_normal((60, columns))[speakers] for columns in (10, 2)]
    tables = {str(i): nearest_mean(x, y, speakers, repeats) for i, x in enumerate(inputs)}
    return compare_methods(tables, seed)[0]
