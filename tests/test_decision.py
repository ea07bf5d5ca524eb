import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.special import softmax
from sklearn.metrics import roc_auc_score, roc_curve

from voxpath.decision import hull
from voxpath.decision.calibration import calibrate, fit_calibrator
from voxpath.decision.costs import Costs
from voxpath.decision.policy import Policy


def tied_scores(seed):
    random = np.random.default_rng(seed)
    y = np.append([0, 1], random.integers(2, size=30))
    return y, np.round(random.standard_normal(32) + y, 1 if seed % 2 else 0)


@given(
    st.integers(0, 10**6),
    st.lists(st.integers(-4, 12), min_size=2, max_size=2),
    st.integers(0, 12),
    st.integers(0, 12),
)
def test_thresholds_equal_exhaustive_search(seed, refer, miss, alarm):
    y, score = tied_scores(seed)
    costs = Costs(miss=miss, false_alarm=alarm, refer_healthy=refer[0], refer_pathological=refer[1])
    corners, cuts = hull.convex_hull(hull.roc(y > 0, score)), [-np.inf, *np.unique(score)]

    def cost(lower, upper):
        return costs.matrix(2)[hull.apply_thresholds(score, lower, upper), y].mean()

    single = min(cost(t, t) for t in cuts)
    assert cost(*hull.thresholds(corners, costs, y.mean(), reject=False)) == pytest.approx(single)
    double = min(cost(*pair) for pair in itertools.combinations_with_replacement(cuts, 2))
    assert cost(*hull.thresholds(corners, costs, y.mean(), reject=True)) == pytest.approx(double)


@given(st.integers(0, 10**6))
def test_roc_and_hull_match_references(seed):
    y, score = tied_scores(seed)
    curve = hull.roc(y > 0, score)
    assert (
        pytest.approx(np.array(roc_curve(y, score, drop_intermediate=False)[:2])) == curve[:, 1:].T
    )
    corners = hull.convex_hull(curve)
    area = ConvexHull(np.vstack([curve[:, 1:], [1, 0]])).volume
    assert np.trapezoid(corners[:, 2], corners[:, 1]) == pytest.approx(area)


def test_the_papers_slopes():
    assert hull.slopes(Costs(), 1065 / (3171 + 1065)) == pytest.approx(
        (1.62, 3.97, 0.74), abs=0.005
    )


def test_the_papers_bound_on_the_cost_of_referring():
    assert Costs(refer_healthy=3.36).rejection_can_pay()
    assert not Costs(refer_healthy=3.37).rejection_can_pay()


def test_default_costs_refer_between_a_fifth_and_four_sevenths():
    state = {"slope": np.array(1.0), "bias": np.zeros(2), "mix": np.array([0.5, 0.5])}
    p = np.array([0.19, 0.21, 0.57, 0.58])
    scores = np.log(np.column_stack([1 - p, p]))
    assert Policy().decide(state, scores).action.tolist() == [0, 2, 2, 1]
    assert Policy(reject=False).decide(state, scores).action.tolist() == [0, 0, 1, 1]
    rare = Policy(prevalence=0.1).decide(state, scores)
    assert rare.probabilities[:, 1] == pytest.approx(p / (p + 9 * (1 - p)))
    assert rare.predicted.tolist() == [0, 0, 1, 1]


def test_cost_matrix_for_three_classes():
    assert Costs().matrix(3).tolist() == [[-1, 10, 10], [5, -1, 3], [5, 3, -1], [1, 2, 2]]


def test_calibration_recovers_equal_prior_probabilities_from_distorted_scores():
    random = np.random.default_rng(0)
    y = random.choice(3, 20_000, p=[0.7, 0.2, 0.1])
    x = 1.5 * np.eye(3)[y] + random.standard_normal((len(y), 3))
    scores = 7 * x + [30, 0, -5]
    assert calibrate(fit_calibrator(scores, y), scores) == pytest.approx(
        softmax(1.5 * x, axis=1), abs=0.03
    )


def test_calibration_never_reverses_a_ranking():
    y = np.arange(40) % 2
    assert fit_calibrator(np.eye(2)[1 - y], y)["slope"] > 0


def test_the_hull_weighs_visits_as_if_they_were_repeated():
    random = np.random.default_rng(0)
    y, counts = random.integers(2, size=80), random.integers(1, 6, size=80)
    scores = np.column_stack([0 * y, y + random.standard_normal(80)])
    weighted = Policy("hull").fit(scores, y, counts / counts.mean())
    repeated = Policy("hull").fit(np.repeat(scores, counts, axis=0), np.repeat(y, counts))
    assert weighted["hull"] == pytest.approx(repeated["hull"])


@pytest.mark.parametrize("seed", range(5))
def test_the_roc_with_rejection_equals_counting_decisions(seed):
    random = np.random.default_rng(seed)
    ill = random.random(80) < 0.4
    score, half = random.integers(0, 20, 80) + 4.0 * ill, random.integers(0, 3, 80)
    for t, false_alarms, detections in hull.roc_with_rejection(ill, score, half):
        action = hull.apply_thresholds(score, t - half, t + half)
        counted = [action[side & (action < 2)].mean() for side in (~ill, ill)]
        assert [false_alarms, detections] == pytest.approx(counted)
    plain = roc_auc_score(ill, score)
    assert hull.auc_with_rejection(ill, score, 0) == pytest.approx(plain)
    assert hull.auc_with_rejection(ill, score, 3) > plain
