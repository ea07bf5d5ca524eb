"""The steps of `dvc.yaml` that are not `train`."""

import hashlib
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from voxpath.cli.main import guarded
from voxpath.corpora.base import Corpus
from voxpath.errors import ConfigError
from voxpath.files import write_atomically
from voxpath.privacy import make_private_folder
from voxpath.settings import parse_kind

if TYPE_CHECKING:
    from voxpath.evaluation.results import Results

STAGES = Path("stages")


def corpus(name: str, *utterances: str) -> None:
    """Copy these utterances of an open corpus into the project, after fetching them if need be."""
    from voxpath.experiment.fetch import fetch

    if parse_kind({"kind": name}, Corpus, "corpus").private:
        raise _misplaced(name)
    original = fetch(name, utterances=utterances).resolve()
    if original.is_relative_to(STAGES.resolve()):
        raise ConfigError(f"VOXPATH_DATA must lie outside {STAGES}/, which DVC overwrites")
    os.environ["VOXPATH_DATA"] = str(STAGES / "corpus")
    fetch(name, source=original, utterances=utterances)


def private_corpus(run: str, *overrides: str) -> None:
    """Copy the visits of a private run, to where only their owner can read them."""
    from voxpath.cli.config import compose
    from voxpath.corpora.snapshot import write_snapshot
    from voxpath.evaluation.dataset import select

    settings = compose(overrides)
    listing = parse_kind(settings.corpus, Corpus, "corpus").load(settings.utterances or ())
    for folder in (STAGES / "private", Path(".dvc/cache")):
        make_private_folder(folder)
    copy = STAGES / "private/corpus" / run
    shutil.rmtree(copy, ignore_errors=True)
    write_snapshot(listing, select(listing, settings.task, settings.utterances).utterances, copy)


def features(out: str, *overrides: str) -> None:
    """Write every feature that a run needs, and a table of its clinical measures."""
    from voxpath.cache import Cache
    from voxpath.cli.config import compose
    from voxpath.experiment.outputs import measures_csv, recordings_csv
    from voxpath.experiment.setup import set_up
    from voxpath.hearing.files import FeatureFiles
    from voxpath.parallel import workers

    settings, files = compose(overrides), FeatureFiles()
    if parse_kind(settings.corpus, Corpus, "corpus").private and not settings.versioned.corpus:
        raise _misplaced(settings.name)
    with workers(settings.jobs, settings.dask_scheduler):
        dataset = set_up(settings).hear(Cache.default(), files)
    tables = {"measures.csv": measures_csv(dataset), "recordings.csv": recordings_csv(dataset)}
    for name, data in (files.contents() | tables).items():
        write_atomically(Path(out, name), data)


def scores(run: str) -> None:
    """One short row for `dvc metrics show`: the run's first method, and the UAR of age and sex."""
    from voxpath.evaluation.audit import BASELINE
    from voxpath.evaluation.results import read_results
    from voxpath.experiment.publish import as_json
    from voxpath.metrics import scales_in

    results = read_results(Path("results", run))
    if _is_private(results) and run not in _pipeline()["private"]:
        raise _misplaced(run)
    method = min(results.info.config["methods"], key=lambda name: name == BASELINE)
    row: dict[str, Any] = {"method": method}
    own = results.metrics[method]
    row |= {name: round(own[name], 3) for name in ("uar", "auc") if name in own}
    if scales := scales_in(own):
        row["r"] = round(own.get(f"{scales[0]}_r", 0), 3)
    if "uar" in results.metrics.get(BASELINE, {}):
        row["by_age"] = round(results.metrics[BASELINE]["uar"], 3)
    write_atomically(STAGES / "scores" / f"{run}.json", as_json(row))
    # The results page shows far more than that row, so it must notice any change to the run.
    report = hashlib.sha256((results.folder / "report.html").read_bytes()).hexdigest()
    write_atomically(STAGES / "scores" / f"{run}.sha256", f"{report}\n".encode())


def ship(run: str) -> None:
    """Make that run's `acoustic` model the one that voxpath ships as `ready`."""
    from voxpath.evaluation.results import read_results
    from voxpath.tracking.models import READY_FOLDER

    results = read_results(Path("results", run))
    if _is_private(results):
        raise ConfigError(f"{run} uses private data, so its model must not go into the package")
    for path in (results.folder / "acoustic/model").iterdir():
        write_atomically(READY_FOLDER / path.name, path.read_bytes())


def comparison(out: str) -> None:
    """Write the results page from the runs that `params.yaml` lists."""
    from voxpath.evaluation.results import read_results
    from voxpath.reports.papers import results_files

    pipeline = _pipeline()
    names = [*pipeline["runs"], *pipeline["pooled"], *pipeline["private"]]
    names += [f"{name}_leaky" for name in pipeline["leaky"]]
    runs = [read_results(Path("results", name)) for name in names]
    private = [run.info.experiment for run in runs if _is_private(run)]
    for name, data in results_files(runs, private).items():
        write_atomically(Path(out, name), data)


def _pipeline() -> Any:
    return msgspec.yaml.decode(Path("params.yaml").read_bytes())["pipeline"]


def _is_private(results: "Results") -> bool:
    return parse_kind(results.info.config["corpus"], Corpus, "corpus").private


def _misplaced(name: str) -> ConfigError:
    return ConfigError(
        f"{name} uses private data, which dvc push would send from this stage; "
        "list its experiment under pipeline.private in params.yaml"
    )


def main() -> int:
    """Run the stage that the first argument names."""
    name, *arguments = sys.argv[1:]
    return guarded(lambda: globals()[name](*arguments) or 0)
