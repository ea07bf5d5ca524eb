"""On the recordings in VOXPATH_DATA. The floors suit the subset that docs/results.md describes."""

import numpy as np
import pytest
import soundfile
from src.fit_segmenter.clips import pvqd_sessions

import voxpath
from tests.helpers import egg, encode, read_csv, spliced, train_own, voxpath_cli
from tests.real import CHANGES, agreement_with_praat, moves, recordings
from tests.unusable import RATE, unusable_sounds
from voxpath.audio import effects
from voxpath.audio.read import read
from voxpath.audio.sound import resample
from voxpath.corpora.voiced import Voiced
from voxpath.evaluation.results import read_results
from voxpath.features.fingerprint import Fingerprint, same_recordings
from voxpath.features.voice import Voice

pytestmark = pytest.mark.xdist_group("real")
ONE_HEAD = "methods.acoustic.heads=false"


@pytest.fixture(autouse=True)
def real_data(corpora, monkeypatch):
    monkeypatch.setenv("VOXPATH_DATA", str(corpora))


@pytest.fixture
def trained(once):
    def train(name, *overrides):
        cache = {"VOXPATH_CACHE": str(once("real-cache", lambda _: None))}
        options = ("train", f"+experiment={name}", *overrides, "out=.", "jobs=1")
        return read_results(
            once(
                " ".join([name, *overrides]),
                lambda path: voxpath_cli(*options, cwd=path, env=cache),
            )
        )

    return train


@pytest.fixture
def binary(trained):
    return trained("svd_binary", "method=[acoustic,cgan_ifcm]", ONE_HEAD)


def test_voiced_has_the_documented_classes():
    labels = [visit.diagnoses for visit in Voiced().list_visits(["a_n"]).visits]
    assert sorted(map(labels.count, set(labels))) == [38, 41, 57, 72]


def test_measures_agree_with_praat():
    f0, ranks, cpps = agreement_with_praat()
    assert f0 >= 0.95 and min(ranks) >= 0.9 and cpps >= 0.95


def test_accuracy_on_unseen_speakers(binary, trained):
    assert binary.metrics["cgan_ifcm"]["uar"] >= 0.74
    acoustic = binary.metrics["acoustic"]
    assert acoustic["auc"] >= 0.92 and acoustic["matched_auc"] >= 0.86
    assert acoustic["office_uar"] >= 0.8 and acoustic["home_uar"] >= 0.75
    paralysis = trained("svd_paralysis_male", "method=lpc_linear").metrics["lpc_linear"]
    assert paralysis["uar"] >= 0.77 and paralysis["cost"] < paralysis["cost_without_reject"]
    assert trained("svd_edema_female", "method=lpc_linear").metrics["lpc_linear"]["uar"] >= 0.68


def test_shuffled_labels_fall_to_chance(trained):
    results = trained(
        "svd_binary", "method=[acoustic,ifcm,lpc_linear,svm]", ONE_HEAD, "cv.shuffle_labels=true"
    )
    assert all(abs(metrics["uar"] - 0.5) < 0.07 for metrics in results.metrics.values())


def test_training_on_one_corpus_and_testing_on_the_other(trained):
    results = trained("svd_to_voiced", "method=svm")
    card = voxpath.load_model(results.folder / "svm").card
    assert set(results.predictions["svm"]["corpus"]) == {"voiced"}
    assert sum(card.visits.values()) + sum(card.refused.values()) == len(recordings("a_n")[0])
    assert card.analysis.rate_limit < 8000


@pytest.mark.parametrize("method", ["acoustic", "cgan_ifcm"])
@pytest.mark.parametrize("change", CHANGES)
def test_the_answer_does_not_depend_on_the_file(binary, method, change):
    moved = moves(voxpath.load_model(binary.folder / method), change)
    assert np.median(moved) < 0.03 and np.percentile(moved, 95) < 0.10


def test_refusals(binary):
    model, (files, healthy) = voxpath.load_model(binary.folder / "acoustic"), recordings("a_n")
    refused = np.array([result["decision"] == "refused" for result in model.predict_many(files)])
    print("refused", refused.sum(), "of", len(refused))
    assert refused[healthy].mean() <= 0.03 and refused[~healthy].mean() <= 0.03
    sentences = model.predict_many(recordings("phrase")[0][::5])
    assert np.mean([result["decision"] == "refused" for result in sentences]) > 0.98
    sound = read(files[0])
    for name, (samples, rate, _) in unusable_sounds(
        resample(sound.samples, sound.rate, RATE)
    ).items():
        assert model.predict(samples, rate=rate)["decision"] == "refused", name


@pytest.mark.parametrize("utterance", ["a_n", "phrase"])
def test_copies_are_found_after_a_codec_and_nothing_else_is(utterance):
    def fingerprint(source):
        return Fingerprint()(Voice(read(source)))

    files = recordings(utterance)[0][:300]
    prints, copied = [fingerprint(file) for file in files], range(0, 300, 10)
    for name, codec, kbit_s in (("a.m4a", "aac", 64), ("a.opus", "libopus", 32)):
        copies = [
            fingerprint(encode(name, *soundfile.read(files[i]), codec, kbit_s, to_rate=48_000))
            for i in copied
        ]
        found = set(same_recordings(prints + copies))
        assert found <= {(i, 300 + k) for k, i in enumerate(copied)} and len(found) >= 29


