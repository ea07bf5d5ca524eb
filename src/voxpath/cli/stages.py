"""The steps of `dvc.yaml` that are not `train`."""

import sys
from pathlib import Path

from voxpath.cli.main import guarded
from voxpath.files import write_atomically

STAGES = Path("stages")


def corpus(name: str) -> None:
    """Fetch a corpus and link it into the project, where DVC hashes it but does not own it."""
    from voxpath.corpora.base import Corpus
    from voxpath.settings import parse_kind

    source = parse_kind({"kind": name}, Corpus, "corpus")
    if not source.present():
        source.fetch(("a_n", "phrase"))
    link = STAGES / "corpora" / name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(source.folder.resolve(), target_is_directory=True)
    write_atomically(link.with_suffix(".txt"), f"{source.credit}\n".encode())


def features(run: str, *overrides: str) -> None:
    """Fill the feature cache for one run, and write its clinical measures."""
    from voxpath.cache import Cache
    from voxpath.cli.config import compose
    from voxpath.experiment.outputs import measures_csv
    from voxpath.experiment.run import set_up
    from voxpath.parallel import workers

    settings = compose(overrides)
    with workers(settings.jobs, settings.dask_scheduler):
        dataset = set_up(settings).hear(Cache.default())
    write_atomically(STAGES / "features" / f"{run}.csv", measures_csv(dataset))


def comparison(out: str) -> None:
    """Write the results page from the runs that `params.yaml` lists."""
    import msgspec

    from voxpath.evaluation.results import read_results
    from voxpath.reports.papers import results_files

    pipeline = msgspec.yaml.decode(Path("params.yaml").read_bytes())["pipeline"]
    runs = [
        *pipeline["runs"],
        *pipeline["pooled"],
        *(f"{name}_leaky" for name in pipeline["leaky"]),
    ]
    for name, data in results_files([read_results(Path("results", run)) for run in runs]).items():
        write_atomically(Path(out, name), data)


def main() -> int:
    """Run the stage that the first argument names."""
    name, *arguments = sys.argv[1:]
    return guarded(lambda: globals()[name](*arguments) or 0)
