import itertools

import numpy as np
import pytest
import skfuzzy
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import mutual_info_score
from sklearn.svm import SVC

from tests.helpers import vowel
from voxpath.audio.sound import Sound
from voxpath.features import attractor
from voxpath.features.lpc import Lpc, levinson
from voxpath.features.voice import Voice
from voxpath.models import hmm, ifcm, kernel_machine
from voxpath.models.discriminant import discriminants, fit_discriminants
from voxpath.models.forest import fit_forest, forest_probabilities
from voxpath.models.prototypes import nearest_scores, select_prototypes
from voxpath.models.scaling import fit_scaler, scale

seeds = st.integers(0, 10**6)


def blobs(seed=0, rows=90, classes=2):
    y = np.arange(rows) % classes
    return np.random.default_rng(seed).standard_normal((rows, 4)) + y[:, None], y


def test_fuzzy_c_means_equals_scikit_fuzzy():
    x, _ = blobs(classes=3)
    first = ifcm.cluster(x, x[:3] + 0.1, steps=1)
    centres, memberships, *_ = skfuzzy.cmeans(x.T, 3, 2, 0, 21, init=first.memberships)
    ours = ifcm.cluster(x, x[:3] + 0.1, steps=22, tolerance=0)
    assert ours.centres == pytest.approx(centres)
    assert ours.memberships == pytest.approx(memberships)


@given(seeds, st.floats(0, 3), st.floats(0.5, 3))
def test_improved_memberships_follow_the_equations(seed, omega_n, omega_0):
    x, _ = blobs(seed, 30)
    centres = x[:3] + 0.1
    distance = cdist(x, centres)
    u = 1 / ((distance[:, :, None] / distance[:, None, :]) ** 2).sum(axis=2)
    nearest = np.argsort(cdist(x, x, "chebyshev"))[:, 1:6]
    expected = (u[nearest].mean(axis=1) * u) ** omega_n * u**omega_0
    expected /= expected.sum(axis=1, keepdims=True)
    options = {"neighbours": ifcm.find_neighbours(x, 5), "exponents": (omega_n, omega_0)}
    one, two = (ifcm.cluster(x, centres, steps=steps, **options) for steps in (1, 2))
    assert pytest.approx(expected) == one.memberships.T
    assert two.centres == pytest.approx(expected.T**2 @ x / (expected**2).sum(axis=0)[:, None])
    assert two.change == pytest.approx(np.abs(two.memberships - one.memberships).max())


def test_calinski_harabasz_of_two_pairs_and_where_it_is_undefined():
    x = np.array([[0.0], [2], [10], [12]])
    indices = [ifcm.calinski_harabasz(x, y) for y in ([0, 0, 3, 3], [1, 1, 1, 1], [0, 1, 2, 3])]
    assert indices == pytest.approx([100 / (4 / 2), 0, 0])


@given(seeds, st.integers(1, 20))
def test_lpc_equals_a_toeplitz_solve(seed, order):
    frame = np.random.default_rng(seed).standard_normal(500).cumsum()
    r = np.correlate(frame, frame, "full")[499 : 500 + order]
    assert levinson(frame[None], order)[0] == pytest.approx(solve_toeplitz(r[:-1], r[1:]), abs=1e-7)


@pytest.mark.parametrize("lpc", [Lpc(26, "hamming"), Lpc(26, estimator="burg")])
def test_lpc_finds_the_first_formant(lpc):
    coefficients = lpc(Voice(Sound(vowel(100, 25_000), 25_000)))["frames"]
    roots = np.roots(np.append(1, -coefficients[10]))
    resonances = np.angle(roots[(roots.imag > 0) & (np.abs(roots) > 0.95)]) * 25_000 / (2 * np.pi)
    assert resonances.min() == pytest.approx(730, rel=0.08)


def test_linear_discriminant_is_equation_4():
    x, y = blobs()
    precision, (m1, m2) = (
        np.linalg.inv(np.cov(x.T, bias=True)),
        (x[y == k].mean(axis=0) for k in (0, 1)),
    )
    h = x @ precision @ (m2 - m1) + (m1 @ precision @ m1 - m2 @ precision @ m2) / 2
    scores = discriminants(fit_discriminants(x, y, np.ones(len(y)), quadratic=False), x)
    assert scores[:, 1] - scores[:, 0] == pytest.approx(h)


def test_quadratic_discriminant_of_visits_is_the_mean_log_likelihood_ratio_of_their_frames():
    x, y = blobs(rows=120)
    visits = np.array([x[i::12] for i in range(12)])
    means, covariances = visits.mean(axis=1), np.array([np.cov(v.T, bias=True) for v in visits])
    state = fit_discriminants(means, y[:12], np.ones(12), covariances, quadratic=True)
    healthy, ill = (
        multivariate_normal(x[y == k].mean(axis=0), np.cov(x[y == k].T, bias=True)) for k in (0, 1)
    )
    expected = (ill.logpdf(visits) - healthy.logpdf(visits)).mean(axis=1)
    assert np.diff(discriminants(state, means, covariances))[:, 0] == pytest.approx(expected)


def random_hmm(random, states=2, words=3):
    return [
        random.dirichlet(np.ones(n), rows)
        for n, rows in ((states, 1), (states, states), (words, states))
    ]


