"""A user's own estimator, features, method and corpus."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import voxpath
from tests.helpers import (
    ROOT,
    clinic,
    read_csv,
    sentence,
    spliced,
    train_own,
    vowel,
    voxpath_cli,
    write_sheet,
    write_vowel,
)
from voxpath.corpora.features import FeatureSheet
from voxpath.description import COLUMNS, NAMES
from voxpath.detector import store
from voxpath.errors import ConfigError, CorpusError, ModelError
from voxpath.features.acoustic import GROUPS
from voxpath.methods.base import Method, Problem
from voxpath.methods.scikit import Scikit
from voxpath.settings import parse_kind
from voxpath.visits import Visit

PLUG_IN = """
import numpy as np
from voxpath.extend import Clinical, Corpus, Listing, Method, Visit

class Noise(Method, frozen=True, tag="noise"):
    def extractors(self): return (Clinical(("hnr_db",)),)
    def transform(self, learned, rows): return rows.values(self.extractors()[0])[:, 0]
    def fit(self, problem): return {"mean": problem.x.mean(axis=0)}
    def score(self, state, x): return np.hstack([x - state["mean"], state["mean"] - x])

class Here(Corpus, frozen=True, tag="here"):
    def present(self): return True
    def list_visits(self, utterances):
        from pathlib import Path
        return Listing([
            Visit(str(i), str(i), ("polyp",)[: i % 2], {"a_n": Path(f"{i}.wav")}) for i in range(12)
        ])
