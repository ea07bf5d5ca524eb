"""The shipped model: its heads, its doubts and its card. The voices here are synthetic."""

import json
import sys

import numpy as np
import pytest
import soundfile

import voxpath
from tests.helpers import run, sentence, spliced, vowel
from voxpath.audio import effects
from voxpath.audio.sound import resample
from voxpath.decision.doubt import DOUBTS, advice, doubted
from voxpath.decision.policy import Decisions
from voxpath.tracking.models import READY_FOLDER

RATE = 44_100


@pytest.fixture(scope="module")
def ready():
    return voxpath.load_model("ready")


@pytest.fixture(scope="module")
def recordings():
    a, speech = vowel(rate=RATE, seconds=2, hnr_db=20), sentence(RATE)
    hiss = np.random.default_rng(0).normal(0, 1e-3, 10 * RATE)
    parts = {"vowel": [a], "speech": [speech], "vowel + speech": [a, speech]}
    spoken = {name: spliced(*each, rate=RATE) for name, each in parts.items()}
    return {name: samples + hiss[: len(samples)] for name, samples in spoken.items()}


def test_it_decides_and_grades_without_torch(recordings):
    soundfile.write("session.wav", recordings["vowel + speech"], RATE)
    arguments = ["-X", "importtime", "-m", "voxpath", "predict", "ready", "session.wav"]
    done = run([sys.executable, *arguments, "--format", "json"])
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"torch", "mlflow", "sklearn", "requests"}
    (result,) = json.loads(done.stdout)
    assert list(result["ratings"]) == ["severity", "roughness", "breathiness", "strain"]
    assert all(0 <= r["low"] <= r["value"] <= r["high"] <= 100 for r in result["ratings"].values())
    assert sum(result["probabilities"].values()) == pytest.approx(1)
    assert "not a medical device" in result["notice"]


@pytest.mark.parametrize("tasks", ["vowel", "speech", "vowel + speech"])
@pytest.mark.parametrize(
    ("rate", "band"), [(RATE, "full band"), (16_000, "16 kHz"), (8000, "telephone band")]
)
def test_each_recording_gets_the_head_for_what_it_holds(ready, recordings, tasks, rate, band):
    upsampled = resample(resample(recordings[tasks], RATE, rate), rate, RATE)
    head = ready.predict(upsampled, rate=RATE)["head"]
    assert head == f"{tasks}, {band}"
    assert {"severity_r", "uar"} < set(ready.card.head(head).validated["clean"])


def test_all_heads_assume_one_prevalence(ready):
    """Otherwise having an utterance would count as evidence."""
    mixes = {tuple(fits["classes"].arrays["policy.mix"]) for fits in ready.fits.values()}
    assert len(ready.fits) == 9 and len(mixes) == 1


@pytest.mark.parametrize("tasks", ["vowel", "vowel + speech"])
def test_a_noisy_recording_is_never_called_disordered(ready, recordings, tasks):
    clean = recordings[tasks].astype(np.float32)
    noise = effects.noise(len(clean), RATE, np.random.default_rng(0), tilt_db=-3, ripple_db=0)
    result = ready.predict(effects.mixed(clean, noise, clean.var() / 10), rate=RATE)
    assert result["decision"] == "refer" and "record" in result["reason"]
    assert result["probabilities"]["pathological"] < 0.7


def test_doubt_stops_a_disorder_sooner_than_health():
    wary, void, text = DOUBTS["noise"]
    action, levels = np.array([0, 1] * 3), np.repeat([wary - 0.01, wary + 0.01, void + 0.01], 2)
    sure, prior = np.eye(2)[action], np.array([0.6, 0.4])
    after = doubted(Decisions(sure, sure, action, action, action), {"noise": levels}, prior)
    assert after.action.tolist() == [0, 1, 0, 2, 2, 2]
    assert after.probabilities[:, 1] == pytest.approx([0, 1, 0, 0.7, 0.2, 0.7])
    said = [advice({"noise": levels[[i]]}, healthy=action[i] == 0) for i in range(6)]
    assert said == [None] * 3 + [text] * 3


def test_it_is_small_holds_nobody_and_says_where_it_comes_from(ready):
    assert sum(path.stat().st_size for path in READY_FOLDER.iterdir()) <= 5e6
    assert not ready.card.holds_rows and not ready.card.synthetic
    card = (READY_FOLDER / "README.md").read_text()
    for words in ("Walden", "Pützer", "subset", "20%", "## Limits", "not a medical device"):
        assert words in card
