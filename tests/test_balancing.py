import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import parametrize_with_checks as sampler_checks
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from voxpath.balancing import rows_to_add, smote
from voxpath.balancing.age import overlap_weights
from voxpath.balancing.cgan import generate
from voxpath.estimators import CGANSampler, IFCMClassifier, LinearRejectClassifier, chui_strategy


def training_set(seed):
    random = np.random.default_rng(seed)
    y = np.repeat([0, 1, 2], [300, 200, 100])
    metadata = random.standard_normal((len(y), 1))
    x = np.array([[0, 0], [1.5, 0], [0, -1.5]])[y] + random.normal(0, 0.5, (len(y), 2))
    return x, y, metadata, rows_to_add(y)


def test_a_class_is_at_most_doubled_and_never_passes_the_largest():
    x, y, _, wanted = training_set(0)
    assert wanted.tolist() == [0, 100, 100]
    assert np.bincount(smote.interpolate(x, y, 0)["y"]).tolist() == [0, 100, 100]


def test_the_gan_learns_each_class():
    x, y, *_ = rows = training_set(0)
    (new,) = generate([rows], steps=1000, seed=0)
    for k in (1, 2):
        assert new["x"][new["y"] == k].mean(axis=0) == pytest.approx(
            x[y == k].mean(axis=0), abs=0.3
        )
        assert new["x"][new["y"] == k].std(axis=0) == pytest.approx(0.5, abs=0.25)


def test_gans_in_one_fit_are_independent():
    first, _ = generate([training_set(0), training_set(1)], steps=40, seed=0)
    again, _ = generate([training_set(0), training_set(2)], steps=40, seed=0)
    assert np.array_equal(first["x"], again["x"])


def test_overlap_weights_equalise_age():
    random = np.random.default_rng(0)
    ill = random.random(2000) < 0.5
    age, sex = random.normal(35 + 15 * ill, 12), random.integers(2, size=2000)
    weights = overlap_weights(ill, age, sex)
    healthy, patients = (np.average(age[ill == k], weights=weights[ill == k]) for k in (0, 1))
    assert healthy == pytest.approx(patients, abs=0.3)


@parametrize_with_checks([IFCMClassifier(), LinearRejectClassifier(), CGANSampler(steps=2)])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)


@sampler_checks([CGANSampler(steps=2, random_state=0)])
def test_imbalanced_learn_estimator_checks(estimator, check):
    check(estimator)


def test_the_estimators_work_in_a_pipeline():
    x, y, *_ = training_set(0)
    sampler = CGANSampler(sampling_strategy=chui_strategy, steps=200, random_state=0)
    pipeline = make_pipeline(StandardScaler(), sampler, IFCMClassifier(8, random_state=0))
    assert cross_val_score(pipeline, x, y, cv=2, scoring="balanced_accuracy").mean() > 0.75


def test_rejection_takes_the_hard_rows():
    x, y, *_ = training_set(0)
    model = LinearRejectClassifier().fit(x, y > 0)
    right, rejected = model.predict(x) == (y > 0), model.rejected(x)
    assert 0 < rejected.mean() < 0.4
    assert right[rejected].mean() < right[~rejected].mean() - 0.1