"""


def test_every_statistic_has_one_name_that_the_manual_explains():
    assert {group: len(names) for group, names in NAMES.items()} == GROUPS
    assert list(NAMES) == list(GROUPS) and len(set(COLUMNS)) == len(COLUMNS)
    manual = (ROOT / "docs/features.md").read_text()
    assert all(f"`{name.split('_')[0].rstrip('12345678')}" in manual for name in COLUMNS)


def test_the_names_stand_over_the_right_numbers():
    time = np.arange(32_000) / 16_000
    steady = vowel(200, seconds=2.1)[: len(time)]
    soundfile.write("steady.wav", steady, 16_000)
    soundfile.write("tremor.wav", steady * (1 + 0.3 * np.sin(2 * np.pi * 5.5 * time)) / 2, 16_000)
    write_vowel("breathy.wav", 200, hnr_db=8)
    plain, tremor, breathy = voxpath.extract_features(["steady.wav", "tremor.wav", "breathy.wav"])
    measures = voxpath.measure("steady.wav")
    assert plain["pitch_semitones_p50"] == pytest.approx(12 * np.log2(200), abs=0.1)
    assert plain["clinical_cpps_db"] == pytest.approx(measures["cpps_db"], abs=1e-3)
    assert np.exp(plain["clinical_log_f0_hz"]) == pytest.approx(measures["f0_hz"], abs=0.01)
    assert plain["cpp_p5"] < plain["cpp_p50"] < plain["cpp_p95"]
    for moment, difference in (("h1_minus_h2", ("h1", "h2")), ("h2_minus_h2_5", ("h2", "h2_5"))):
        first, second = (plain[f"level_{name}_mean"] for name in difference)
        assert plain[f"level_{moment}_mean"] == pytest.approx(first - second, abs=1e-3)
    assert all(plain[f"shape_mel{i}_p10"] < plain[f"shape_mel{i}_p90"] for i in range(1, 15))
    rises = {n: tremor[n] - plain[n] for n in COLUMNS if n.startswith("modulation_level")}
    assert max(rises, key=rises.get) == "modulation_level_4hz"
    for name in (
        "hnr_1000hz_mean",
        "harmonicity_1300hz_mean",
        "course_regularity_4of8",
        "gne_best",
    ):
        assert breathy[name] < plain[name]


def test_the_command_writes_csv_and_parquet_and_spares_other_files():
    soundfile.write("session.wav", spliced(vowel(), sentence()), 16_000)
    Path("bad.wav").write_text("junk")
    for name in ("f.csv", "f.parquet"):
        done = voxpath_cli("features", "session.wav", "bad.wav", "-o", name, "--task", "speech")
        assert "bad.wav" in done.stderr
    text, binary = pd.read_csv("f.csv"), pd.read_parquet("f.parquet")
    np.testing.assert_allclose(text[COLUMNS], binary[COLUMNS])
    assert text["task"][0] == "speech" and text[COLUMNS].iloc[1].isna().all()
    Path("sheet.csv").write_text("mine")
    assert "another name" in voxpath_cli("features", "bad.wav", "-o", "sheet.csv", status=2).stderr
    assert Path("sheet.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "estimator",
    [
        {"_target_": "sklearn.ensemble.ExtraTreesClassifier", "n_estimators": 20},
        {"_target_": "sklearn.svm.LinearSVC"},
        {"_target_": "sklearn.linear_model.Ridge"},
        {
            "_target_": "sklearn.pipeline.make_pipeline",
            "_args_": [
                {"_target_": "sklearn.feature_selection.SelectKBest", "k": 2},
                {"_target_": "sklearn.naive_bayes.GaussianNB"},
            ],
        },
    ],
    ids=lambda estimator: estimator["_target_"],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_any_estimator_gives_repeatable_scores_for_each_class(estimator, classes):
    random, y = np.random.default_rng(0), np.arange(90) % classes
    x = 6 * np.eye(4)[y] + random.standard_normal((90, 4))
    problem = Problem(x[:60], y[:60], np.linspace(1, 2, 60), x[:60], seed=1)
    method = Scikit(estimator=estimator).pinned()
    first, second = (method.score(method.fit(problem), x[60:]) for _ in range(2))
    assert np.array_equal(first, second) and np.mean(first.argmax(axis=1) == y[60:]) > 0.95


def test_an_estimator_on_a_table_is_searched_tested_and_never_saved():
    rows = clinic(16)
    features = [
        (file, i % 2 + 0.1 * i % 0.7, 99 if i else "", i % 2) for i, (file, *_) in enumerate(rows)
    ]
    write_sheet("f.csv", ("File", "signal", "flat", "Label"), features[::-1])
    options = (
        "method=[sklearn,svm]",
        "methods.sklearn.table=f.csv",
        "methods.sklearn.estimator._target_=sklearn.tree.DecisionTreeClassifier",
        "+methods.sklearn.space={max_depth:{low:1,high:3}}",
        "search.trials=2",
    )
    results = train_own(rows, *options)
    assert results.info.config["methods"]["sklearn"]["columns"] == ("signal", "flat")
    assert results.metrics["sklearn"]["uar"] == 1
    assert {row["max_depth"] for row in read_csv("results/own/sklearn/pareto_front.csv")} <= {
        "1.0",
        "2.0",
        "3.0",
    }
    assert not Path("results/own/sklearn/model").exists() and Path("results/own/svm/model").exists()
    assert "sklearn saves no model" in Path("results/own/report.html").read_text()
    write_sheet("f.csv", ("file", "signal", "flat"), [(file, 1, 99) for file, *_ in rows])
    assert train_own(rows, *options).metrics["sklearn"]["uar"] == 0.5  # nothing stale is reused


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": {"_target_": "sklearn.svm.Nope"}}, "cannot be built"),
        ({"estimator": {"_target_": "sklearn.svm.SVC", "depth": 2}}, "depth"),
        ({"estimator": {"_target_": "builtins.dict"}}, "no scikit-learn estimator"),
        (
            {"estimator": {"_target_": "sklearn.svm.SVC"}, "space": {"c": {"low": 1, "high": 2}}},
            "has no c; search one of C",
        ),
        ({"kind": "nope"}, "choose from avqi, chaos, .* sklearn, svm"),
    ],
)
def test_a_mistake_in_a_method_is_named(settings, message):
    with pytest.raises(ConfigError, match=message):
        parse_kind({"kind": "sklearn"} | settings, Method, "method").pinned()


def test_a_model_folder_cannot_name_code_to_run():
    folder = Path(shutil.copytree(ROOT / "tests/fixtures/format2/acoustic/model", "model"))
    card = json.loads((folder / store.CARD).read_text())
    estimator = {"_target_": "os.mkdir", "_args_": ["ran"]}
    card["heads"][0]["methods"]["classes"] = {"kind": "sklearn", "estimator": estimator}
    (folder / store.CARD).write_text(json.dumps(card))
    files = {name: (folder / name).read_bytes() for name in (store.CARD, store.WEIGHTS)}
    (folder / store.CHECKSUMS).write_bytes(store._checksums(files))
    with pytest.raises(ModelError, match="saves none"):
        voxpath.load_model(folder)
    assert not Path("ran").exists()


VISITS = [
    Visit(f"P{i % 3}/{i}", f"P{i % 3}", (), {"a": Path(f"d{i}/take{i}.wav")}) for i in range(6)
]


@given(st.permutations(range(6)), st.sampled_from(["visit", "file", "name", "speaker and visit"]))
def test_rows_find_their_visits_in_any_order(order, key):
    header, cells = {
        "visit": (["Visit"], lambda i: [VISITS[i].id.lower()]),
        "file": (["file"], lambda i: [f"d{i}\\take{i}.wav"]),
        "name": (["file"], lambda i: [f"/moved/TAKE{i}.WAV"]),
        "speaker and visit": (["speaker", "visit"], lambda i: [f"P{i % 3}", i]),
    }[key]
    write_sheet(
        "f.csv",
        [*header, "age", "x", "remarks"],
        [[*cells(i), 50, f"{i - 1}e-10", "take 2"] for i in order],
    )
    x = FeatureSheet.read("f.csv", (), ()).of(VISITS, np.arange(6) % 2)
    assert x == pytest.approx(np.arange(-1, 5)[:, None] * 1e-10, abs=1e-15)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[1:], "no row for visit P0/0"),
        (lambda rows: [*rows, rows[2]], "line 8: a second row for visit P2/2"),
        (
            lambda rows: [(name, x or "high") for name, x in rows],
            "line 2: x 'high' is not a number",
        ),
        (lambda rows: [(name, 7 * (x % 2)) for name, x in rows], "the class under another name"),
    ],
)
def test_a_table_that_would_mislead_is_refused(change, message):
    write_sheet("f.csv", ("visit", "x"), change([(v.id, i) for i, v in enumerate(VISITS)]))
    with pytest.raises(CorpusError, match=message):
        FeatureSheet.read("f.csv", (), ()).of(VISITS, np.arange(6) % 2)


def test_an_installed_package_adds_a_method_and_a_corpus():
    info = Path("site/mine-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[voxpath.methods]\nnoise = mine:Noise\n[voxpath.corpora]\nhere = mine:Here\n"
    )
    Path("site/mine.py").write_text(PLUG_IN)
    clinic()
    installed = {"env": {"PYTHONPATH": str(Path("site").resolve())}}
    options = ("+experiment=svd_binary", "corpus=here", "method=noise", "cv.folds=2", "jobs=1")
    voxpath_cli("train", *options, "out=out", **installed)
    assert json.loads(Path("out/metrics.json").read_text())["noise"]["uar"] == 1
    assert "pathological" in voxpath_cli("predict", "out/noise", "1.wav", **installed).stdout
    assert "no kind 'noise'" in voxpath_cli("predict", "out/noise", "1.wav", status=2).stderr
