"""`voxpath`. This module imports little, so that each command pays only for itself."""

import argparse
import errno
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from types import FrameType

from voxpath import __version__
from voxpath.errors import VoxpathError
from voxpath.parallel import GC_THRESHOLDS
from voxpath.tracking.links import PORT

_MODEL_HELP = "ready, a folder such as results/demo/acoustic/model, or a runs:/ or models:/ address"
_TRAIN_HELP = """\
Cross-validate methods on unseen speakers, log to MLflow and save models. Arguments are Hydra's:

  +experiment=NAME          see conf/experiment; your own go in ./conf/experiment
  method=NAME | [A,B]       see conf/method
  utterances=[a_n,phrase]   seed=N   out=DIR   jobs=N
  -m seed=0,1,2             a sweep
  --cfg job                 print every setting
"""


class _Terminated(BaseException):
    """SIGTERM, raised like Ctrl-C so that runs are closed."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["train"] and not {"-h", "--help"} & set(arguments):
        return guarded(lambda: _train(arguments[1:]))
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if options.command == "validate" and not any(each.startswith("-") for each in rest):
        options.overrides += rest  # argparse takes none that follow an option
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    def run() -> int:
        from voxpath.cli import commands

        return int(getattr(commands, options.command)(options))

    return guarded(run)


def _train(arguments: list[str]) -> int:
    from voxpath.cli.config import run_hydra

    run_hydra(arguments)
    return 0


def guarded(command: Callable[[], int]) -> int:
    """Turn expected failures and signals into a short message and an exit status."""

    def terminate(number: int, frame: FrameType | None) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, terminate)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # voxpath spreads whole jobs over the cores
    gc.set_threshold(*GC_THRESHOLDS)
    try:
        return command()
    except VoxpathError as error:
        message, status = f"error: {error}", 2
    except BrokenPipeError:
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
        return 1
    except OSError as error:
        message = f"error: {error.filename or 'input/output'}: {error.strerror or error}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message += " Free some space and run the command again: finished work is kept."
        status = 1
    except (KeyboardInterrupt, _Terminated) as stop:
        message = "interrupted. A training run resumes when you repeat the command."
        status = 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    finally:
        gc.freeze()  # spares the collection at exit
    print(f"voxpath: {message}", file=sys.stderr)
    return status


def _jobs(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "voxpath",
        description="Train, compare and apply voice-disorder detectors. A research tool, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"voxpath {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text, parents=parents)

    batch = argparse.ArgumentParser(add_help=False)
    batch.add_argument("--format", choices=("table", "csv", "json"), default="table")
    batch.add_argument("--jobs", type=_jobs, default=-1, help="default: every core")

    part = argparse.ArgumentParser(add_help=False)
    part.add_argument(
        "--channel", type=int, metavar="N", help="from 1; default: the one that holds the voice"
    )
    part.add_argument(
        "--span",
        action="append",
        metavar="FROM:TO",
        help="a segment in seconds, in place of those found; repeat it, or add :a, :vowel or :speech",
    )

    audio = argparse.ArgumentParser(add_help=False, parents=[part])
    audio.add_argument("--one-visit", action="store_true", help="all the files are from one visit")

    visit = argparse.ArgumentParser(add_help=False, parents=[audio])
    visit.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    visit.add_argument("paths", metavar="PATH", nargs="+", help="recordings or folders")
    visit.add_argument("--age", type=float, help="in years")
    visit.add_argument("--sex", help="f or m")
    visit.add_argument(
        "--prevalence", type=float, help="share of those tested with a disorder, such as 0.1"
    )
    visit.add_argument(
        "--cost", action="append", default=[], metavar="NAME=VALUE", help="such as miss=20"
    )

    train = command("train", "cross-validate methods, log to MLflow and save models")
    train.description, train.formatter_class = _TRAIN_HELP, argparse.RawDescriptionHelpFormatter
    train.add_argument("overrides", nargs="*", metavar="OVERRIDE")

    fetch = command("fetch", "download a corpus into VOXPATH_DATA, or import a copy")
    fetch.add_argument("corpus", metavar="CORPUS", help="svd, voiced, pvqd, meei or demo")
    fetch.add_argument(
        "--from", dest="source", metavar="DIR", help="a folder or zip archive to import"
    )
    fetch.add_argument(
        "--utterances", nargs="+", default=["a_n", "phrase"], help="default: a_n phrase"
    )

    measure = command("measure", "clinical voice measures", audio, batch)
    measure.add_argument("paths", metavar="PATH", nargs="+", help="recordings or folders")
    measure.add_argument("--measures", metavar="A,B", help="only these, such as f0_hz,hnr_db")
    measure.add_argument("--f0-floor", type=float, default=75, metavar="HZ", help="default: 75")
    measure.add_argument("--f0-ceiling", type=float, default=600, metavar="HZ", help="default: 600")

    command("predict", "decide on new recordings", visit, batch)

    report = command(
        "report",
        "one page for one patient; give visits oldest first, or with dates in their names",
        visit,
    )
    report.add_argument("-o", "--output", required=True, metavar="FILE.html")
    report.add_argument("--patient", default="", help="a name or code for the heading")

    report.add_argument("--examiner", default="", help="the same")
    report.add_argument("--notes", default="", help="text for the page")
    report.add_argument(
        "--date", action="append", default=[], metavar="YYYY-MM-DD", help="once for each visit"
    )

    app = command("app", "record or upload in a browser, on loopback")
    app.add_argument("--model", default="ready", help=_MODEL_HELP)
    app.add_argument("--port", type=int, default=8765, help="default: 8765; 0 for any free one")
    app.add_argument("--no-browser", action="store_true", help="only print the address")

    features = command("features", "the acoustic statistics, one named column each", part)
    features.add_argument("paths", metavar="PATH", nargs="+", help="recordings or folders")
    features.add_argument("-o", "--output", metavar="FILE", help=".csv or .parquet; default: print")
    features.add_argument(
        "--task", choices=("a", "vowel", "speech"), help="default: the first found"
    )
    features.add_argument("--rate-limit", type=int, metavar="HZ", help="hear only half this band")
    features.add_argument("--jobs", type=_jobs, default=-1, help="default: every core")

    validate = command("validate", "score a saved model on other labelled recordings")
    validate.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    validate.add_argument(
        "data", metavar="DATA", help="a sheet, or the name of an experiment or corpus"
    )
    validate.add_argument("overrides", nargs="*", metavar="OVERRIDE", help="as for train")
    validate.add_argument("-o", "--output", metavar="DIR", help="default: results/validation...")
    validate.add_argument(
        "--adapt", action="store_true", help="also refit the calibration, and save that"
    )
    validate.add_argument(
        "--drop-overlap", action="store_true", help="leave out speakers that it was trained on"
    )

    compare = command("compare", "paired statistics across finished runs")
    compare.add_argument(
        "results", metavar="RESULTS", nargs="+", help="the out folders of two or more runs"
    )
    compare.add_argument("--methods", metavar="A,B", help="only these")
    compare.add_argument("--format", choices=("table", "csv", "json", "latex"), default="table")
    compare.add_argument(
        "-o", "--output", metavar="FILE.html", help="also write a page with ROC curves"
    )

    ui = command("ui", "the MLflow UI on this project's store, on loopback")
    ui.add_argument("--port", type=int, default=PORT)
    return parser
