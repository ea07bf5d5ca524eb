import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

import voxpath
from tests.helpers import sentence, vowel, voxpath_cli
from tests.unusable import unusable_sounds
from voxpath.audio.sound import resample
from voxpath.errors import ConfigError
from voxpath.features.analysis import Analysis
from voxpath.hearing.session import hear
from voxpath.hearing.take import Need
from voxpath.parts import Part

UNUSABLE = unusable_sounds(vowel(rate=44_100))


@pytest.fixture
def model(project):
    return voxpath.load_model(project / "results/demo/acoustic/model")


@pytest.mark.parametrize("name", UNUSABLE)
def test_what_cannot_be_judged_is_refused(project, model, name):
    samples, rate, cause = UNUSABLE[name]
    if cause == "bandwidth":  # unless the model has a head for it
        assert model.predict(samples, rate=rate)["head"] == "vowel, telephone band"
        model = voxpath.load_model(project / "results/demo/svm")
    result = model.predict(samples, rate=rate)
    assert (result["decision"], result["predicted"], result["probabilities"]) == (
        "refused",
        None,
        None,
    )
    assert re.search(cause, result["reason"])


def test_a_sentence_is_not_a_vowel_nor_the_reverse(model):
    assert "needs a sustained vowel" in model.predict(sentence(), rate=16_000)["reason"]
    take = hear(vowel(), {"speech": []}, Analysis(), Part(), 16_000)["speech"]
    assert "needs running speech" in take.refusal(Need(kind="speech", bandwidth_hz=4000))


@pytest.mark.parametrize("hnr", [3, -20])
def test_a_severely_disordered_voice_is_judged(model, hnr):
    result = model.predict(vowel(jitter_pct=4, shimmer_db=2, hnr_db=hnr), rate=16_000)
    assert result["decision"] != "refused", result["reason"]


def test_level_rate_and_silence_do_not_change_the_answer(model, vowel_file):
    samples, rate = soundfile.read(vowel_file)
    changed = np.pad(resample(samples, rate, 48_000) / 10, 48_000)
    soundfile.write("a.flac", np.column_stack([changed, changed]), 48_000, "PCM_24")
    assert model.predict("a.flac")["probabilities"] == pytest.approx(
        model.predict(vowel_file)["probabilities"], abs=0.03
    )


def test_costs_and_prevalence_can_be_set_at_prediction_time(model, vowel_file):
    usual, rare = model.predict(vowel_file), model.predict(vowel_file, prevalence=0.001)
    assert rare["probabilities"]["pathological"] < usual["probabilities"]["pathological"]
    assert (rare["predicted"], rare["decision"]) == (usual["predicted"], "healthy")
    assert (
        model.predict(vowel_file, costs=voxpath.Costs(miss=1e6, false_alarm=1e6))["decision"]
        == "refer"
    )
    with pytest.raises(ConfigError, match="prevalence"):
        model.predict(vowel_file, prevalence=10)


def test_repetitions_of_one_visit_get_one_answer_between_their_own(model, project):
    files = sorted((project / "data/demo").glob("*.wav"))[:2]
    low, high = sorted(r["probabilities"]["healthy"] for r in model.predict_many(files))
    first, second = model.predict_many(files, one_visit=True)
    assert first["probabilities"] == second["probabilities"]
    assert low < first["probabilities"]["healthy"] < high


@pytest.mark.parametrize("style", ["table", "csv", "json"])
def test_every_output_says_synthetic_and_keeps_names_as_text(project, vowel_file, style):
    shutil.copy(vowel_file, "=1+1.wav")
    model = project / "results/demo/svm/model"
    shown = voxpath_cli(
        "predict", model, "=1+1.wav", "gone.wav", "--cost", "miss=20", "--format", style
    ).stdout
    assert "synthetic voices" in shown and "file not found" in shown
    if style == "csv":
        assert shown.splitlines()[1].startswith("'=1+1.wav,")
    if style == "json":
        assert [(r["file"], r["reason"]) for r in json.loads(shown)] == [
            ("=1+1.wav", None),
            ("gone.wav", "file not found"),
        ]


def test_measure_command(vowel_file):
    (result,) = json.loads(voxpath_cli("measure", vowel_file, "--format", "json").stdout)
    assert result == voxpath.measure(vowel_file)
    assert "f0_floor_hz" in voxpath_cli("measure", vowel_file, "--format", "csv").stdout
    assert "file not found" in voxpath_cli("measure", "gone.wav", status=1).stdout


def test_the_report_shows_change_and_escapes_text(model, project):
    files = sorted((project / "data/demo").glob("*.wav"))
    shutil.copy(files[1], "<script>.wav")
    Path("bad.wav").write_bytes(b"x")
    results = voxpath.report(
        model, [files[0], "bad.wav", "<script>.wav"], "r.html", patient="<script>", age=40, sex="f"
    )
    assert results[2]["probabilities"] == model.predict(files[1])["probabilities"]
    page = Path("r.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert all(
        text in page
        for text in (
            "Before",
            "Normal",
            "synthetic",
            "never heard",
            "bad.wav (could not be judged)",
        )
    )
    with pytest.raises(ConfigError, match="must end in"):
        voxpath.report(model, [files[0]], "bad.wav")


def test_the_report_of_a_refusal_gives_the_reason_and_no_measures(model):
    soundfile.write("tone.wav", signal.square(np.arange(32_000) * 0.08) / 2, 16_000)
    voxpath.report(model, ["tone.wav"], "r.html")
    assert "a tone" in Path("r.html").read_text() and "jitter" not in Path("r.html").read_text()
