"""One parent run per experiment, with a child per method."""

import math
import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from mlflow.entities import Dataset, DatasetInput, LoggedModelOutput, Metric, Param, RunTag

from voxpath import __version__
from voxpath.errors import TrackingError
from voxpath.evaluation.results import Results
from voxpath.evaluation.statistics import detection_rates
from voxpath.metrics import scales_in
from voxpath.tracking.links import PORT, ROC_METRIC, runs_url
from voxpath.tracking.store import OWNER, Store, owner
from voxpath.versions import code_digest

_AGGREGATES = {
    "metrics.json",
    "comparison.csv",
    "ranking.tex",
    "roc.svg",
    "confusion.svg",
    "risk_coverage.svg",
    "calibration.svg",
    "pareto_front.csv",
    "pareto_front.svg",
    "gan_losses.svg",
    "reliance.svg",
    "roc_hull.svg",
    "roc_with_rejection.svg",
    "reject_probability.svg",
    "reject_region.svg",
    "moments.csv",
    "heads.csv",
    "decision_curve.svg",
    "learning_curve.csv",
    "learning_curve.svg",
}
"""Files that say nothing about any one person."""
_TESTS = {
    "wilcoxon_p": "wilcoxon_p",
    "holm_p": "holm_p",
    "corrected_p": "corrected_p",
    "one_sided_p": "wilcoxon_one_sided_p",
    "difference": "uar_difference",
}
"""Each of these columns of a comparison becomes a metric `<name>_vs_<rival>`."""
_MODEL = "model"
_CURVE_POINTS = 101


