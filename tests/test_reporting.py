"""The statistics that reviewers ask for, each against an independent reference."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

import voxpath
from tests.helpers import SMALL, read_csv
from voxpath import metrics
from voxpath.evaluation import resampling
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.results import read_results
from voxpath.evaluation.statistics import beats, compare_methods
from voxpath.evaluation.usefulness import THRESHOLDS, net_benefit, usefulness
from voxpath.reports.pages import _decisions
from voxpath.reports.tables import Table, latex
from voxpath.splits import speaker_folds

CLASSES = ["healthy", "pathological"]


def overconfident(count=400):
    random = np.random.default_rng(0)
    odds = random.normal(0, 1.5, count)
    y, p = (random.random(count) < expit(odds)).astype(int), expit(2 * odds + 0.5)
    decision = np.select([p < 0.2, p > 0.6], [0, 1], 2)
    columns = {"label": y, "p_healthy": 1 - p, "p_pathological": p, "decision": decision}
    return Predictions(CLASSES, columns), y, p


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_predictive_values_follow_bayes_and_calibration_equals_scikit_learn(prevalence):
    table, y, p = overconfident()
    found, share = usefulness(table, prevalence), prevalence or y.mean()
    for name, decision, truth in (("ppv", 1, 1), ("npv", 0, 0)):
        joint = [
            np.mean(table["decision"][y == k] == decision) * abs(1 - k - share) for k in (0, 1)
        ]
        assert found[name] == pytest.approx(joint[truth] / sum(joint))
    weights = np.where(y, share / y.mean(), (1 - share) / (1 - y.mean()))
    line = LogisticRegression(C=1e9, tol=1e-9).fit(logit(p)[:, None], y, weights)
    assert found["calibration_slope"] == pytest.approx(line.coef_[0, 0], abs=1e-4)
    shift = brentq(lambda a: weights @ (y - expit(logit(p) + a)), -9, 9)
    assert found["calibration_intercept"] == pytest.approx(shift, abs=1e-6)


def test_a_model_that_never_says_healthy_has_no_npv_and_is_not_praised():
    table, y, _ = overconfident()
    table.columns["decision"] = np.where(y, 1, 2)
    table.columns["p_pathological"] = 0.1 + 0.8 * y
    assert not {"npv", "calibration_slope"} & set(usefulness(table, None))
    rates = {"miss_rate": 0, "detection_rate": 0.9, "false_alarm_rate": 0.7, "clearance_rate": 0}
    assert "Of healthy voices it called 0% healthy, referred 30%" in _decisions(rates)


def test_net_benefit_is_detections_less_weighted_false_alarms():
    ill, p = np.array([1, 1, 1, 0, 0], bool), np.array([0.9, 0.5, 0.1, 0.6, 0.15])
    at = dict(zip(THRESHOLDS, net_benefit(ill, p, None), strict=True))
    assert [at[0.05], at[0.2], at[0.8]] == pytest.approx([3 / 5 - 2 / 95, 2 / 5 - 1 / 20, 1 / 5])
    assert net_benefit(ill, p, 0.3)[19] == pytest.approx(0.3 * 2 / 3 - 0.7 / 2 / 4)


@pytest.mark.parametrize(("hits", "count"), [(0, 7), (7, 7), (13, 40), (1, 1)])
def test_wilson_interval_equals_scipy(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert metrics.wilson_interval(hits / count, count) == pytest.approx(expected, abs=1e-6)


def test_weighted_aucs_equal_scikit_learn_and_a_count_of_pairs():
    random = np.random.default_rng(0)
    ill, score = random.random(600) < 0.6, random.integers(12, size=600)
    age, sex = random.choice([*range(20, 60), np.nan], 600), random.choice([0, 1, np.nan], 600)
    weights = random.integers(3, size=(2, 600)).astype(float)
    expected = [roc_auc_score(ill, score, sample_weight=row) for row in weights]
    assert metrics.aucs(ill, score, weights) == pytest.approx(expected)
    pairs = [
        (i, j)
        for i, j in itertools.product(np.flatnonzero(ill), np.flatnonzero(~ill))
        if sex[i] == sex[j] and abs(age[i] - age[j]) <= 3
    ]
    wins = [(score[i] > score[j]) + (score[i] == score[j]) / 2 for i, j in pairs]
    expected = [np.average(wins, weights=[w[i] * w[j] for i, j in pairs]) for w in weights]
    found, used = metrics.matched_aucs(ill, score, age, sex, weights)
    assert found == pytest.approx(expected) and set(np.flatnonzero(used)) == set(np.ravel(pairs))


def test_the_corrected_test_is_students_with_nadeau_and_bengios_variance():
    steps = np.random.default_rng(0).normal(0.03, 0.05, 30)
    t = stats.ttest_1samp(steps, 0).statistic / np.sqrt(1 + 30 / 9)
    assert metrics.corrected_p(steps, 10) == pytest.approx(2 * stats.t.sf(t, 29))


def nearest_mean(x, y, speakers, repeats):
    tables = []
    for repeat in range(repeats):
        fold, predicted = speaker_folds(speakers, y, 5, repeat), np.zeros_like(y)
        for k in range(5):
            means = np.array([x[(fold != k) & (y == c)].mean(axis=0) for c in (0, 1)])
            predicted[fold == k] = ((x[fold == k, None] - means) ** 2).sum(axis=2).argmin(axis=1)
        names = {"visit": np.arange(len(y)), "speaker": speakers.astype(str)}
        tables.append(
            Predictions(CLASSES, names | {"fold": fold, "label": y, "predicted": predicted})
        )
    return Predictions.repeated(tables)


@pytest.mark.parametrize(
    ("signal", "repeats", "low", "high"), [(0, 1, 0, 0.05), (0, 5, 0, 0.05), (0.8, 5, 0.8, 1)]
)
def test_beats_is_rare_without_a_signal_and_usual_with_one(signal, repeats, low, high):
    verdicts, speakers = [], np.arange(90) % 60  # half of them come twice
    for seed in range(20 if signal else 100):
        random, y = np.random.default_rng(seed), speakers % 2
        voice, age = (random.standard_normal((60, columns))[speakers] for columns in (10, 2))
        inputs = {"voice": voice + signal * y[:, None], "age": age}
        tables = {name: nearest_mean(x, y, speakers, repeats) for name, x in inputs.items()}
        verdicts.append(beats(compare_methods(tables, seed)[0]))
    assert low <= np.mean(verdicts) <= high


def test_repeats_pool_into_one_verdict_and_the_learning_curve_keeps_its_test_speakers(
    project, monkeypatch
):
    Path("data").symlink_to(project / "data")
    monkeypatch.setenv("VOXPATH_CACHE", str(project / ".voxpath-cache"))
    plans, cross_validate = [], resampling.cross_validate
    monkeypatch.setattr(
        resampling,
        "cross_validate",
        lambda *given: plans.append(given[2]) or cross_validate(*given),
    )
    voxpath.train(*SMALL, "method=svm", "cv.repeats=3", "cv.learning_curve=true")
    results, single = read_results("results/demo"), read_results(project / "results/demo")
    table, own = results.predictions["svm"], results.metrics["svm"]
    repeats = [table.where(table["repeat"] == repeat) for repeat in range(3)]
    assert np.array_equal(repeats[0].probabilities, single.predictions["svm"].probabilities)
    assert len({each["fold"].tobytes() for each in repeats}) == 3
    uars = [recall_score(each.y, each["predicted"], average="macro") for each in repeats]
    assert own["uar"] == pytest.approx(np.mean(uars))
    assert own["n_visits"] == single.metrics["svm"]["n_visits"]
    widths = [m["uar_high"] - m["uar_low"] for m in (own, single.metrics["svm"])]
    assert widths[0] > 0.7 * widths[1]  # repeats bring no new speakers
    groups = read_csv("results/demo/svm/subgroups.csv")
    by_sex = [int(g["healthy"]) + int(g["disordered"]) for g in groups if g["by"] == "sex"]
    assert sum(by_sex) == own["n_visits"]

    growing = [plan.splits[0] for plan in (*plans[3:], plans[0])]
    for (small, test), (large, same) in itertools.pairwise(growing):
        assert set(small) < set(large) and np.array_equal(test, same)
    curve = [row for row in read_csv("results/demo/learning_curve.csv") if row["method"] == "svm"]
    assert len(curve) == 4 and float(curve[-1]["value"]) == pytest.approx(uars[0])
    assert "speakers would" in Path("results/demo/report.html").read_text()
    assert "3-fold" in (text := Path("results/demo/methods.txt").read_text())
    assert "repeated 3 times" in text and not re.search(r"[a-z]\.[A-Z]", text)


def test_the_participants_and_decisions_in_latex_add_up(project):
    text = (project / "results/demo/tables.tex").read_text()
    rows = read_csv(project / "results/demo/svm/predictions.csv")
    healthy = [row for row in rows if row["label"] == "healthy"]
    participants, decisions = (
        re.search(rf"{title}}}.*?\n healthy +&(.*?)\n", text, re.DOTALL)[1].split("&")
        for title in ("Participants", "{svm. Decisions by truth")
    )
    assert [int(cell) for cell in participants[:2]] == [
        len(healthy),
        len({r["speaker"] for r in healthy}),
    ]
    assert float(participants[3].split()[0]) == np.median([float(row["age"]) for row in healthy])
    expected = [sum(row["decision"] == name for row in healthy) for name in (*CLASSES, "refer")]
    assert [int(cell.split()[0]) for cell in decisions] == [*expected, 0]


def test_users_text_stays_text_in_latex():
    text = latex({r"a_b \input{x}": Table(["50%"], [[r"\write18{y} & $"]])})
    assert r"\input{" not in text and r"\write18" not in text
    assert r"\caption{a\_b \textbackslash{}input\{x\}}" in text and r"50\%" in text
