"""Open the tracking store, and repair what a move or a kill left behind."""

import os
import socket
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import mlflow
import psutil
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.exceptions import MlflowException
from platformdirs import user_cache_path
from sqlalchemy.exc import SQLAlchemyError

from voxpath.errors import ModelError, TrackingError
from voxpath.files import write_atomically
from voxpath.privacy import keep_from_git, make_private_folder
from voxpath.tracking.links import view_tag

OWNER = "voxpath.owner"
_SQLITE = "sqlite:///"
_ARTIFACTS = "mlruns"
_ARTIFACT_PATHS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


class Store:
    """`uri`, else `MLFLOW_TRACKING_URI`, else SQLite in the working folder."""

    def __init__(self, uri: str | None = None, *, create: bool = True) -> None:
        self.uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"
        self.database = None
        if self.uri.startswith(_SQLITE):
            self.database = Path(self.uri.removeprefix(_SQLITE)).resolve()
            self.uri = _uri(self.database)
        if self.database and not create and not self.database.exists():
            raise TrackingError(
                f"there is no MLflow store at {self.database}; work in the folder that has one, "
                "or set MLFLOW_TRACKING_URI"
            )
        with self.writing():
            if self.database and not self.database.exists():
                _create(self.database)
            self.client = MlflowClient(self.uri, self.uri)
            self._follow_move()
            self._close_dead_runs()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One process at a time on SQLite, and a plain message when the store fails."""
        try:
            if self.database:
                self.database.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(f"{self.database}.lock"):
                    yield
            else:
                yield
        except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
            place = self.database or urlsplit(self.uri).netloc.rpartition("@")[2] or self.uri
            cause = "no answer" if "Max retries" in str(error) else str(error).partition("\n")[0]
            raise TrackingError(f"the MLflow tracking store {place} failed: {cause}") from error

    def download(self, address: str, folder: str) -> str:
        """Copy what a `runs:/` or `models:/` address names into `folder`. Returns its path."""
        try:
            return str(download_artifacts(address, dst_path=folder, tracking_uri=self.uri))
        except (MlflowException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(f"{address}: not found in the MLflow store ({cause})") from error

    def add_view(self, experiment: str) -> None:
        """Save the view that `links.runs_url` opens, unless a user has one of that name."""
        key, view = view_tag()
        if key not in self.client.get_experiment(experiment).tags:
            self.client.set_experiment_tag(experiment, key, view)

    def latest_experiment(self) -> str | None:
        """The experiment of the newest run."""
        experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
        runs = self.client.search_runs(experiments, max_results=1) if experiments else []
        return str(runs[0].info.experiment_id) if runs else None

    def make_private(self) -> None:
        """Close a local store to other users and to Git."""
        if self.database:
            self.database.chmod(0o600)
            make_private_folder(self.database.parent / _ARTIFACTS)
            name = self.database.name
            keep_from_git(self.database.parent, [name, f"{name}.lock", f"{name}-journal"])

    def experiment_id(self, name: str) -> str:
        """Find or create an experiment. A local store keeps its artifacts beside the database."""
        if not (experiment := self.client.get_experiment_by_name(name)):
            location = (
                (self.database.parent / _ARTIFACTS / name).as_uri() if self.database else None
            )
            kind = {"mlflow.experimentKind": "custom_model_development"}
            with suppress(MlflowException):  # another run may just have created it on a server
                return self.client.create_experiment(name, location, kind)
            experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            raise MlflowException(f"experiment {name} could not be created")
        if experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)

    def _follow_move(self) -> None:
        """MLflow stores absolute artifact paths. Point them at the folder beside the database."""
        if not self.database:
            return
        with closing(sqlite3.connect(self.database, timeout=30)) as db, db:
            query = "SELECT name, artifact_location FROM experiments"
            for name, old in db.execute(query).fetchall():
                folder = self.database.parent / _ARTIFACTS / name
                new = folder.as_uri()
                if old != new and old.endswith(f"/{_ARTIFACTS}/{name}") and folder.is_dir():
                    for table, column in _ARTIFACT_PATHS:
                        db.execute(
                            f"UPDATE {table} SET {column} = ? || substr({column}, ?) "
                            f"WHERE instr({column} || '/', ?) = 1",
                            (new, len(old) + 1, f"{old}/"),
                        )

    def _close_dead_runs(self) -> None:
        """A killed process cannot close its own run, so the next one on the machine does."""
        experiments = [experiment.experiment_id for experiment in self.client.search_experiments()]
        query = f"attributes.status = 'RUNNING' and tags.`{OWNER}` LIKE '{socket.gethostname()} %'"
        for run in self.client.search_runs(experiments, query) if experiments else ():
            tag = run.data.tags[OWNER]
            if tag != owner(int(tag.split()[1])):
                self.client.set_terminated(run.info.run_id, "KILLED")


def _uri(database: Path) -> str:
    return _SQLITE + str(database).replace("%", "%25").replace("?", "%3F")


def _create(database: Path) -> None:
    """MLflow takes seconds to build an empty store, so the user's cache keeps one to copy."""
    empty = user_cache_path("voxpath") / f"empty-mlflow-{mlflow.__version__}.db"
    try:
        content = empty.read_bytes()
    except OSError:
        content = _empty_store()
        with suppress(OSError):  # a home folder may be read-only
            write_atomically(empty, content)
    write_atomically(database, content)


def _empty_store() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        draft, compact = Path(folder, "draft.db"), Path(folder, "compact.db")
        MlflowClient(_uri(draft)).search_experiments()
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            db.execute("DELETE FROM experiments")  # the default one names this working folder
            db.execute("VACUUM INTO ?", (str(compact),))
        return compact.read_bytes()


def owner(pid: int) -> str | None:
    """A name for a living process that a later one with the same number will not share."""
    try:
        process = psutil.Process(pid)
        started = round(process.create_time() - psutil.boot_time())
        return (
            None
            if process.status() == psutil.STATUS_ZOMBIE
            else f"{socket.gethostname()} {pid} {started}"
        )
    except psutil.Error:
        return None