class Run:
    """An open parent run."""

    def __init__(self, store: Store, experiment: str, name: str) -> None:
        self.store, self.name = store, name
        self.open: list[str] = []
        self._tags = {
            OWNER: owner(os.getpid()),
            "code_version": _code_version(),
            "mlflow.source.name": "voxpath",
        }
        self._experiment = store.experiment_id(experiment)
        store.add_view(self._experiment)
        self._parent = self._start(name, {})

    @property
    def url(self) -> str:
        """This experiment's runs on the tracking server, or under `voxpath ui`."""
        server = urlsplit(self.store.uri)
        if server.scheme not in ("http", "https"):
            return runs_url(f"http://127.0.0.1:{PORT}", self._experiment)
        host = server.netloc.rpartition("@")[2]  # without a password
        return runs_url(f"{server.scheme}://{host}{server.path}", self._experiment)

    def log(
        self,
        results: Results,
        curves: Mapping[str, Mapping[str, Sequence[float]]],
        *,
        share_visits: bool,
    ) -> None:
        """Record a finished run. Without `share_visits` a server gets only aggregate figures."""
        info, client = results.info, self.store.client
        everything = share_visits or self.store.database is not None
        files = [
            name for name in info.files if everything or PurePosixPath(name).name in _AGGREGATES
        ]
        hidden = (
            ("methods", "tracking")
            if everything
            else ("methods", "tracking", "corpus", "task", "out")
        )
        shared = _flatten({key: value for key, value in info.config.items() if key not in hidden})
        tags = {"data_hash": info.data_hash, "leaky": info.leaky, "synthetic": info.synthetic}
        with self.store.writing():
            for name, metrics in results.metrics.items():
                child = self._start(f"{name} ({self.name})", {"mlflow.parentRunId": self._parent})
                settings = info.config["methods"][name.removesuffix("_leaky")]
                if not everything:  # the path of a table of features is as private as the corpus's
                    settings = {key: each for key, each in settings.items() if key != "table"}
                params = shared | {"method": name} | _flatten({"method": settings})
                pairs = [row for row in results.comparison if row["method"] == name]
                series = dict(curves.get(name, {}))
                if name in results.classified:
                    series[ROC_METRIC] = detection_rates(results.classified[name]).tolist()
                self._batch(child, params, tags, metrics | _test_metrics(pairs), series)
                self._table(child, pairs)
                own = [f.partition("/")[2] for f in files if f.startswith(f"{name}/")]
                self._upload(child, results.folder / name, own)
                if any(file.startswith(f"{_MODEL}/") for file in own):
                    self._model(child, results.folder / name / _MODEL, name)
                client.set_terminated(self.open.pop())
            source = Dataset(info.config["corpus"]["kind"], info.data_hash[:8], "code", "{}")
            client.log_inputs(self._parent, [DatasetInput(source)])
            headline = {
                f"{key}_of/{name}": metrics[key]
                for name, metrics in results.metrics.items()
                for key in ("uar", *(f"{scale}_rmse" for scale in scales_in(metrics)[:1]))
                if key in metrics
            }
            note = {"mlflow.note.content": "\n\n".join([info.data, *info.notes])}
            self._batch(
                self._parent, shared | {"method": ",".join(info.methods)}, tags | note, headline, {}
            )
            self._table(self._parent, results.comparison)
            self._upload(self._parent, results.folder, [name for name in files if "/" not in name])

    def _start(self, name: str, tags: dict[str, str]) -> str:
        run = self.store.client.create_run(self._experiment, tags=self._tags | tags, run_name=name)
        self.open.append(run.info.run_id)
        return self.open[-1]

    def _batch(
        self,
        run: str,
        params: Mapping[str, Any],
        tags: Mapping[str, Any],
        metrics: Mapping[str, float],
        curves: Mapping[str, Sequence[float]],
    ) -> None:
        now = int(time.time() * 1000)
        points = [Metric(name, value, now, 0) for name, value in metrics.items()]
        for name, values in curves.items():
            points += [
                Metric(name, values[i], now, i)
                for i in range(0, len(values), math.ceil(len(values) / _CURVE_POINTS))
            ]
        self.store.client.log_batch(
            run,
            points,
            [Param(key, str(value)[:500]) for key, value in params.items()],
            [
                RunTag(key, str(value).lower() if isinstance(value, bool) else value)
                for key, value in tags.items()
            ],
        )

    def _upload(self, run: str, folder: Path, names: list[str]) -> None:
        for name in names:
            self.store.client.log_artifact(run, str(folder / name), name.rpartition("/")[0] or None)

    def _table(self, run: str, pairs: list[dict[str, Any]]) -> None:
        if pairs:
            columns = {key: [row[key] for row in pairs] for key in ("method", "rival")}
            columns |= {
                key: [round(row[key], 5) for row in pairs] for key in (*_TESTS, "low", "high")
            }
            self.store.client.log_table(run, columns, "wilcoxon.json")

    def _model(self, run: str, folder: Path, name: str) -> None:
        """The UI lists and registers only logged models, and not those among a run's artifacts."""
        client = self.store.client
        key = client.create_logged_model(self._experiment, name, run).model_id
        client.log_model_artifacts(key, str(folder))
        client.finalize_logged_model(key, "READY")
        client.log_outputs(run, [LoggedModelOutput(key, step=0)])


@contextmanager
def tracked(uri: str | None, experiment: str, name: str, *, private: bool) -> Iterator[Run]:
    """Open a run, and close it with the right status however the block ends."""
    store = Store(uri)
    with store.writing():
        if private:
            store.make_private()
        run = Run(store, experiment, name)
    try:
        yield run
    except BaseException as error:
        with suppress(TrackingError), store.writing():
            for key in run.open:
                store.client.set_terminated(
                    key, "FAILED" if isinstance(error, Exception) else "KILLED"
                )
        raise
    with store.writing():
        store.client.set_terminated(run.open.pop())


def _test_metrics(pairs: list[dict[str, Any]]) -> dict[str, float]:
    values: dict[str, float] = {}
    for row in pairs:
        names = _TESTS if row["measure"] == "UAR" else _TESTS | {"difference": "rmse_reduction"}
        values |= {f"{name}_vs_{row['rival']}": row[key] for key, name in names.items()}
    return values


def _flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= (
            _flatten(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else {f"{prefix}{key}": value}
        )
    return flat


def _code_version() -> str:
    """The release, a digest of the source and, in a checkout, the commit."""
    version, root = f"{__version__} {code_digest()[:12]}", Path(__file__).parents[3]
    if (root / "dvc.yaml").exists() and (root / ".git").exists():
        with suppress(OSError):
            describe = ["git", "describe", "--always", "--dirty"]
            version += (
                " "
                + subprocess.run(
                    describe, cwd=root, capture_output=True, text=True, check=False
                ).stdout
            )
    return version.strip()