def test_upsampled_healthy_voices_cannot_be_told_from_the_others():
    files, healthy = recordings("a_n")
    rows = []
    for i, file in enumerate(np.array(files)[healthy][:120]):
        samples, rate = soundfile.read(file)
        if i % 2:
            samples = resample(resample(samples, rate, 16_000), 16_000, rate)
        soundfile.write(f"{i}.wav", 0.8 * samples, rate)
        rows.append((f"{i}.wav", i, ["healthy", "patient"][i % 2]))
    options = ("method=acoustic", "methods.acoustic.copies=1", ONE_HEAD, "cv.conditions=false")
    assert train_own(rows, *options, "cv.folds=5").metrics["acoustic"]["uar"] < 0.65


@pytest.fixture
def pvqd(corpora):
    """Every fourth session's file, marked times and Praat's AVQI. The segmenter has heard these."""
    if not (corpora / "pvqd/praat_avqi.csv").exists():
        pytest.skip("needs pvqd/ with its marks in VOXPATH_DATA")
    praats = {row["speaker"]: row["avqi"] for row in read_csv(corpora / "pvqd/praat_avqi.csv")}
    found = [
        (path, marks, float(praats[s])) for s, path, marks in pvqd_sessions(corpora) if s in praats
    ]
    return found[::4]


def test_uncut_sessions_give_what_the_marked_cuts_do(pvqd):
    whole = voxpath.measure_many([path for path, _, _ in pvqd])
    cut = [
        voxpath.measure(
            path, span=[(*t, "a" if n == "a" else "speech") for n, t in marks.items() if n != "i"]
        )
        for path, marks, _ in pvqd
    ]
    praats = np.array([avqi for _, _, avqi in pvqd])
    (cpps, avqi), (cut_cpps, cut_avqi) = (
        np.array([(r["cpps_db"], r["avqi"]) for r in results], float).T for results in (whole, cut)
    )
    assert np.mean(np.abs(cpps - cut_cpps) <= 1) >= 0.9
    assert np.mean(np.abs(cut_avqi - praats) <= 0.2) >= 0.9
    assert np.corrcoef(avqi, praats)[0, 1] >= 0.95 and np.median(np.abs(avqi - praats)) <= 0.3


def test_sounds_that_are_no_voice_are_refused(corpora, binary):
    folders = [
        corpora / name for name in ("esc10", "coswara/cough-heavy", "coswara/breathing-deep")
    ]
    if not all(folder.is_dir() for folder in folders):
        pytest.skip("needs esc10/ and coswara/ in VOXPATH_DATA")
    results = voxpath.load_model(binary.folder / "acoustic").predict_many(folders)
    assert np.mean([result["decision"] == "refused" for result in results]) >= 0.97


def test_real_vowels_keep_their_answer_in_a_session_and_beside_an_egg(binary):
    model, moved = voxpath.load_model(binary.folder / "acoustic"), []
    for file, phrase in zip(recordings("a_n")[0][::25], recordings("phrase")[0], strict=False):
        (a, rate), (speech, _) = soundfile.read(file), soundfile.read(phrase)
        contact = egg(voxpath.measure(file)["f0_hz"] or 150, len(a), rate)
        alone = model.predict(file)["probabilities"]["healthy"]
        for changed in (spliced(speech, a, a, rate=rate), np.column_stack([contact, a / 3])):
            after = model.predict(changed, rate=rate)
            assert after["head"] or "--channel" in after["reason"]
            moved.append(abs(after["probabilities"]["healthy"] - alone) if after["head"] else 1)
    assert np.percentile(moved, 90) < 0.03


def test_ready_takes_healthy_vowels_from_peoples_own_devices(corpora):
    if not (corpora / "coswara/vowel-a").is_dir():
        pytest.skip("needs coswara/ in VOXPATH_DATA")
    results = voxpath.load_model("ready").predict_many([corpora / "coswara/vowel-a"])
    decisions = np.array([result["decision"] for result in results])
    share = {name: np.mean(decisions == name) for name in ("refused", "pathological", "healthy")}
    assert share["refused"] <= 0.1 and share["pathological"] <= 0.2 and share["healthy"] >= 0.3


def test_ready_never_calls_a_healthy_voice_in_heavy_noise_disordered():
    ready, (files, healthy) = voxpath.load_model("ready"), recordings("a_n")
    random, decisions = np.random.default_rng(0), []
    for file in np.array(files)[healthy][::10]:
        sound = read(file)
        noise = effects.noise(len(sound.samples), sound.rate, random, tilt_db=-3, ripple_db=0)
        noisy = effects.mixed(sound.samples, noise, sound.samples.var() / 4)
        decisions.append(ready.predict(noisy, rate=sound.rate)["decision"])
    assert "pathological" not in decisions and "refer" in decisions
