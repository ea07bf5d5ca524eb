"""Saved models and results: old ones open, and damaged ones do no harm."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import voxpath
from tests.helpers import ROOT, run, tracked_runs, voxpath_cli
from voxpath.detector.card import FORMAT
from voxpath.errors import ModelError, VoxpathError
from voxpath.evaluation import results

FIXTURES = ROOT / "tests/fixtures"
MODELS = sorted(FIXTURES.glob("format*/*/model"))


def test_every_format_has_a_fixture():
    assert {path.name for path in FIXTURES.glob("format?")} == {
        f"format{n + 1}" for n in range(max(FORMAT, results.FORMAT))
    }


@pytest.mark.parametrize("folder", MODELS, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_a_model_of_every_format_gives_the_answer_it_always_gave(folder, monkeypatch):
    monkeypatch.chdir(FIXTURES)  # models name their encoder as synthetic/encoder
    expected = json.loads((folder.parents[1] / "expected.json").read_text())[folder.parent.name]
    model = voxpath.load_model(folder)
    files = ["synthetic.flac", "synthetic_sentence.flac"][: len(model.card.utterances)]
    result = model.predict(files, age=50, sex="f")
    answer = result["probabilities"]
    for scale, rating in (result["ratings"] or {}).items():
        answer |= {f"{scale}_{name}": value for name, value in rating.items()}
    assert answer == pytest.approx(expected, abs=2e-3, rel=2e-3)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format*")), ids=lambda path: path.name)
def test_results_of_every_format_open_whole(folder):
    opened = results.read_results(folder)
    assert set(opened.metrics) == set(opened.predictions)
    for name, table in opened.predictions.items():
        assert table.to_csv() == (folder / name / "predictions.csv").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("model.json", b'"format": 1', b'"format": 99', "newer voxpath"),
        ("model.json", b'"healthy"', b'"wealthy"', "damaged or edited"),
        ("weights.safetensors", b"F64", b"F32", "damaged or edited"),
        ("model.json", b"{", b"[", "not a valid model"),
    ],
)
def test_a_changed_model_is_refused(file, old, new, message):
    path = Path(shutil.copytree(MODELS[0], "model"), file)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(ModelError, match=message):
        voxpath.load_model("model")


def test_a_model_holds_no_code_and_no_recordings(project):
    names = {path.name for path in project.glob("results/demo/*/model/*")}
    assert names == {
        "model.json",
        "weights.safetensors",
        "SHA256SUMS",
        "README.md",
        "MLmodel",
        "python_env.yaml",
        "requirements.txt",
    }


def test_fuzzing_under_a_cap_on_memory_and_time():
    done = run(
        [sys.executable, "-m", "tests.fuzz"],
        env={"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"},
        timeout=300,
    )
    assert all(count > 0 for count in json.loads(done.stdout).values())


def test_mlflow_addresses_open_after_a_move_and_run_nothing(project, vowel_file):
    shutil.copytree(project, "before", ignore=shutil.ignore_patterns(".voxpath-cache"))
    _, runs = tracked_runs(project)
    (key,) = (run.info.run_id for run in runs if run.data.params["method"] == "acoustic")
    register = (
        f"import mlflow, voxpath; voxpath.load_model('runs:/{key}/model');"
        f"mlflow.register_model('runs:/{key}/model', 'my voice');"
        "mlflow.MlflowClient().set_registered_model_alias('my voice', 'best', 1)"
    )
    run([sys.executable, "-c", register], cwd="before")
    moved = Path("before").rename("after")
    for path in moved.glob("mlruns/**/MLmodel"):
        path.write_text("flavors: {python_function: {loader_module: trap, code: .}}")
        path.with_name("trap.py").write_text("raise SystemExit(9)")
    expected = voxpath.load_model(project / "results/demo/acoustic").predict(vowel_file)
    for address in (f"runs:/{key}/model", "models:/my voice/1", "models:/my voice@best"):
        done = voxpath_cli("predict", address, vowel_file, "--format", "json", cwd=moved)
        (result,) = json.loads(done.stdout)
        assert result["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-4)
    said = voxpath_cli("predict", "models:/other/1", vowel_file, cwd=moved, status=2).stderr
    assert "models:/other/1: not found" in said
    with pytest.raises(VoxpathError, match="no MLflow store"):
        voxpath.load_model("models:/my voice/1")
    assert not Path("mlflow.db").exists()
