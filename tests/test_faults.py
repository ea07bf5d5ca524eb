import errno
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import voxpath
from tests.helpers import (
    SMALL,
    background,
    command,
    free_port,
    small_methods,
    tracked_runs,
    voxpath_cli,
    wait_until,
)
from voxpath.errors import ConfigError, VoxpathError
from voxpath.experiment import publish
from voxpath.tracking import store
from voxpath.tracking.run import Run
from voxpath.tracking.store import Store

QUICK = (*SMALL, "method=svm")
FEATURE_ENTRIES = 46 * 2  # per visit, one of the survey and one through the common band


@pytest.fixture(autouse=True)
def recordings(project):
    shutil.copytree(project / "data", "data")


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def statuses():
    """Of the local store's runs, oldest first."""
    if not Path("mlflow.db").exists():
        return []
    with closing(sqlite3.connect("mlflow.db", timeout=30)) as db:
        return [status for (status,) in db.execute("SELECT status FROM runs ORDER BY start_time")]


def entries():
    return {path: path.stat().st_mtime_ns for path in Path(".voxpath-cache").glob("*/[!.]*")}


@pytest.mark.parametrize(
    ("number", "after", "jobs"),
    [
        (signal.SIGKILL, -FEATURE_ENTRIES + 20, 2),
        (signal.SIGKILL, 2, 1),
        (signal.SIGTERM, 2, 1),
        (signal.SIGINT, 1, 2),
    ],
)
def test_a_stopped_run_resumes_to_the_same_predictions(project, number, after, jobs):
    """It is stopped when the cache has `after` entries more than those of the features."""
    arguments = ("train", *SMALL, *small_methods(["ifcm", "cgan_ifcm"]), f"jobs={jobs}")
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with background(command(*arguments), stderr=subprocess.DEVNULL, **restore) as process:
        wait_until(lambda: len(entries()) >= FEATURE_ENTRIES + after)
        wait_until(lambda: statuses() == ["RUNNING"])
        children = psutil.Process(process.pid).children()
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert process.wait(60) == (-number if number == signal.SIGKILL else 128 + number)
        wait_until(
            lambda: (
                not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children)
            ),
            30,
        )
    # A process that is killed outright cannot close its run; the next one does.
    assert statuses() == ["RUNNING" if number == signal.SIGKILL else "KILLED"]
    finished = entries()
    voxpath.train(*arguments[1:], "jobs=1")
    assert finished.items() <= entries().items()
    for name in ("ifcm", "cgan_ifcm"):
        file = f"results/demo/{name}/predictions.csv"
        assert Path(file).read_text() == (project / file).read_text()
    assert statuses() == ["KILLED"] + ["FINISHED"] * 4


def test_sigterm_inside_a_lightning_fit_is_a_failure():
    arguments = command("train", *SMALL, "method=cgan_ifcm", "methods.cgan_ifcm.gan_steps=100000")
    with background(arguments, stderr=subprocess.DEVNULL) as process:
        watched = psutil.Process(process.pid)
        wait_until(lambda: watched.cpu_times().user > 16)
        process.terminate()
        assert process.wait(60) == 143


def test_four_runs_at_once_on_a_fresh_store_and_cache():
    shutil.rmtree("data")
    processes = [
        subprocess.Popen(command("train", *SMALL, *small_methods([name])))
        for name in ("svm", "lpc_linear", "acoustic", "chaos_knn")
    ]
    assert [process.wait(300) for process in processes] == [0] * 4
    assert [run.info.status for run in tracked_runs(Path.cwd())[1]] == ["FINISHED"] * 12


def test_out_never_destroys_other_files():
    Path("mine/svm").mkdir(parents=True)
    for name in ("mine/notes.txt", "mine/svm/notes.txt"):
        Path(name).write_text("keep")
    mine = snapshot("mine")
    voxpath.train(*QUICK, "out=mine")
    voxpath.train(*SMALL, "method=lpc_linear", "out=mine")
    assert mine.items() <= snapshot("mine").items()
    assert [path.name for path in Path("mine/svm").iterdir()] == ["notes.txt"]
    Path("theirs").mkdir()
    Path("theirs/report.html").write_text("keep")
    with pytest.raises(ConfigError, match="did not write"):
        voxpath.train(*QUICK, "out=theirs")
    assert list(snapshot("theirs").values()) == [b"keep"]


def test_a_full_disk_gives_a_message_and_leaves_the_previous_results(monkeypatch, capsys):
    from voxpath.cli.main import guarded

    voxpath.train(*QUICK)
    before, write = snapshot("results"), Path.write_bytes

    def full(path, data):
        if path.name == "predictions.csv":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", full)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert guarded(lambda: voxpath.train(*QUICK, "seed=1")) == 1
    assert "results/demo: No space left on device. Free some space" in capsys.readouterr().err
    assert snapshot("results") == before
    assert "FAILED" in {run.info.status for run in tracked_runs(Path.cwd())[1]}


def test_a_store_that_cannot_grow_gives_a_message():
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))}
    assert "tracking store" in voxpath_cli("train", *QUICK, status=2, **limit).stderr
    voxpath_cli("train", *QUICK)


def test_results_that_were_committed_but_not_moved_are_recovered(monkeypatch):
    voxpath.train(*QUICK)
    with monkeypatch.context() as killed:
        killed.setattr(publish, "_move_in", lambda out: None)
        killed.setattr(Run, "log", lambda *_, **__: None)
        results = voxpath.train(*SMALL, "method=lpc_linear")
    publish.check_output(results.folder, [])
    visible = {
        str(p.relative_to(results.folder))
        for p in snapshot(results.folder)
        if not p.name.startswith(".") and publish.EARLIER not in p.parts
    }
    assert visible == set(results.info.files)


def test_an_unreachable_tracking_server_stops_the_run_before_it_starts():
    with pytest.raises(VoxpathError, match=r"tracking store 127.0.0.1:\d+ failed: no answer"):
        voxpath.train(*QUICK, f"tracking.uri=http://user:secret@127.0.0.1:{free_port()}")
    assert not Path(".voxpath-cache").exists()


def test_a_moved_project_keeps_its_runs_and_artifacts():
    Path("old place").mkdir()
    voxpath_cli("train", *QUICK, cwd="old place")
    moved = Path("old place").rename("new ü").resolve()
    client = Store(f"sqlite:///{moved}/mlflow.db").client
    runs = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    assert len(runs) == 3
    assert all(client.list_artifacts(run.info.run_id) for run in runs)


def test_a_new_store_knows_nothing_of_the_project_in_which_the_first_was_made(monkeypatch):
    monkeypatch.setattr(store, "user_cache_path", Path("cache").absolute().joinpath)
    for project in (Path("first-clinic").absolute(), Path("second").absolute()):
        project.mkdir()
        monkeypatch.chdir(project)
        assert Store().experiment_id(project.name) == "1"
        monkeypatch.setattr(store, "_empty_store", None)  # the second must be a copy
    assert b"first-clinic" not in Path("mlflow.db").read_bytes()
