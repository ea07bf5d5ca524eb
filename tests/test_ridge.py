"""Kernel ridge regression against scikit-learn and against its definition."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from voxpath.methods.classical import _GRID
from voxpath.models import frame_pooling, ridge
from voxpath.models.kernel_machine import kernel_scores


def fitted_scores(x, y, weights, new, landmarks, *, penalty, gamma, linear):
    design = ridge.Design(x.astype(np.float32), landmarks, gamma, linear, seed=0)
    state = design.state([ridge.solve(design.rows, y[:, None], weights, penalty)])
    return kernel_scores(state, new)[:, 0]


def exact_scores(x, y, weights, new, *, penalty, gamma, linear):
    def gram(a):  # a large constant leaves the bias unpenalised
        return (1 - linear) * rbf_kernel(a, x, gamma=gamma) + linear * a @ x.T + 1e4

    return KernelRidge(penalty, kernel="precomputed").fit(gram(x), y, weights).predict(gram(new))


@pytest.mark.parametrize("columns", [5, 90])
def test_the_primal_and_the_dual_equal_scikit_learn(columns):
    random = np.random.default_rng(0)
    x, y = random.standard_normal((60, columns), np.float32), random.standard_normal((60, 2))
    weights = np.linspace(0.5, 2, 60)
    slopes, bias = ridge.solve(x, y, weights, 3)
    expected = Ridge(3).fit(x, y, weights)
    assert slopes == pytest.approx(expected.coef_.T, abs=1e-3)
    assert bias == pytest.approx(expected.intercept_, abs=1e-3)


def test_with_the_rows_as_landmarks_it_equals_kernel_ridge():
    random = np.random.default_rng(0)
    x, new = random.standard_normal((200, 4)), random.standard_normal((50, 4))
    given = (x, np.sin(x[:, 0]) + x[:, 1], np.linspace(0.5, 2, 200), new)
    settings = {"penalty": 2, "gamma": 0.1, "linear": 0.3}
    expected = exact_scores(*given, **settings)
    assert fitted_scores(*given, x, **settings) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("columns", "least"), [(300, 0.995), (1500, 0.995), (2, 0.9999)])
def test_on_blends_or_a_grid_it_scores_like_the_exact_solution(columns, least):
    random = np.random.default_rng(0)
    points = random.standard_normal((500, 2))
    if columns > 2:
        points = random.standard_normal((500, 8)) @ random.standard_normal((8, columns))
        points = (points + 2 * random.standard_normal(points.shape)) / np.sqrt(12 * columns)
    x, new = points[:400], points[400:]
    landmarks = ridge.landmarks_for(x, 0) if columns > 2 else _GRID
    given = (x, (x[:, :2].sum(axis=1) > 0) - 0.5, np.ones(400), new)
    settings = {"penalty": 1, "gamma": 0.5, "linear": 0.5}
    kept, exact = fitted_scores(*given, landmarks, **settings), exact_scores(*given, **settings)
    assert np.corrcoef(exact, kept)[0, 1] > least


def test_steadiness_is_the_price_of_differences_between_a_visits_variants():
    random = np.random.default_rng(0)
    blocks = random.standard_normal((30, 3)) + 0.5 * random.standard_normal((4, 30, 3))
    y, weights = random.standard_normal(30), np.linspace(0.5, 2, 30)

    def loss(theta):
        outputs = blocks @ theta[:3] + theta[3]
        each = (outputs.mean(axis=0) - y) ** 2 + 7 * outputs.var(axis=0)
        return weights @ each + 2 * theta[:3] @ theta[:3]

    rows = blocks.reshape(-1, 3).astype(np.float32)
    slopes, bias = ridge.solve(rows, np.tile(y, 4)[:, None], np.tile(weights, 4) / 4, 2, 4, 7)
    assert np.append(slopes, bias) == pytest.approx(minimize(loss, np.zeros(4)).x, abs=1e-4)


@pytest.mark.parametrize("columns", [100, 700])
@pytest.mark.parametrize("noise", [0.5, 4])
def test_the_likeliest_penalty_is_the_noise_of_a_gaussian_process(columns, noise):
    random = np.random.default_rng(0)
    rows = random.standard_normal((600, columns)) / np.arange(1, columns + 1) ** 0.7
    targets = rows @ random.standard_normal((columns, 40))
    targets += np.sqrt(noise) * random.standard_normal(targets.shape)
    assert ridge.likeliest_penalty(rows, targets, np.ones(600)) == noise


def test_the_penalty_is_found_for_the_most_visits_with_dependent_inputs():
    random = np.random.default_rng(0)
    causes = random.standard_normal((20_000, 30))
    rows = (causes @ random.standard_normal((30, 300)) / np.sqrt(30 * 300)).astype(np.float32)
    targets = rows @ random.standard_normal((300, 40)) + random.standard_normal((20_000, 40))
    assert ridge.likeliest_penalty(rows, targets, np.full(20_000, 8.0)) == 8


def test_pooling_gives_each_sounds_shrunk_mean_and_share():
    random = np.random.default_rng(0)
    recordings = [10 * random.standard_normal((n, 30), np.float32) for n in (1, 40, 300)]
    state = frame_pooling.fit_pooling(recordings, 0)
    for frames, pooled in zip(recordings, frame_pooling.pool(state, recordings), strict=True):
        shapes = (frames - frames.mean(axis=0))[:, None, :8] / 20
        weights = softmax(-2 * ((shapes - state["sounds"]) ** 2).sum(axis=2), axis=1)
        mass = weights.sum(axis=0)
        means = weights.T @ (frames - state["mean"]) / (mass[:, None] + 2)
        expected = np.append(means, np.log(mass / len(frames) + 0.01))
        assert pooled == pytest.approx(expected, abs=1e-3)
