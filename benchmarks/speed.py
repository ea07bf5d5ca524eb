"""Ratios against peers. In-process rows run on one core; whole-process rows use all."""

import os
import sys
from pathlib import Path

import numpy as np
import parselmouth
import skfuzzy
import soundfile
from src.fit_segmenter.clips import SENTENCES, pvqd_sessions
from tests import praat
from threadpoolctl import threadpool_limits

import voxpath
from benchmarks import peers
from benchmarks.timing import ROOT, VOXPATH, recordings, seconds_each, show, whole_process
from voxpath.audio.read import read
from voxpath.corpora.svd import Svd
from voxpath.evaluation.results import read_results
from voxpath.features.acoustic import Acoustic
from voxpath.features.attractor import Attractor, chaos_measures
from voxpath.features.embedding import Embedding
from voxpath.features.voice import Voice
from voxpath.files import to_csv
from voxpath.models import hmm, ifcm

HEADER = ("Work", "Peer", "voxpath", "Peer's time", "Ratio")
FOUR = ["f0_hz", "jitter_local_pct", "shimmer_local_db", "hnr_db"]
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


def rows():
    with threadpool_limits(1):
        timed = [*_measures(), *_sessions(), *_models(), *_encoder()]
    for work, peer, ours, theirs in (*timed, *_experiments()):
        yield work, peer, show(ours), show(theirs), f"{theirs / ours:.1f}×"


def _measures():
    def praat_four(path):
        return peers.praat_voice_report(peers.praat_sound(path))

    def praat_five(path):
        sound = peers.praat_sound(path)
        return peers.praat_voice_report(sound), praat.cpps(sound)

    vowels = recordings("svd")[::5]
    pair = [lambda path: voxpath.measure(path, measures=FOUR), praat_four]
    yield (
        "f0, jitter, shimmer, HNR of an SVD vowel",
        "Praat's voice report",
        *seconds_each(pair, vowels),
    )
    pair = [lambda path: voxpath.measure(path, measures=[*FOUR, "cpps_db"]), praat_five]
    for name, files in (("SVD", vowels[::4]), ("VOICED", recordings("voiced")[::20])):
        yield f"The same plus CPPS, {name}", "Praat", *seconds_each(pair, files, 2)
    pair = [lambda path: Acoustic()(Voice(read(path))), peers.egemaps]
    for name, files in (("an SVD vowel", vowels), ("a VOICED vowel", recordings("voiced")[::5])):
        yield f"`acoustic` features of {name}", "openSMILE eGeMAPS", *seconds_each(pair, files, 2)


def _sessions():
    def praat_avqi(path):
        samples, rate = cuts[path]
        return praat.avqi(*(parselmouth.Sound(task, rate) for task in samples))

    data = Path(os.environ["VOXPATH_DATA"])
    sessions = [(path, m) for _, path, m in pvqd_sessions(data) if {"a", *SENTENCES} <= set(m)][
        ::16
    ]
    cuts = {}
    for path, marks in sessions:
        samples, rate = soundfile.read(path)
        a, *spoken = (
            samples[slice(*np.rint(rate * np.array(marks[n])).astype(int))]
            for n in ("a", *SENTENCES)
        )
        cuts[path] = (a, np.concatenate(spoken)), rate
    pair = [voxpath.measure, praat_avqi]
    ours, theirs = seconds_each(pair, list(cuts), 2)
    yield "Every measure of an uncut PVQD session", "Praat's AVQI of ready cuts", ours, theirs
    samples, rate = np.concatenate([soundfile.read(path)[0] for path in cuts]), 22_050
    for seconds in (60, 600):
        soundfile.write(f"{seconds}.flac", np.resize(samples, seconds * rate), rate)
    short, long = (seconds_each([voxpath.measure], [f"{s}.flac"], 1)[0] for s in (60, 600))
    yield "The same for 600 s of sessions", "ten times our own for 60 s", long, 10 * short


