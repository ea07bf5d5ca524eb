"""Compose a run's settings with Hydra."""

import csv
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from msgspec.structs import replace
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from voxpath.cli import sweep
from voxpath.errors import ConfigError, VoxpathError
from voxpath.experiment.settings import Experiment
from voxpath.experiment.workers import workers_for
from voxpath.plugins import CORPORA, METHODS, entry_points
from voxpath.settings import parse

if TYPE_CHECKING:
    from voxpath.evaluation.results import Results

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1]
"""The folder with `conf/` and `params.yaml`: inside an installed package, else the checkout."""

_PLUG_INS = {"method": METHODS, "corpus": CORPORA}
_LABEL_KEYS = ("healthy", "unlabelled", "disorders", "ratings")
_TEXT_KEY = re.compile(
    rf"\+*(out|corpus(\.parts\.\w+)?\.(table|sheet|{'|'.join(_LABEL_KEYS)}|columns\.\w+)"
    r"|methods\.\w+\.table|tracking\.uri|versioned\.\w+|dask_scheduler)"
)
_NOT_IN_NAMES = re.compile(
    r"\+*(out|jobs|dask_scheduler|experiment|corpus\..*|methods\.\w+\.table|tracking.*|versioned.*|hydra.*)=.*"
)


class _SearchPath(SearchPathPlugin):
    """The user's `./conf` comes before ours, so that a file there wins whatever its name."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in _user_folders():
            search_path.prepend("user", f"file://{folder}")
        search_path.append("voxpath", f"file://{ROOT}")


def _user_folders() -> list[Path]:
    folders = [Path("conf")]
    for flag, value in zip(sys.argv, sys.argv[1:], strict=False):
        if flag in ("--config-dir", "-cd"):
            folders.append(Path(value))
    return [
        folder.resolve()
        for folder in folders
        if folder.is_dir() and folder.resolve() != ROOT / "conf"
    ]


def names_in(group: str) -> list[str]:
    """The choices of a group of `conf/`, the user's and plug-ins' included."""
    folders = (ROOT / "conf", *_user_folders())
    names = {path.stem for folder in folders for path in folder.glob(f"{group}/*.yaml")}
    return sorted(names | {point.name for point in entry_points(_PLUG_INS.get(group, "voxpath"))})


def _offer_plug_ins() -> None:
    """`method=NAME` and `corpus=NAME` then work without a file under `conf/`."""
    for group, family in _PLUG_INS.items():
        for point in entry_points(family):
            package = f"methods.{point.name}" if group == "method" else group
            ConfigStore.instance().store(point.name, {"kind": point.name}, group, package)


def train(*overrides: str) -> "Results":
    """Run an experiment as `voxpath train` would: `train("+experiment=demo", "method=svm")`."""
    return _run(compose(overrides), overrides)


def compose(overrides: Sequence[str]) -> Experiment:
    """The validated settings that `overrides` give."""
    with _hydra(), hydra.initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        return _validate(hydra.compose("voxpath", [_quoted(override) for override in overrides]))


def run_hydra(arguments: Sequence[str]) -> None:
    """Hydra's own command line, which adds sweeps, launchers and `--cfg`."""
    sys.argv[1:] = map(_quoted, arguments)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # errors then reach us instead of being printed
    with _hydra(), sweep.summarised():
        try:
            hydra.main(str(ROOT / "conf"), "voxpath", version_base="1.3")(_task)()
        except _PastHydra as carrier:
            raise carrier.args[0] from None


class _PastHydra(BaseException):
    """Carries the error of a single run, to which Hydra would add a line about its job."""


def _task(config: DictConfig) -> None:
    try:
        _run_and_show(config)
    except (VoxpathError, OSError, OmegaConfBaseException) as error:
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            raise
        raise _PastHydra(error) from error


def _run_and_show(config: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    settings, overrides = _validate(config), list(hydra_config.overrides.task)
    if hydra_config.mode == RunMode.MULTIRUN:
        slug = re.sub(r"[^A-Za-z0-9.]+", "_", _label(overrides)).strip("_")[:60]
        settings = replace(settings, out=f"{settings.out}_sweep/{hydra_config.job.num}_{slug}")
    results = _run(settings, overrides)
    show(results)
    if hydra_config.mode == RunMode.MULTIRUN:
        sweep.record(results.folder)


def show(results: "Results") -> None:
    """Print a run's rankings, notes and addresses."""
    from voxpath.reports.tables import rankings

    for table in rankings(results.metrics):
        print(f"\n{table.text()}")
    print("", *results.info.notes, sep="\n")
    print(f"Report: {results.folder / 'report.html'}")
    if results.url:
        print(f"Runs in MLflow (`voxpath ui` serves a local store): {results.url}")


def _run(settings: Experiment, overrides: Sequence[str]) -> "Results":
    with workers_for(settings):
        from voxpath.experiment.run import run_experiment

        return run_experiment(settings, _label(overrides)[:120] or settings.name)


def _label(overrides: Sequence[str]) -> str:
    """What sets this run apart, shortest first: MLflow's table shows only the start of a name."""
    return " ".join(
        sorted((each for each in overrides if not _NOT_IN_NAMES.fullmatch(each)), key=len)
    )


def _validate(config: DictConfig) -> Experiment:
    if OmegaConf.is_missing(config, "name"):
        names = ", ".join(names_in("experiment"))
        raise ConfigError(f"choose an experiment with +experiment=NAME: {names}")
    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    del plain["pipeline"]  # read by DVC alone
    for name in (path.stem for path in (ROOT / "conf/method").glob("*.yaml")):
        if "kind" not in plain["methods"].get(name, {}):  # tuned by the experiment, but not chosen
            plain["methods"].pop(name, None)
    if isinstance(plain["utterances"], str):
        plain["utterances"] = [plain["utterances"]]
    settings = parse(plain | {"out": plain["out"] or ""}, Experiment, "")
    if settings.out:
        return settings
    return replace(settings, out="_".join([f"results/{settings.name}", *settings.controls]))


def _quoted(argument: str) -> str:
    """Paths and labels are text, whatever Hydra's grammar would make of their characters."""
    key, _, value = argument.partition("=")
    if not _TEXT_KEY.fullmatch(key) or value[:1] in "'\"" or value == "null":
        return argument

    def quote(text: str) -> str:
        # Hydra wants backslashes doubled only before a quote, the closing one included.
        doubled = re.sub(r"(\\+)(?='|$)", r"\1\1", text)
        return "'" + doubled.replace("'", "\\'") + "'"

    if key.endswith(_LABEL_KEYS) and value.startswith("["):
        listed = value[1:].removesuffix("]")
        mark = "'" if listed.lstrip().startswith("'") else '"'
        (items,) = csv.reader([listed], quotechar=mark, skipinitialspace=True)
        labels = (re.sub(r"^'(.*)'$", r"\1", item.strip()) for item in items)
        return f"{key}=[{','.join(map(quote, labels))}]"
    return f"{key}={quote(value)}"


@contextmanager
def _hydra() -> Iterator[None]:
    Plugins.instance().register(_SearchPath)
    _offer_plug_ins()
    try:
        yield
    except MissingConfigException as error:
        choices = f"; choose from {', '.join(error.options)}" if error.options else ""
        raise ConfigError(f"there is no {error.missing_cfg_file}{choices}") from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise ConfigError(
            " ".join(str(error).split("\n")[: 2 if isinstance(error, YAMLError) else 1])
        ) from error
