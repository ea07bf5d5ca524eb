"""What a default run would lose if a library's function stood in for one of voxpath's own."""

import cProfile
import pstats

import numpy as np
from imblearn.metrics import sensitivity_specificity_support
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import voxpath
from benchmarks.timing import one_core, seconds_each, show
from voxpath import metrics
from voxpath.features.frames import quantiles

HEADER = ("Function", "Ours", "The library's", "Calls in `voiced_multiclass`", "It would add")
ROWS = 200


def rows():
    profile = cProfile.Profile()
    profile.runcall(voxpath.train, "+experiment=voiced_multiclass", "jobs=1")
    counted = pstats.Stats(profile).stats
    with one_core():
        for ours, arguments, library in _pairs():
            pair = [lambda given, f=f: f(*given) for f in (ours, library)]
            own, theirs = seconds_each(pair, [arguments], 5)
            code = ours.__code__
            calls = counted[code.co_filename, code.co_firstlineno, code.co_name][0]
            times = (f"{1e6 * seconds:,.0f} µs" for seconds in (own, theirs))
            yield f"`{ours.__name__}`", *times, f"{calls:,}", show(calls * (theirs - own))


def _pairs():
    """Our function, arguments of a usual size, and the library's way to the same result."""
    random = np.random.default_rng(0)
    y, predicted = random.integers(4, size=(2, ROWS))
    x, weights = random.normal(size=ROWS), metrics.bootstrap_weights(np.arange(ROWS), 0)

    def rates(y, predicted, _):
        return sensitivity_specificity_support(y, predicted, average="macro")

    def each_draw(score):
        return lambda y, said, weights: [score(y, said, sample_weight=row) for row in weights]

    yield metrics.uar, (y, predicted), balanced_accuracy_score
    yield metrics.tnr_tpr, (y, predicted, 4), rates
    yield metrics.auc, (y > 0, x), roc_auc_score
    yield metrics.uars, (y, predicted, weights), each_draw(balanced_accuracy_score)
    yield metrics.wilcoxon_p, (random.integers(-3, 6, 10).astype(float),), stats.wilcoxon
    yield quantiles, (x, np.array([0.05, 0.25, 0.5, 0.75, 0.95])), np.nanquantile
