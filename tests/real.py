"""Figures on real recordings, to which tests set floors and which a benchmark prints."""

import numpy as np
import parselmouth
import soundfile
from scipy.stats import spearmanr

import voxpath
from tests import praat
from voxpath.audio.read import read
from voxpath.audio.sound import resample
from voxpath.corpora.svd import Svd

CHANGES = {
    "20 dB less": lambda x, rate: (x / 10, rate, "PCM_16"),
    "44.1 kHz": lambda x, rate: (resample(x, rate, 44_100) * 0.9, 44_100, "PCM_16"),
    "48 kHz, 24 bit": lambda x, rate: (resample(x, rate, 48_000) * 0.9, 48_000, "PCM_24"),
    "float, stereo": lambda x, rate: (np.column_stack([x, 0.8 * x]), rate, "FLOAT"),
    "silence": lambda x, rate: (np.pad(x, rate), rate, "PCM_16"),
    "room noise": lambda x, rate: (
        np.insert(np.random.default_rng(0).normal(0, 1e-4, 2 * rate), rate, x),
        rate,
        "PCM_16",
    ),
}


def recordings(utterance):
    visits = [visit for visit in Svd().list_visits([utterance]).visits if visit.recordings]
    return [visit.recordings[utterance] for visit in visits], np.array(
        [not v.diagnoses for v in visits]
    )


def agreement_with_praat():
    """The share of healthy f0 within 2%; rank correlations of jitter, shimmer and HNR; that of CPPS."""
    files, healthy = (each[::3] for each in recordings("a_n"))
    sounds = [
        parselmouth.Sound(sound.samples.astype(float), sound.rate) for sound in map(read, files)
    ]
    names = ["f0_hz", "jitter_local_pct", "shimmer_local_db", "hnr_db", "cpps_db"]
    ours = np.array(
        [[result[name] for name in names] for result in voxpath.measure_many(files)], float
    )
    theirs = np.array([[*praat.periodicity(sound), praat.hnr(sound)] for sound in sounds])
    f0 = np.mean(np.abs(ours[healthy, 0] / theirs[healthy, 0] - 1) < 0.02)
    ranks = [spearmanr(ours[:, i], theirs[:, i], nan_policy="omit")[0] for i in (1, 2, 3)]
    cpps = spearmanr(ours[::4, 4], [praat.cpps(sound) for sound in sounds[::4]])[0]
    return f0, ranks, cpps


def moves(model, change):
    """How far one of `CHANGES` moves the probability of every tenth vowel. A new refusal counts as 1."""
    moved = []
    for file in recordings("a_n")[0][3::10]:
        soundfile.write("changed.wav", *CHANGES[change](*soundfile.read(file)))
        before, after = (model.predict(each)["probabilities"] for each in (file, "changed.wav"))
        if before:
            moved.append(abs(before["healthy"] - after["healthy"]) if after else 1)
    return moved
