"""A saved model on other visits."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.metrics import recall_score, roc_auc_score

import voxpath
from tests.helpers import ROOT, read_csv, tracked_runs, voxpath_cli, write_sheet, write_vowel
from voxpath.audio.sound import resample
from voxpath.errors import CorpusError
from voxpath.evaluation.results import read_results

HEADER = ("file", "speaker", "label", "age", "sex", "severity")


@pytest.fixture(scope="module")
def elsewhere(once, project):
    """A clinic of synthetic voices whose disorders are milder than those that the model knows."""

    def fill(path):
        rows = []
        for i in range(32):
            ill = i % 2
            voice = {"jitter_pct": 0.4, "shimmer_db": 0.25, "hnr_db": 28}
            if ill:
                voice = {"jitter_pct": 0.65, "shimmer_db": 0.37, "hnr_db": 23.5}
            write_vowel(path / f"{i}.wav", 101 + 2 * i, seed=900 + i, **voice)
            rows.append((f"{i}.wav", f"C{i}", ["healthy", "polyp"][ill], 20 + i, "f", 50 + 4 * ill))
        soundfile.write(path / "mute.wav", np.zeros(16_000), 16_000)
        write_sheet(path / "t.csv", HEADER, [*rows, ("mute.wav", "M", "polyp", 50, "m", 9)])
        model = project / "results/demo/svm"
        voxpath_cli("validate", model, "t.csv", "-o", "out", "--adapt", "jobs=1", cwd=path)

    return once("elsewhere", fill)


def test_the_metrics_equal_those_computed_from_predict(elsewhere, project):
    rows = read_csv(elsewhere / "t.csv")
    model = voxpath.load_model(project / "results/demo/svm")
    *said, mute = model.predict_many([elsewhere / row["file"] for row in rows])
    ill = np.array([row["label"] != "healthy" for row in rows[:-1]])
    decisions = np.array([each["decision"] for each in said])
    expected = {
        "uar": recall_score(ill, [s["predicted"] != "healthy" for s in said], average="macro"),
        "auc": roc_auc_score(ill, [each["probabilities"]["pathological"] for each in said]),
        "reject_rate": np.mean(decisions == "refer"),
        "false_alarm_rate": np.mean(decisions[~ill] == "pathological"),
        "refused_pathological": int(mute["decision"] == "refused"),
        "n_visits": 32,
    }
    metrics = json.loads((elsewhere / "out/metrics.json").read_text())
    assert {key: metrics["svm"][key] for key in expected} == pytest.approx(expected)
    assert "silence" in read_csv(elsewhere / "out/excluded.csv")[0]["reason"]
    logged = {run.data.params["method"]: run.data.metrics for run in tracked_runs(elsewhere)[1]}
    assert logged["svm"]["uar"] == pytest.approx(expected["uar"]) and "demographics" in logged
    assert "calibration refitted" in (elsewhere / "out/report.html").read_text()


def test_adapting_changes_only_the_calibration_and_is_judged_out_of_fold(elsewhere, project):
    results = read_results(elsewhere / "out")
    assert results.metrics["adapted"]["uar"] > results.metrics["svm"]["uar"] + 0.15
    old, new = map(voxpath.load_model, (project / "results/demo/svm", elsewhere / "out/adapted"))
    arrays = old.fitted.arrays.items()
    changed = {key for key, a in arrays if not np.array_equal(a, new.fitted.arrays[key])}
    assert changed == {"policy.slope", "policy.bias", "policy.mix"}
    table = results.predictions["adapted"]
    files = [elsewhere / name for name in table["visit"]]
    in_sample = [each["probabilities"]["pathological"] for each in new.predict_many(files)]
    assert np.abs(table.p_disorder - in_sample).max() > 1e-3
    for fold in (0, 7):
        own = table["fold"] == fold
        scores = np.column_stack([0 * table["score"], table["score"]])
        state = new.card.policy.fit(scores[~own], table.y[~own])
        expected = new.card.policy.decide(state, scores[own]).probabilities
        assert table.probabilities[own] == pytest.approx(expected, abs=1e-6)
    with pytest.raises(CorpusError, match="32 of 33 visits overlap"):
        voxpath.validate(new, elsewhere / "t.csv", "jobs=1")


def test_a_training_recording_is_known_under_another_name_level_and_rate(elsewhere, project):
    shutil.copytree(elsewhere, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("ml*", "out"))
    samples, rate = soundfile.read(project / "data/demo/synthetic-003.wav")
    soundfile.write("new.flac", resample(samples / 2, rate, 44_100), 44_100)
    with open("t.csv", "a") as sheet:
        print("new.flac,C0,healthy,20,f,50", file=sheet)
    model = project / "results/demo/svm"
    with pytest.raises(CorpusError, match=r"2 of 34 visits overlap.*new\.flac"):
        voxpath.validate(model, "t.csv", "jobs=1")
    assert not Path("results").exists()
    results = voxpath.validate(model, "t.csv", "jobs=1", drop_overlap=True)
    assert results.metrics["svm"]["n_visits"] == 31


def test_ratings_are_validated_and_adapted_on_the_scales_that_a_sheet_has(elsewhere):
    options = ("corpus.ratings=[severity]", "corpus.columns.label=null", "jobs=1")
    results = voxpath.validate("ready", elsewhere / "t.csv", *options, adapt=True)
    saved, adapted = results.metrics["acoustic"], results.metrics["adapted"]
    assert adapted["severity_rmse"] < saved["severity_rmse"] / 2 and "uar" not in saved
    table, file = results.predictions["acoustic"], elsewhere / "0.wav"
    before, after = (
        voxpath.load_model(model).predict(file) for model in ("ready", results.folder / "adapted")
    )
    (row,) = np.flatnonzero(table["visit"] == "0.wav")
    assert table["predicted_severity"][row] == pytest.approx(
        before["ratings"]["severity"]["value"], abs=1e-3
    )
    assert after["ratings"]["strain"] == pytest.approx(before["ratings"]["strain"])
    assert after["probabilities"] == pytest.approx(before["probabilities"])
    assert abs(after["ratings"]["severity"]["value"] - 51) < 8


def test_a_model_of_format_1_says_that_it_cannot_check_for_overlap(elsewhere):
    model = ROOT / "tests/fixtures/format1/svm"
    results = voxpath.validate(model, elsewhere / "t.csv", "jobs=1", adapt=True)
    assert "too old to know its training recordings" in " ".join(results.info.notes)
    assert voxpath.load_model(results.folder / "adapted").marks is None
