import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import sensitivity_specificity_support
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from voxpath import metrics
from voxpath.features.frames import quantiles
from voxpath.methods.base import Range
from voxpath.methods.classical import Svm
from voxpath.splits import shuffle_between_speakers, speaker_folds
from voxpath.training.search import run_search
from voxpath.training.settings import Search

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(2, 4))
def test_rates_and_auc_match_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    y = np.append(np.arange(classes), random.integers(classes, size=40))
    counts = random.integers(1, 5, (len(y), classes))
    p = counts / counts.sum(axis=1, keepdims=True)
    predicted, average = p.argmax(axis=1), "binary" if classes == 2 else "macro"
    tpr, tnr, _ = sensitivity_specificity_support(y, predicted, average=average)
    assert metrics.tnr_tpr(y, predicted, classes) == pytest.approx((tnr, tpr))
    assert metrics.uar(y, predicted) == pytest.approx(balanced_accuracy_score(y, predicted))
    weights = random.integers(1, 4, len(y)).astype(float)
    expected = roc_auc_score(
        y, p[:, 1] if classes == 2 else p, multi_class="ovr", sample_weight=weights
    )
    assert metrics.macro_aucs(y, p, weights[None])[0] == pytest.approx(expected)
    expected = balanced_accuracy_score(y, predicted, sample_weight=weights)
    assert metrics.uars(y, predicted, weights[None])[0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(8))
def test_wilcoxon_matches_scipy_with_ties(seed):
    differences = np.random.default_rng(seed).integers(-3, 6, 9).astype(float)
    assert metrics.wilcoxon_p(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_identical_methods_do_not_differ():
    assert metrics.wilcoxon_p(np.zeros(10)) == 1


def test_holm():
    assert metrics.holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx(
        [0.03, 0.06, 0.06, 0.02]
    )


def test_the_papers_interval():
    assert metrics.accuracy_half_width(0.94316, 840) == pytest.approx(0.0157, abs=5e-5)


def test_matched_auc_counts_only_pairs_alike_in_age_and_sex():
    ill = np.array([1, 0, 0, 0, 0, 1], bool)
    score = np.array([0.5, 0.4, 0.5, 0.9, 0.9, 0.0])
    age, sex = np.array([50, 47, 53, 54, 50, np.nan]), np.array([0, 0, 0, 0, 1, 0])
    value, used = metrics.matched_auc(ill, score, age, sex)
    assert value == 0.75
    assert used.tolist() == [True, True, True, False, False, False]


def test_the_bootstrap_draws_speakers_and_not_visits():
    y, right = np.arange(200) % 2, np.random.default_rng(0).random(200) < 0.8
    predicted = np.where(right, y, 1 - y)
    once = metrics.uars(y, predicted, metrics.bootstrap_weights(np.arange(200), 0))
    thrice = metrics.bootstrap_weights(np.tile(np.arange(200), 3), 0)
    assert metrics.uars(np.tile(y, 3), np.tile(predicted, 3), thrice) == pytest.approx(
        once, abs=1e-6
    )
    assert np.ptp(metrics.interval(once)) == pytest.approx(
        2 * metrics.accuracy_half_width(0.8, 200), rel=0.15
    )


@given(seeds, st.integers(2, 10))
def test_folds_keep_speakers_together_and_spread_each_class(seed, folds):
    random = np.random.default_rng(seed)
    speakers = random.integers(60, size=150)
    y = random.choice(3, 60, p=[0.6, 0.3, 0.1])[speakers]
    fold = speaker_folds(speakers, y, folds, seed)
    assert all(len(set(fold[speakers == s])) == 1 for s in speakers)
    for k in set(y):
        assert np.ptp([len(set(speakers[(y == k) & (fold == f)])) for f in range(folds)]) <= 1
    shuffled = shuffle_between_speakers(speakers, y, seed)
    assert all(len(set(shuffled[speakers == s])) == 1 for s in speakers)


def test_the_search_names_the_trials_on_the_pareto_front():
    objectives = iter([[1, 0], [0, 1], [0.5, 0.5], [0.4, 0.5], [1, 0]])
    method = Svm(space={"c": Range(0.1, 10)})
    assert run_search(method, lambda _: next(objectives), Search(trials=5), 0) == [0, 1, 2, 4]


@given(seeds, st.integers(3, 40))
def test_quantiles_equal_numpys(seed, count):
    columns, levels = (
        np.random.default_rng(seed).normal(size=(count, 3)),
        np.array([0.05, 0.5, 0.9]),
    )
    assert quantiles(columns, levels) == pytest.approx(np.quantile(columns, levels, axis=0).ravel())
    with_gaps = np.append(columns[:, 0], [np.nan, np.nan])
    assert quantiles(with_gaps, levels) == pytest.approx(np.nanquantile(with_gaps, levels))


@pytest.mark.parametrize("seed", range(5))
def test_the_one_sided_wilcoxon_test_equals_scipys(seed):
    differences = np.random.default_rng(seed).normal(0.3, 1, 10)
    expected = stats.wilcoxon(differences, alternative="greater").pvalue
    assert metrics.wilcoxon_p(differences, greater=True) == pytest.approx(expected)
