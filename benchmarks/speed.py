"""Ratios against peers. In-process rows run on one core; whole-process rows use all."""

from functools import partial

import numpy as np
import parselmouth
import skfuzzy
from tests import praat

import voxpath
from benchmarks import peers, processes
from benchmarks.timing import (
    long_session,
    marked_sessions,
    one_core,
    recordings,
    seconds_each,
    show,
)
from voxpath.audio.read import read
from voxpath.features.attractor import Attractor, chaos_measures
from voxpath.features.embedding import Embedding
from voxpath.features.voice import Voice
from voxpath.models import hmm, ifcm

HEADER = ("Work", "Peer", "voxpath", "Peer's time", "Ratio")
A_VOWEL = "0::a"
"""The span that says what the peers assume: the whole file is one vowel."""
FOUR = ["f0_hz", "jitter_local_pct", "shimmer_local_db", "hnr_db"]


def rows():
    with one_core():
        timed = [*_measures(), *_features(), *_sessions(), *_models(), *_encoder()]
    for work, peer, ours, theirs in (*timed, *processes.rows()):
        yield work, peer, show(ours), show(theirs), f"{theirs / ours:.1f}×"


def _measures():
    def praat_four(path):
        return peers.praat_voice_report(peers.praat_sound(path))

    def praat_five(path):
        sound = peers.praat_sound(path)
        return peers.praat_voice_report(sound), praat.cpps(sound)

    vowels, four = recordings("svd")[::10], partial(voxpath.measure, measures=FOUR)
    cut, found, theirs = seconds_each([partial(four, span=A_VOWEL), four, praat_four], vowels, 9)
    yield "f0, jitter, shimmer, HNR of an SVD vowel", "Praat's voice report", cut, theirs
    yield "The same, finding the vowel first", "The same, which does not", found, theirs
    pair = [partial(voxpath.measure, measures=[*FOUR, "cpps_db"]), praat_five]
    for name, files in (("SVD", vowels[::2]), ("VOICED", recordings("voiced")[::20])):
        yield f"Finding it, those and CPPS, {name}", "Praat", *seconds_each(pair, files)


def _features():
    def ours(path, span=None):
        return voxpath.extract_features([path], span=span)

    for name, files in (("an SVD", recordings("svd")), ("a VOICED", recordings("voiced"))):
        functions = [partial(ours, span=A_VOWEL), ours, peers.egemaps]
        cut, found, theirs = seconds_each(functions, files[::10], 7)
        yield f"`acoustic` features of {name} vowel", "openSMILE eGeMAPS", cut, theirs
        yield "The same, finding the vowel first", "The same, which does not", found, theirs


def _sessions():
    def praat_avqi(path):
        vowel, speech, rate = cuts[path]
        return praat.avqi(parselmouth.Sound(vowel, rate), parselmouth.Sound(speech, rate))

    cuts = marked_sessions(every=16)
    ours, theirs = seconds_each([voxpath.measure, praat_avqi], list(cuts), 2)
    yield "Every measure of an uncut PVQD session", "Praat's AVQI of ready cuts", ours, theirs
    short, long = (seconds_each([voxpath.measure], [long_session(s)], 2)[0] for s in (60, 600))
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
    from transformers import AutoModel, logging

    logging.set_verbosity_error()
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
