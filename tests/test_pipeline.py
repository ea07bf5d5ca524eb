"""`dvc.yaml`, with a local remote and synthetic voices."""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import safetensors.numpy
import yaml

import voxpath
from tests import corpus_files
from tests.helpers import SMALL, clinic, copy_checkout, read_csv, run, vowel, write_sheet
from voxpath.cli import stages
from voxpath.errors import ConfigError

QUICK = "method=svm cv.inner_folds=2 jobs=1"
STAGE = "train@voiced_binary"


def dvc(*arguments, **options):
    return run([sys.executable, "-m", "dvc", *map(str, arguments)], **options).stdout


def git(*arguments):
    run(["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *map(str, arguments)])


def commit():
    git("add", "-A")
    git("commit", "-qm", "Reproduce")


def edit_params(change):
    params = yaml.safe_load(Path("params.yaml").read_text())
    change(params)
    Path("params.yaml").write_text(yaml.safe_dump(params))


def ran(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


def contents(*folders):
    files = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path): hashlib.md5(path.read_bytes()).hexdigest()
        for path in files
        if "_earlier" not in path.parts and "lock" not in path.name
    }


def write_voiced(folder, count):
    for i in range(count):
        name, diagnosis = f"voice{i:03}", ["healthy", "reflux laryngitis"][i % 2]
        samples = vowel(100 + 7 * i, 8000, seed=i, hnr_db=24 - 10 * (i % 2))
        members = {
            f"{name}-info.txt": f"Age:\t{20 + i}\nGender:\tf\nDiagnosis:\t{diagnosis}\n".encode(),
            f"{name}.hea": f"{name} 1 8000\n{name}.dat 32 1\n".encode(),
            f"{name}.dat": (samples * 2**30).astype("<i4").tobytes(),
        }
        corpus_files.write(folder, members)


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """The working folder is a checkout whose DVC remote is this folder."""
    (tmp_path / "first").mkdir()
    monkeypatch.chdir("first")
    copy_checkout()
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    edit_params(lambda params: params["cv"].update(folds=2))
    git("init", "-q")
    dvc("remote", "add", "-d", "store", tmp_path / "remote")
    return tmp_path / "remote"


def test_a_colleague_pulls_and_retrains_and_an_old_commit_brings_back_its_data(
    remote, tmp_path, monkeypatch
):
    source = {"VOXPATH_DATA": str(tmp_path / "corpora")}
    write_voiced(tmp_path / "corpora/voiced", 12)
    originals = contents(tmp_path / "corpora")
    edit_params(lambda params: params["pipeline"]["runs"]["voiced_binary"].update(overrides=QUICK))
    assert ran(dvc("repro", STAGE, env=source)) == [
        "corpus@voiced",
        "features@voiced_binary",
        STAGE,
    ]
    assert contents(tmp_path / "corpora") == originals
    first = contents("stages", "results")
    table = dvc("metrics", "show")
    assert "svm" in table and max(map(len, table.splitlines())) <= 80
    commit()
    dvc("push")

    git("clone", "-q", ".", tmp_path / "second")
    monkeypatch.chdir(tmp_path / "second")
    dvc("pull", "--allow-missing")
    assert contents("stages", "results") == first
    edit_params(lambda params: params.update(seed=1))
    done = run([sys.executable, "-m", "dvc", "repro", STAGE])
    assert ran(done.stdout) == [STAGE] and "Features" not in done.stderr
    assert json.loads(Path("results/voiced_binary/run.json").read_text())["seed"] == 1
    assert "uar" in dvc("metrics", "diff", "--all")

    write_voiced(tmp_path / "corpora/voiced", 14)
    dvc("repro", "--force", STAGE, env=source)
    commit()
    assert len(read_csv("stages/features/voiced_binary/measures.csv")) == 14
    git("checkout", "-q", "HEAD~")
    dvc("checkout", "--allow-missing")
    assert contents("stages", "results") == first


def test_private_runs_reach_the_results_page_and_are_pushed_only_on_request(remote):
    write_sheet("t.csv", ("file", "speaker", "label"), clinic(folder="../recordings"))
    corpus_files.write("data/meei", corpus_files.meei_members())
    quick = "cv.inner_folds=2 jobs=1"
    private = {
        "own": {"overrides": f"corpus.table=t.csv {QUICK}"},
        "meei_attractor": {"overrides": f"method=chaos_knn protocol=paper {quick}"},
    }
    only = {group: {} for group in ("runs", "pooled", "shipped", "leaky", "corpora")}
    demo = {"overrides": " ".join([*SMALL[1:], "method=svm"])}
    edit_params(lambda params: params["pipeline"].update(only, demo=demo, private=private))
    assert {"demo", "private_train@own", "comparison"} <= set(ran(dvc("repro")))
    assert len(list(Path("../recordings").iterdir())) == 12
    assert ran(dvc("repro", "private_train@own")) == ["private_corpus@own"]
    page = Path("results/summary/results.html").read_text()
    assert "0.715 (MEEI)" in page and "MEEI, a_n, 24 visits" in page and "Table 5" in page
    assert "<img" not in page
    for folder in ("stages/private", "results/own", ".dvc/cache"):
        assert Path(folder).stat().st_mode & 0o077 == 0

    commit()
    assert "P1" not in Path("dvc.lock").read_text()
    assert not run(["git", "ls-files", "stages", "results"]).stdout
    dvc("push", "--run-cache")
    public = set(contents("results/demo", "results/summary", "stages/scores").values())
    secret = set(contents("stages/private/corpus", "stages/private/features").values())
    secret |= set(contents("results/own/svm", "results/meei_attractor").values())
    pushed = set(contents(remote).values())
    assert pushed & public and not pushed & (secret - public)
    Path("dvc.yaml").write_text(Path("dvc.yaml").read_text().replace("push: false}", "push: true}"))
    dvc("push")
    assert set(contents("stages/private/corpus").values()) <= set(contents(remote).values())


def test_a_stage_that_is_pushed_refuses_private_data():
    with pytest.raises(ConfigError, match=r"pipeline\.private"):
        stages.features("out", "+experiment=svd_binary", "corpus=own")
    with pytest.raises(ConfigError, match=r"pipeline\.private"):
        stages.corpus("meei", "a_n")


def test_training_reads_the_feature_files_and_gives_the_same_predictions(project):
    shutil.copytree(project / "data", "data")
    options = (*SMALL, "method=svm")
    stages.features("features", *options)

    def predictions():
        voxpath.train(*options, "versioned.features=features")
        return read_csv("results/demo/svm/predictions.csv")

    honest = read_csv(project / "results/demo/svm/predictions.csv")
    assert predictions() == honest
    (path,) = Path("features").glob("Clinical-*")
    arrays = safetensors.numpy.load_file(path)
    assert {f"{row['key']}.values" for row in read_csv("features/recordings.csv")} == set(arrays)
    safetensors.numpy.save_file({key: array**2 for key, array in arrays.items()}, path)
    assert predictions() != honest