def joint(model, path, symbols):
    start, moves, emissions = model
    return start[0, path[0]] * moves[path[:-1], path[1:]].prod() * emissions[path, symbols].prod()


@pytest.mark.parametrize(
    ("rho", "horizon", "words"), [(1, 2, 3), (0.5, 3, 3), (1, 0, 3), (0.5, 8, 2)]
)
def test_kernel_equals_enumeration(rho, horizon, words):
    models = [random_hmm(np.random.default_rng(seed), words=words) for seed in range(2)]
    paths, sequences = (
        np.array(list(itertools.product(range(n), repeat=horizon + 1))) for n in (2, words)
    )
    totals = np.array(
        [[sum(joint(m, p, s) ** rho for p in paths) for s in sequences] for m in models]
    )
    rows = np.array([np.concatenate([part.ravel() for part in model]) for model in models])
    expected = np.log(totals @ totals.T)
    assert hmm.log_kernel(rows, rows, 2, horizon, rho) == pytest.approx(expected)
    apart = expected.trace() / 2 - expected[0, 1]
    assert hmm.dissimilarity(rows, rows, 2, horizon, rho) == pytest.approx(apart * (1 - np.eye(2)))


def test_baum_welch_finds_two_regimes_and_gives_no_nan_for_unvisited_states():
    symbols = np.tile(np.repeat([0, 3], 20), 25)
    start, moves, emissions = np.split(hmm.fit_hmm([symbols], 2, 4, 20, 0.01), [2, 6])
    assert start == pytest.approx([0.5, 0.5], abs=0.01)
    assert moves == pytest.approx([0.95, 0.05, 0.05, 0.95], abs=0.01)
    assert emissions == pytest.approx([1, 0, 0, 0, 0, 0, 0, 1], abs=0.01)
    assert (hmm.fit_hmm([np.zeros(100, int)], 4, 16, 5, 0.1) > 0).all()


@pytest.mark.parametrize("gamma", [0.3, 1, 5])
def test_prototypes_equal_the_primal_programme(gamma):
    x, y = blobs(rows=150)
    d, sign, n = cdist(x, x), 2.0 * y - 1, len(y)
    signed = d / d.mean() * sign[:, None]
    solution = linprog(
        np.concatenate([np.ones(2 * n), np.full(n, gamma), [0]]),
        A_ub=-np.hstack([signed, -signed, np.eye(n), sign[:, None]]),
        b_ub=-np.ones(n),
        bounds=[(0, None)] * (3 * n) + [(None, None)],
    ).x
    expected = np.flatnonzero(np.abs(solution[:n] - solution[n : 2 * n]) > 1e-8)
    assert select_prototypes(d, y, gamma).tolist() == expected.tolist()


def test_nearest_neighbour_score_is_the_log_ratio_of_distances():
    scores = nearest_scores(
        np.array([[3.0]]), np.array([[0.0], [-5], [4], [9]]), np.array([0, 0, 1, 1])
    )
    assert scores[0, 1] - scores[0, 0] == pytest.approx(np.log(3), abs=1e-5)


def henon(count=4000):
    x = [0.1, 0.1]
    for _ in range(count + 100):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x[-count:])


def test_the_henon_map():
    exponent, dimension = attractor.chaos_measures(henon(), 1, 2, exclude=10, steps=8)
    assert exponent == pytest.approx(0.42, abs=0.03)
    assert dimension == pytest.approx(1.2, abs=0.08)
    assert attractor.embedding_dimension(henon(), 1) == 2


def test_a_circle_has_dimension_one_and_a_delay_of_a_quarter_period():
    wave = np.sin(np.arange(4000) * 2 * np.pi / 60.31)
    exponent, dimension = attractor.chaos_measures(wave, 15, 2, exclude=50, steps=10)
    assert (exponent, dimension) == pytest.approx((0, 1), abs=0.05)
    noisy = wave + np.random.default_rng(0).normal(0, 0.3, len(wave))
    assert abs(attractor.first_minimum_delay(noisy) - 15) <= 2


def test_mutual_information_equals_scikit_learn():
    series = henon(500)
    symbols = np.digitize(series, np.linspace(series.min(), series.max(), 17)[1:-1])
    assert attractor.mutual_information(series, 2) == pytest.approx(
        mutual_info_score(symbols[:-2], symbols[2:])
    )


def test_exported_forest_and_svm_equal_scikit_learn():
    (x, y), (new, _) = blobs(), blobs(1)
    ones = np.ones(len(y))
    forest = RandomForestClassifier(20, min_samples_leaf=2, random_state=3).fit(x, y, ones)
    state = fit_forest(x, y, ones, trees=20, leaf=2, seed=3)
    assert forest_probabilities(state, new) == pytest.approx(forest.predict_proba(new))
    state = kernel_machine.fit_svm(x, y, ones, c=2, gamma=0.3)
    expected = SVC(C=2, gamma=0.3).fit(x, y).decision_function(new)
    assert kernel_machine.kernel_scores(state, new)[:, 1] == pytest.approx(expected)


def test_missing_values_take_the_asked_quantile_and_never_zero():
    x = np.array([[1.0, np.nan], [2, np.nan], [9, np.nan], [np.nan, np.nan]])
    scaled = scale(fit_scaler(x, 1.0), x, 4)
    assert scaled[3, 0] == scaled[2, 0] > 0
    assert (scaled[:, 1] == 0).all()
