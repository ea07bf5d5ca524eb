"""Ratings as a target: intervals, a sheet's numeric columns, and a whole run."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr

import voxpath
from tests.helpers import (
    read_csv,
    sentence,
    spliced,
    tracked_runs,
    train_own,
    vowel,
    voxpath_cli,
    write_sheet,
)
from voxpath.corpora.own import Own
from voxpath.corpora.ratings import rating, scale_names
from voxpath.corpora.snapshot import read_snapshot, write_snapshot
from voxpath.corpora.table import Row
from voxpath.decision.intervals import fit_intervals, intervals, limits_of
from voxpath.errors import ConfigError, CorpusError
from voxpath.evaluation.ratings import one_listener
from voxpath.evaluation.results import read_results
from voxpath.visits import Visit

RUN = (
    "+experiment=own_ratings",
    "corpus.table=t.csv",
    "corpus.ratings=[VHI-10]",
    "corpus.columns.site=clinic",
    "methods.acoustic.copies=1",
    "methods.acoustic.heads=false",
    "cv.folds=3",
    "jobs=1",
)


@pytest.fixture(scope="module")
def rated(once):
    """A run on synthetic vowels whose rating rises with their noise."""

    def fill(path):
        rows, random = [], np.random.default_rng(0)
        for i, score in enumerate(random.uniform(0, 40, 60)):
            samples = vowel(random.uniform(100, 220), seed=i, hnr_db=30 - score / 2, seconds=0.8)
            soundfile.write(path / f"{i}.wav", samples, 16_000)
            given = abs(score + random.normal(0, 3))
            rows.append((f"{i}.wav", f"P{i}", f"{given:.1f}", "AB"[i % 2], 20 + i % 37, "f"))
        write_sheet(path / "t.csv", ("file", "speaker", "VHI-10", "clinic", "age", "sex"), rows)
        voxpath_cli("train", *RUN, cwd=path)

    return once("rated", fill)


@pytest.mark.parametrize("growth", [0, 0.3])
def test_intervals_cover_nine_in_ten_of_mild_and_of_severe_voices(growth):
    random = np.random.default_rng(0)
    predicted = random.uniform(20, 60, (20_000, 1))
    y = predicted + random.standard_normal(predicted.shape) * (3 + growth * (predicted - 20))
    state = fit_intervals(predicted[:2000], y[:2000], limits_of(["severity"], y.clip(0, 100)), 2000)
    value, low, high = intervals(state, predicted[2000:])
    inside = (low <= y[2000:]) & (y[2000:] <= high)
    for group in (value < 40, value >= 40):
        assert inside[group].mean() == pytest.approx(0.9, abs=0.035)


@given(st.floats(-1e3, 1e3))
def test_an_interval_holds_its_value_and_stays_on_the_scale(score):
    y = np.linspace(0, 100, 30)[:, None]
    state = fit_intervals(y[::-1] / 5 + 0.7 * y, y, limits_of(["severity"], y), 30)
    value, low, high = intervals(state, np.array([[score]])).ravel()
    assert 0 <= low <= value <= high <= 100 and low < high


def test_one_listener_is_set_against_the_others_only():
    panels = [[[10, 0], [20], [30, 40]], [[50], [80]], [[70]]]
    visits = [Visit("v", "s", (), {}, raters={"severity": each}) for each in panels]
    one, others = np.array([[10, 20, 30, 50, 80], [30, 20, 10, 80, 50]])
    assert one_listener(visits, ["severity"]) == pytest.approx(
        {"severity_r": pearsonr(one, others)[0], "severity_rmse": np.std(one - others)}
    )


@given(st.decimals(-98, 998, places=2), st.sampled_from(".,"), st.sampled_from(["", " ", "\xa0"]))
def test_a_rating_is_read_however_it_is_written(value, point, space):
    row = Row("here", {"vhi": f"{space}{value}{space}".replace(".", point)})
    assert rating(row, "vhi") == float(value)
    assert rating(Row("here", {"vhi": f"{float(value):E}"}), "vhi") == float(value)


@pytest.mark.parametrize("text", ["12 points", "1,200", "3-4", "inf", "12%", "-99", "2026-03-01"])
def test_what_is_not_clearly_a_number_is_refused(text):
    with pytest.raises(CorpusError, match="row 2"):
        rating(Row("t.csv, row 2", {"vhi": text}), "vhi")


@given(st.text(max_size=50))
def test_a_scale_is_named_by_an_identifier_that_no_other_column_has(heading):
    (name,) = scale_names([heading])
    assert name.isidentifier() and name.isascii() and name not in ("age", "label", "speaker")


def test_a_visit_needs_a_label_or_a_rating_and_survives_a_snapshot():
    rows = [("healthy", "4"), ("", "12,5"), ("polyp", ""), ("", "n/a")]
    for i in range(len(rows)):
        soundfile.write(f"{i}.wav", vowel(), 16_000)
    header = ("file", "speaker", "label", "VHI")
    write_sheet("t.csv", header, [(f"{i}.wav", f"P{i}", *row) for i, row in enumerate(rows)])
    listing = Own(table="t.csv", ratings=("VHI",)).load(["a_n"])
    write_snapshot(listing, ["a_n"], Path("copy"))
    for each in (listing, read_snapshot(Path("copy"))):
        found = [(visit.labelled, str(visit.ratings["vhi"])) for visit in each.visits]
        assert found == [(True, "4.0"), (False, "12.5"), (True, "nan")]
        assert [exclusion.visit for exclusion in each.excluded] == ["P3"]


def test_a_run_reports_what_its_predictions_show(rated):
    results = read_results(rated / "results/own_ratings")
    rows, metrics = read_csv(results.folder / "acoustic/predictions.csv"), results.metrics
    truth, value, low, high = (
        np.array([float(row[column]) for row in rows])
        for column in ("vhi_10", "predicted_vhi_10", "vhi_10_low", "vhi_10_high")
    )
    expected = {
        "vhi_10_r": pearsonr(truth, value)[0],
        "vhi_10_rmse": np.sqrt(np.mean((truth - value) ** 2)),
        "vhi_10_coverage": np.mean((low <= truth) & (truth <= high)),
    }
    assert {key: metrics["acoustic"][key] for key in expected} == pytest.approx(expected, abs=1e-3)
    assert expected["vhi_10_r"] > 0.85 > metrics["demographics"]["vhi_10_r"]
    assert {"office_vhi_10_r", "home_vhi_10_r", "site_out_vhi_10_r"} < set(metrics["acoustic"])
    assert {row["site"] for row in read_csv(results.folder / "acoustic/sites.csv")} == {"a", "b"}
    assert results.comparison[0]["measure"] == "vhi_10 RMSE"
    _, runs = tracked_runs(rated)
    (run,) = (run for run in runs if run.data.params["method"] == "acoustic")
    assert run.data.metrics["vhi_10_r"] == pytest.approx(metrics["acoustic"]["vhi_10_r"])


def test_a_model_without_classes_grades_in_every_output(rated):
    model = rated / "results/own_ratings/acoustic"
    for name, hnr_db in (("mild", 27), ("severe", 13)):
        soundfile.write(f"{name}.wav", vowel(150, seed=99, hnr_db=hnr_db, seconds=0.8), 16_000)
    files = ("mild.wav", "severe.wav")
    mild, severe = json.loads(voxpath_cli("predict", model, *files, "--format", "json").stdout)
    assert mild["decision"] == "rated" and mild["probabilities"] is None
    assert mild["ratings"]["vhi_10"]["high"] < severe["ratings"]["vhi_10"]["low"]
    Path("p.csv").write_text(voxpath_cli("predict", model, *files, "--format", "csv").stdout)
    assert float(read_csv("p.csv")[0]["vhi_10"]) == pytest.approx(
        mild["ratings"]["vhi_10"]["value"], abs=0.01
    )
    voxpath.report(voxpath.load_model(model), files, "p.html")
    assert f"{severe['ratings']['vhi_10']['value']:.0f}" in Path("p.html").read_text()


def test_shuffled_ratings_fall_to_chance_and_other_methods_are_refused(rated, monkeypatch):
    monkeypatch.setenv("VOXPATH_CACHE", str(rated / ".voxpath-cache"))
    options = (*RUN, f"corpus.table={rated}/t.csv")
    results = voxpath.train(*options, "cv.shuffle_labels=true", "cv.leave_sites_out=false")
    assert results.metrics["acoustic"]["vhi_10_r"] < 0.3
    with pytest.raises(ConfigError, match="svm cannot predict ratings"):
        voxpath.train(*options, "method=[acoustic,svm]")


def test_avqi_predicts_by_the_least_squares_line_through_the_training_speakers():
    random, rows = np.random.default_rng(0), []
    for i in range(8):
        tasks = [vowel(110 + 9 * i, 24_000, seed=i, hnr_db=26 - 2 * i), sentence(24_000, seed=i)]
        session = spliced(*(x + random.normal(0, 2e-3, len(x)) for x in tasks), rate=24_000)
        soundfile.write(f"{i}.wav", session, 24_000)
        rows.append((f"{i}.wav", f"P{i}", 30 + 5 * i + 4 * (i % 3)))
    options = ("method=avqi", "corpus.ratings=[grade]")
    table = train_own(rows, *options, header=("file", "speaker", "grade")).predictions["avqi"]
    index = np.array([voxpath.measure(f"{name[1:]}.wav")["avqi"] for name in table["speaker"]])
    for tested in (table["fold"] == 0, table["fold"] == 1):
        line = np.polyfit(index[~tested], table["grade"][~tested], 1)
        expected = np.polyval(line, index[tested]).clip(0)
        assert table["predicted_grade"][tested] == pytest.approx(expected, abs=0.1)
