"""Real servers and tools, all on loopback."""

import base64
import json
import sys
from pathlib import Path

import pytest
import requests

from tests.helpers import (
    SMALL,
    background,
    command,
    copy_checkout,
    free_port,
    read_csv,
    run,
    small_methods,
    tracked_runs,
    voxpath_cli,
)

PYTHON = sys.executable


def test_a_served_model_answers_like_the_command(project, vowel_file):
    model, port = project / "results/demo/acoustic/model", free_port()
    serve = [
        PYTHON,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        model,
        "--env-manager",
        "local",
        "-p",
        port,
    ]
    rows = [
        {"audio": base64.b64encode(data).decode()} for data in (vowel_file.read_bytes(), b"junk")
    ]

    def ask(rows):
        address = f"http://127.0.0.1:{port}/invocations"
        return requests.post(address, json={"dataframe_records": rows}, timeout=60)

    with background(serve, url=f"http://127.0.0.1:{port}/ping"):
        reply = ask(rows)
        capital, wrong = ask([rows[0] | {"sex": "F", "age": 50}]), ask([rows[0] | {"age": 200}])
    assert capital.ok, capital.text
    assert wrong.status_code == 400 and "row 1: age must be from 0 to 120" in wrong.text
    assert reply.ok, reply.text
    good, bad = reply.json()["predictions"]
    (expected,) = json.loads(voxpath_cli("predict", model, vowel_file, "--format", "json").stdout)
    assert good["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-6)
    assert bad["decision"] == "refused"


def test_a_dask_cluster_gives_identical_predictions(project):
    port, dask, names = (
        free_port(),
        [PYTHON, "-m", "dask"],
        ["acoustic", "cgan_ifcm", "hmm_dissimilarity"],
    )
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    scheduler = [*dask, "scheduler", "--host", "127.0.0.1", "--port", port, *quiet]
    workers = [
        *dask,
        "worker",
        address,
        "--host",
        "127.0.0.1",
        "--nworkers",
        2,
        "--nthreads",
        1,
        *quiet,
    ]
    with background(scheduler), background(workers, cwd="/"):
        voxpath_cli("train", *SMALL, *small_methods(names), f"dask_scheduler={address}")
    for file in (f"results/demo/{name}/predictions.csv" for name in names):
        assert Path(file).read_text() == (project / file).read_text()


def test_a_tracking_server_gets_no_patient_data_unasked(project):
    files = sorted((project / "data/demo").glob("*.wav"))[:16]
    rows = "".join(
        f"{file},patient{i},{['healthy', 'ill'][i % 2]}\n" for i, file in enumerate(files)
    )
    Path("t.csv").write_text(f"file,speaker,label\n{rows}")
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    server = [
        PYTHON,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        "sqlite:///server.db",
        "--workers",
        1,
        "-p",
        port,
    ]
    options = (
        "train",
        "+experiment=own",
        "corpus.table=t.csv",
        "method=svm",
        "cv.folds=2",
        "jobs=1",
    )
    with background(server, url=f"{uri}/health"):
        voxpath_cli(*options, env={"MLFLOW_TRACKING_URI": uri})
        sent = {path.name for path in Path("mlartifacts").rglob("*.*")}
        assert "roc.svg" in sent and not sent & {
            "predictions.csv",
            "measures.csv",
            "weights.safetensors",
            "run.json",
        }
        voxpath_cli(*options, "tracking.share_visits=true", env={"MLFLOW_TRACKING_URI": uri})
        assert list(Path("mlartifacts").rglob("predictions.csv"))
        assert [each.info.status for each in tracked_runs(uri)[1]] == ["FINISHED"] * 4
    assert not Path("mlflow.db").exists()


def test_a_default_run_connects_to_nothing():
    Path("hook").mkdir()
    Path("hook/sitecustomize.py").write_text(
        "import sys\n"
        f"log = {str(Path('events').resolve())!r}\n"
        "open(log, 'a').close()\n"
        "def watch(event, arguments):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'):\n"
        "        print(event, arguments, file=open(log, 'a'))\n"
        "        raise OSError('no network in this test')\n"
        "sys.addaudithook(watch)\n"
    )
    bare = ["env", "-i", f"PYTHONPATH={Path('hook').resolve()}", f"HOME={Path.cwd()}"]
    run([*bare, *command("train", *SMALL, *small_methods(["acoustic", "cgan_ifcm"]))])
    run(
        [
            *bare,
            *command(
                "report", "results/demo/acoustic", "data/demo/synthetic-001.wav", "-o", "r.html"
            ),
        ]
    )
    assert Path("events").read_text() == ""


def test_the_wheel_works_outside_the_checkout(project, tmp_path_factory):
    copy_checkout()
    site, empty = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("empty")
    run(
        [
            PYTHON,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-build-isolation",
            "--no-index",
            "--target",
            site,
            ".",
        ]
    )
    (empty / "conf/experiment").mkdir(parents=True)
    (empty / "conf/experiment/mine.yaml").write_text(
        "# @package _global_\ndefaults: [demo, _self_]\nname: mine\n"
    )
    installed = {"cwd": empty, "env": {"PYTHONPATH": str(site)}}
    where = run(
        [PYTHON, "-c", "from voxpath.cli.config import ROOT; print(ROOT)"], **installed
    ).stdout
    assert where.startswith(str(site))
    voxpath_cli("features", project / "data/demo", "-o", "f.csv", **installed)
    boosting = (
        "methods.sklearn.estimator._target_=sklearn.ensemble.HistGradientBoostingClassifier",
        "+methods.sklearn.estimator.min_samples_leaf=3",
        "methods.sklearn.table=f.csv",
        "methods.sklearn.columns=[cpp_p50,clinical_log_jitter_local_pct]",
    )
    methods = small_methods(["acoustic", "sklearn"])
    voxpath_cli("train", "+experiment=mine", *SMALL[1:], *methods, *boosting, **installed)
    pairs = {
        (row["method"], row["rival"]) for row in read_csv(empty / "results/mine/comparison.csv")
    }
    assert ("sklearn", "acoustic") in pairs
    for model, heading in (("results/mine/acoustic/model", "p_healthy"), ("ready", "severity")):
        done = voxpath_cli("predict", model, "data/demo/synthetic-001.wav", **installed)
        assert heading in done.stdout
    port = free_port()
    url, app = f"http://127.0.0.1:{port}", command("app", "--port", port, "--no-browser")
    with background(["env", f"PYTHONPATH={site}", *app], url=url, cwd=empty):
        assert "registerProcessor" in requests.get(f"{url}/static/worklet.js").text
        voice = (empty / "data/demo/synthetic-001.wav").read_bytes()
        assert "Segment 1" in requests.post(f"{url}/recording", voice).text
