"""Which recordings a run trains on, and through which band."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

import voxpath
from tests.helpers import (
    clinic,
    encode,
    read_csv,
    sentence,
    small_methods,
    train_own,
    vowel,
    write_vowel,
)
from voxpath.audio.read import read
from voxpath.audio.sound import resample
from voxpath.errors import CorpusError

RATE = 44_100


def room(samples, seed):
    """With a microphone's hiss, so that there is sound up to the top of the band."""
    return samples + np.random.default_rng(seed).normal(0, 1e-3, len(samples))


def alike_voices(store_patient, store_healthy=None, count=24):
    """Rows whose labels are arbitrary: only the way of storing them differs."""
    rows = []
    for i in range(count):
        samples = room(vowel(100 + 5 * i, RATE, seed=i), i)
        store = store_patient if i % 2 else store_healthy or as_wav
        rows.append((store(str(i), samples), f"P{i}", ["healthy", "patient"][i % 2]))
    return rows


def as_wav(name, samples, rate=RATE):
    soundfile.write(f"{name}.wav", samples, rate)
    return f"{name}.wav"


def upsampled(name, samples):
    return as_wav(name, signal.resample_poly(resample(samples, RATE, 16_000), 441, 160))


def as_mp3(name, samples, kbit_s=64):
    return encode(f"{name}.mp3", samples, RATE, "libmp3lame", kbit_s)


def mp3_turned_wav(name, samples):
    return as_wav(name, read(as_mp3(name, samples)).samples)


def model_of(results, method="svm"):
    return voxpath.load_model(results.folder / method)


def test_upsampling_one_class_gives_nothing_away():
    results = train_own(alike_voices(upsampled, count=40), *small_methods(["acoustic"]))
    assert model_of(results, "acoustic").card.analysis.rate_limit < 15_000
    assert results.metrics["acoustic"]["auc"] < 0.75
    assert "limited to" in " ".join(results.info.notes)


@pytest.mark.parametrize(
    ("patient", "healthy", "message"),
    [
        (as_mp3, as_wav, "12 of 12 pathological and 0 of 12 healthy recordings are mp3"),
        (mp3_turned_wav, as_wav, "traces of earlier compression"),
        (as_mp3, lambda name, x: as_mp3(name, x, 192), r"mp3 has about 6\d kbit/s in pathological"),
    ],
)
def test_a_codec_that_goes_with_the_class_stops_the_run(patient, healthy, message):
    rows = alike_voices(patient, healthy)
    with pytest.raises(CorpusError, match=message):
        train_own(rows)
    assert not Path("results").exists()
    results = train_own(rows, "cv.allow_unlike_forms=true")
    assert "INFLATED" in (results.folder / "svm/model/README.md").read_text()


def test_a_notch_that_one_class_shares_stops_the_run():
    def notched(name, samples):
        stop = signal.butter(4, (6000, 7000), "bandstop", fs=RATE, output="sos")
        return as_wav(name, signal.sosfilt(stop, samples))

    with pytest.raises(CorpusError, match=r"as after a filter.*features.rate_limit="):
        train_own(alike_voices(notched))


def test_codecs_that_both_classes_share_are_only_noted():
    def either(name, samples):
        return as_mp3(name, samples) if int(name) % 4 < 2 else as_wav(name, samples)

    assert "mp3 12" in " ".join(train_own(alike_voices(either, either)).info.notes)


@pytest.mark.parametrize("cause", ["hum", "copy", "sentence"])
def test_an_excluded_file_does_not_narrow_the_band(cause):
    rows = alike_voices(as_wav, count=12)
    narrow = {
        "hum": np.sin(2 * np.pi * 100 * np.arange(16_000) / 8000) / 2,
        "copy": resample(soundfile.read("3.wav")[0], RATE, 8000),
        "sentence": sentence(8000),
    }
    results = train_own([(as_wav("narrow", narrow[cause], 8000), "P3", "patient"), *rows])
    assert [row["file"] for row in read_csv(results.folder / "excluded.csv")] == ["narrow.wav"]
    assert model_of(results).card.analysis.rate_limit is None


def test_training_refuses_what_predict_refuses_and_counts_it_by_class():
    time, voice = np.arange(32_000) / 16_000, vowel(150)
    junk = {
        "muted": np.rint(np.random.default_rng(0).normal(0, 0.6, 32_000)) / 32_768,
        "hum": sum(np.sin(2 * np.pi * 50 * k * time) / k for k in (1, 2, 3)) / 4,
        "clipped": np.clip(voice * 40, -0.9, 0.9),
        "sentence": sentence(),
    }
    labels = ["healthy", "healthy", "healthy", "polyp"]
    rows = [(as_wav(n, x, 16_000), n, y) for (n, x), y in zip(junk.items(), labels, strict=True)]
    results = train_own(clinic() + rows)
    assert results.info.visits == {"healthy": 6, "pathological": 6}
    reasons = {row["file"]: row["reason"] for row in read_csv(results.folder / "excluded.csv")}
    assert reasons == {file: model_of(results).predict(file)["reason"] for file, _, _ in rows}
    metrics = results.metrics["svm"]
    assert (metrics["refused_healthy"], metrics["refused_pathological"]) == (3, 1)
    recalls = metrics["recall_healthy"] * 6 / 9, metrics["recall_pathological"] * 6 / 7
    assert metrics["uar_with_refused"] == pytest.approx(np.mean(recalls))
    for page in ("report.html", "svm/model/README.md"):
        text = (results.folder / page).read_text()
        assert "healthy 3 of 9, pathological 1 of 7" in text and "as a wrong answer" in text
    assert "no model would judge it" in voxpath.measure("hum.wav")["flags"][0]


@pytest.mark.parametrize(
    ("name", "options"),
    [("copy.m4a", {"codec": "aac"}), ("copy.opus", {"codec": "libopus", "to_rate": 48_000})],
)
def test_a_copy_is_found_after_a_codec(name, options):
    rows = clinic(14)
    for i in (0, 1):
        samples = np.pad(soundfile.read(f"{i}.wav")[0], (300, 0))
        rows.append(
            (encode(f"{i}{name}", samples, 16_000, kbit_s=48, **options), f"Q{i}", rows[i][2])
        )
    excluded = read_csv(train_own(rows).folder / "excluded.csv")
    assert {row["file"] for row in excluded} == {"0.wav", "1.wav", f"0{name}", f"1{name}"}


def test_two_takes_of_one_voice_are_no_copies():
    rows = [(write_vowel(f"again{i}.wav", 100, seed=50 + i), "P0", "healthy") for i in range(6)]
    assert train_own(clinic() + rows).info.visits == {"healthy": 12, "pathological": 6}