def _models():
    random = np.random.default_rng(0)
    pair = [
        lambda x: ifcm.cluster(x, x[:6], steps=100, tolerance=0),
        lambda x: skfuzzy.cmeans(x.T, 6, 2, 0, 101, seed=0),
    ]
    for count in (525, 10_000):
        times = seconds_each(pair, [random.standard_normal((count, 4))] * 5)
        yield f"Fuzzy c-means, {count} × 4, 100 steps", "scikit-fuzzy", *times
    models = np.array(
        [hmm.fit_hmm([random.integers(256, size=500)], 3, 256, 2, 0.1) for _ in range(525)]
    )
    pair = [lambda m: hmm.log_kernel(m, m, 3, 10, 0.5), peers.kernel_by_pairs]
    yield "Kernel matrix of 525 HMMs", "a NumPy loop over pairs", *seconds_each(pair, [models], 2)
    series = [Attractor()(Voice(read(path)))["series"] for path in recordings("svd")[::25]]
    pair = [lambda s: chaos_measures(s, 9, 5, exclude=50, steps=10), peers.chaos_in_numpy]
    yield (
        "Lyapunov exponent and correlation dimension",
        "NumPy with SciPy's cdist",
        *seconds_each(pair, series),
    )


def _encoder():
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    whole = AutoModel.from_pretrained(Embedding().model).eval()

    @torch.inference_mode()
    def all_layers(voice):
        return whole(torch.from_numpy(voice.signal)[None], output_hidden_states=True)

    voices = [Voice(read(path)) for path in recordings("svd", "phrase")[::100]]
    extractors = list(dict.fromkeys(Embedding(precision=p).pinned() for p in ("auto", "float32")))
    *ours, theirs = seconds_each([*extractors, all_layers], voices, 2)
    for extractor, seconds in zip(extractors, ours, strict=True):
        yield (
            f"`embedding` features of a phrase, {extractor.precision}",
            "the whole encoder, float32",
            seconds,
            theirs,
        )


def _experiments():
    def cold(name, experiment, method, *overrides):
        Path(name).mkdir()
        options = (f"+experiment={experiment}", f"method={method}", *overrides)
        return whole_process(*VOXPATH, "train", *options, cwd=name)

    cold("compile", "demo", "[acoustic,ifcm]")
    robust = cold("robust", "svd_binary", "acoustic")
    plainly = ("methods.acoustic.copies=0", "methods.acoustic.heads=false")
    ours = cold("acoustic", "svd_binary", "acoustic", *plainly)
    table = read_results("acoustic/results/svd_binary").predictions["acoustic"]
    files = {visit.id: visit.recordings.get("a_n") for visit in Svd().list_visits(["a_n"]).visits}
    cells = zip(table["visit"], table["speaker"], table.y, table["fold"], strict=True)
    folds = [
        {"file": files[v], "speaker": f"s{s}", "label": table.classes[y], "fold": k}
        for v, s, y, k in cells
    ]
    Path("folds.csv").write_text(to_csv(folds, list(folds[0])))
    Path("nkululeko.ini").write_text(NKULULEKO.format(cores=os.cpu_count()))
    theirs = whole_process(
        ROOT / ".venv-peer/bin/python", "-m", "nkululeko.nkululeko", "--config", "nkululeko.ini"
    )
    yield (
        "`svd_binary`, `acoustic` without copies or heads, cold cache",
        "Nkululeko, eGeMAPS + SVM",
        ours,
        theirs,
    )
    yield "The same by default: ten variants of each file", "The same, on one", robust, theirs
    plain = "from benchmarks.plain_cgan_ifcm import main; main()"
    times = (
        cold("cgan", "svd_multiclass", "cgan_ifcm"),
        whole_process(sys.executable, "-c", plain, PYTHONPATH=str(ROOT)),
    )
    yield "`svd_multiclass`, `cgan_ifcm`, cold cache", "Praat, NumPy, default Lightning", *times
