"""The rows of `speed` that time whole processes, on every core."""

import os
import sys
from functools import partial
from itertools import count
from pathlib import Path

import soundfile

from benchmarks.timing import ROOT, VOXPATH, marked_sessions, recordings, whole_process
from voxpath.corpora.svd import Svd
from voxpath.evaluation.results import read_results
from voxpath.files import to_csv

NKULULEKO = """\
[EXP]
root = ./nkululeko/
name = svd
[DATA]
databases = ['svd']
svd = ./folds.csv
svd.type = csv
svd.absolute_path = True
svd.split_strategy = speaker_split
target = label
labels = ['healthy', 'pathological']
[FEATS]
type = ['os']
scale = standard
[MODEL]
type = svm
class_weight = True
logo = 10
n_jobs = {cores}
"""
PRAAT_AVQI = """\
import sys, parselmouth
from tests import praat
print(praat.avqi(*map(parselmouth.Sound, sys.argv[1:])))
"""
PLAIN_CGAN = "from benchmarks.plain_cgan_ifcm import main; main()"
_folders = (Path(f"run{number}") for number in count())


def rows():
    """Work, peer, our seconds and the peer's."""
    yield from _commands()
    yield from _experiments()


def _best_in_turns(functions, turns=3):
    times = [[function() for function in functions] for _ in range(turns)]
    return [min(column) for column in zip(*times, strict=True)]


def _commands():
    sessions, times = marked_sessions(every=32), []
    for path, (vowel, speech, rate) in sessions.items():
        soundfile.write("vowel.wav", vowel, rate)
        soundfile.write("speech.wav", speech, rate)
        ours = (*VOXPATH, "predict", "ready", path)
        theirs = (sys.executable, "-c", PRAAT_AVQI, "vowel.wav", "speech.wav")
        pair = [lambda c=c: whole_process(*c, PYTHONPATH=str(ROOT)) for c in (ours, theirs)]
        times.append(_best_in_turns(pair, turns=5))
    means = [sum(column) / len(times) for column in zip(*times, strict=True)]
    yield "`predict ready` on an uncut PVQD session", "Praat's AVQI of ready cuts", *means

    for name, path in (("a session", min(sessions)), ("a vowel", recordings("svd")[0])):
        turns = [
            [*_two_reports(path, warm=True), *_two_reports(path, warm=False)] for _ in range(3)
        ]
        after_make, later, after_pip, _ = map(min, zip(*turns, strict=True))
        yield f"`report ready` on {name}", "the first after `make install`", later, after_make
        yield "The same", "the first after `pip install`", later, after_pip


def _two_reports(path, *, warm):
    """The first two in an installation that has compiled nothing, or what the Makefile has it."""
    run = partial(whole_process, *VOXPATH, NUMBA_CACHE_DIR=str(next(_folders)))
    if warm:
        run("measure", ROOT / "tests/fixtures/synthetic_session.flac")
    return [run("report", "ready", path, "-o", "page.html") for _ in range(2)]


def _cold(experiment, method, *overrides):
    """Seconds from an empty working folder, which is then `latest`."""
    folder = next(_folders)
    folder.mkdir()
    Path("latest").unlink(missing_ok=True)
    Path("latest").symlink_to(folder)
    options = (f"+experiment={experiment}", f"method={method}", *overrides)
    return whole_process(*VOXPATH, "train", *options, cwd=folder)


def _nkululeko():
    """On the folds of the latest run, from an empty folder."""
    table = read_results("latest/results/svd_binary").predictions["acoustic"]
    files = {visit.id: visit.recordings.get("a_n") for visit in Svd().list_visits(["a_n"]).visits}
    cells = zip(table["visit"], table["speaker"], table.y, table["fold"], strict=True)
    folds = [
        {"file": files[v], "speaker": f"s{s}", "label": table.classes[y], "fold": k}
        for v, s, y, k in cells
    ]
    folder = next(_folders)
    folder.mkdir()
    (folder / "folds.csv").write_text(to_csv(folds, list(folds[0])))
    (folder / "nkululeko.ini").write_text(NKULULEKO.format(cores=os.cpu_count()))
    python = ROOT / ".venv-peer/bin/python"
    return whole_process(
        python, "-m", "nkululeko.nkululeko", "--config", "nkululeko.ini", cwd=folder
    )


def _experiments():
    _cold("demo", "[acoustic,ifcm]")  # whatever an installation does only once
    plainly = ("methods.acoustic.copies=0", "methods.acoustic.heads=false")
    pair = [lambda: _cold("svd_binary", "acoustic", *plainly), _nkululeko]
    ours, theirs = _best_in_turns(pair, turns=5)
    yield (
        "`svd_binary`, `acoustic` without copies or heads",
        "Nkululeko, eGeMAPS + SVM",
        ours,
        theirs,
    )
    robust = _cold("svd_binary", "acoustic")
    yield "The same by default: ten variants of each file", "The same, on one", robust, theirs
    ours = _cold("svd_multiclass", "cgan_ifcm")
    theirs = whole_process(sys.executable, "-c", PLAIN_CGAN, PYTHONPATH=str(ROOT))
    yield "`svd_multiclass`, `cgan_ifcm`", "Praat, NumPy, default Lightning", ours, theirs
