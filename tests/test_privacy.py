"""Nothing is lost, and nothing about a patient gets out unasked."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import voxpath
from tests.helpers import ROOT, SMALL, clinic, read_csv, run, train_own, write_vowel
from voxpath.errors import ConfigError

QUICK = (*SMALL, "method=svm")


@pytest.fixture
def warm(project, monkeypatch):
    shutil.copytree(project / "data", "data")
    monkeypatch.setenv("VOXPATH_CACHE", str(project / ".voxpath-cache"))


def weights(folder):
    return Path(folder, "model/weights.safetensors").read_bytes()


def test_shuffled_labels_get_their_own_folder_and_no_model(warm):
    voxpath.train(*QUICK)
    real = weights("results/demo/svm")
    results = voxpath.train(*QUICK, "cv.shuffle_labels=true")
    assert weights("results/demo/svm") == real
    assert results.folder == Path("results/demo_shuffled")
    assert not list(results.folder.rglob("model*"))
    with pytest.raises(ConfigError, match="holds a run with saved models"):
        voxpath.train(*QUICK, "cv.shuffle_labels=true", "out=results/demo")


def test_a_later_run_moves_earlier_models_aside_and_says_where(warm, capsys):
    first = voxpath.train(*QUICK)
    saved = weights("results/demo/svm")
    voxpath.train(*QUICK)
    assert not Path("results/demo/_earlier").exists()
    voxpath.train(*SMALL, "method=lpc_linear")
    (kept,) = Path("results/demo/_earlier").glob("2*")
    assert str(kept) in capsys.readouterr().err
    assert weights(kept / "svm") == saved
    comparison = voxpath.compare([kept, "results/demo"], methods=["svm", "lpc_linear"])
    assert first.metrics["svm"] in comparison.metrics.values()
    voxpath.train(*SMALL, "method=lpc_linear", "seed=1")
    assert len(list(Path("results/demo/_earlier").glob("*/lpc_linear/model"))) == 1


def test_a_page_does_not_replace_a_runs_report(project, vowel_file):
    shutil.copytree(project / "results", "results")
    model, report = voxpath.load_model("results/demo/svm"), Path("results/demo/report.html")
    before = report.read_bytes()
    with pytest.raises(ConfigError, match="belongs to a training run"):
        voxpath.report(model, [vowel_file], "results/other/../demo/report.html")
    with pytest.raises(ConfigError, match="belongs to a training run"):
        voxpath.compare(["results/demo", "results/other"]).write_html(report)
    assert report.read_bytes() == before
    for _ in range(2):
        voxpath.report(model, [vowel_file], "results/demo/patient.html")


def test_no_age_and_sex_can_be_read_from_the_demographics_model(project):
    folder = project / "results/demo/demographics"
    arrays = safetensors.numpy.load(weights(folder))
    mean, spread = (next(a for k, a in arrays.items() if k.endswith(n)) for n in ("mean", "scale"))
    people = {
        (float(r["age"]), float(r["sex"] == "m")) for r in read_csv(folder / "predictions.csv")
    }
    for array in arrays.values():
        if array.shape[1:] == (2,):
            assert not people & set(map(tuple, (array * spread + mean).round(2).tolist()))


@pytest.mark.parametrize("name", ["acoustic", "embedding"])
def test_no_row_of_a_ridge_model_is_a_persons(project, name):
    from voxpath.cache import Cache
    from voxpath.cli.config import compose
    from voxpath.experiment.setup import set_up

    folder = project / f"results/demo/{name}"
    visits = len(read_csv(folder / "predictions.csv"))
    arrays = safetensors.numpy.load(weights(folder))
    assert all(visits not in array.shape for array in arrays.values())
    Path("data").symlink_to(project / "data")
    model = voxpath.load_model(folder)
    setup = set_up(compose(SMALL))
    setup.methods.update(own=model.fitted.method)
    people = model.fitted.transform(setup.hear(Cache(project / ".voxpath-cache")).rows)
    own = model.fitted.arrays
    stored = np.vstack([own["model.landmarks"], own["model.slopes"].T])
    people = people[:, : stored.shape[1]]  # the rest are estimates of the recording's quality
    # Not even the best combination of all that is stored gives a person's row.
    fit = np.linalg.lstsq(stored.T, people.T)[0].T @ stored
    assert (np.linalg.norm(people - fit, axis=1) > 0.1 * np.linalg.norm(people, axis=1)).all()


def test_a_card_opens_by_saying_so_if_the_model_holds_rows(project):
    opening = {
        path.parts[-3]: path.read_text().split("\n\n")[1]
        for path in project.glob("results/demo/*/model/README.md")
    }
    holding = {name for name, text in opening.items() if "single training visits" in text}
    assert holding == {"svm", "mfcc_svm", "random_forest", "hmm_dissimilarity", "chaos_knn"}


def staged():
    run(["git", "add", "-A"])
    return set(run(["git", "ls-files", "-z"]).stdout.split("\0")) - {""}


@pytest.mark.parametrize("out", ["results/own", ".", "my [1] folder"])
def test_git_stages_nothing_of_a_private_run_and_others_cannot_read_it(out):
    rows = clinic(folder="in")
    Path("my [1] folder").mkdir()
    Path("my [1] folder/notes.txt").touch()
    run(["git", "init", "-q"])
    mine = staged() | {"t.csv"}
    results = train_own(rows, f"out={out}")
    voxpath.report(voxpath.load_model(results.folder / "svm"), ["in/0.wav"], "Ann Lee #1.html")
    Path("my [1] folder/later.txt").touch()
    assert staged() == mine | {"my [1] folder/later.txt"}
    written = [results.folder / name for name in results.info.files]
    written += [*Path("mlruns").rglob("*.csv"), *Path(".voxpath-cache").glob("*/[!.]*")]
    for path in [*written, Path("mlflow.db"), Path("Ann Lee #1.html")]:
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_repository_made_later_stages_no_results_either():
    train_own(clinic(folder="in"))
    run(["git", "init", "-q"])
    assert not [name for name in staged() if name.startswith(("results", "mlruns", ".voxpath"))]


def test_a_checkout_ignores_the_manuals_example_files():
    shutil.copy(ROOT / ".gitignore", ".")
    run(["git", "init", "-q"])
    for name in ("clinic/audio/0001.wav", "new.wav", "recording.wav", "elsewhere/A.WAV"):
        write_vowel(name, seconds=0.1)
    for name in ("clinic/recordings.csv", "p10.html", "list.xlsx"):
        Path(name).touch()
    assert staged() == {".gitignore"}
