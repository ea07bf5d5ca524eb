"""Whole sessions, made of synthetic voices."""

import itertools
import json
from pathlib import Path

import numpy as np
import parselmouth
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import voxpath
from tests import praat
from tests.helpers import (
    ROOT,
    egg,
    nsp_bytes,
    read_csv,
    sentence,
    spliced,
    train_own,
    vowel,
    voxpath_cli,
)
from tests.unusable import RATE as COUGH_RATE
from tests.unusable import cough
from voxpath.audio.sound import resample
from voxpath.errors import AudioError, ConfigError, CorpusError
from voxpath.parts import Part, task_named
from voxpath.segmentation.cues import RATE as CUE_RATE
from voxpath.segmentation.segments import _SWITCH_COST, Frames, _best_path, find_segments

RATE = 16_000
A, SPEECH = vowel(seconds=1.5), sentence()
COMPARED = ("f0_hz", "jitter_local_pct", "shimmer_local_db", "hnr_db", "cpps_db", "voice_breaks")
BEEP = 0.3 * np.sin(2 * np.pi * 1000 * np.arange(RATE // 2) / RATE)
COUGH = resample(cough(np.random.default_rng(0)), COUGH_RATE, RATE)


def vowel_i():
    source = signal.sawtooth(
        2 * np.pi * np.cumsum(150 + np.random.default_rng(1).normal(0, 25, 2 * RATE)) / RATE
    )
    source = np.diff(source)
    for hz, width in ((280, 70), (2300, 110), (3000, 170), (3600, 250)):
        pole = np.exp((-np.pi * width + 2j * np.pi * hz) / RATE)
        source = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], source)
    return 0.4 * source / np.abs(source).max()


def measure(samples, **options):
    return voxpath.measure(samples, rate=RATE, **options)


def kinds(result):
    return [segment["kind"] for segment in result["segments"]]


def values(result):
    return pytest.approx([result[name] for name in COMPARED], rel=0.02, abs=0.01)


@pytest.fixture
def model(project):
    return voxpath.load_model(project / "results/demo/acoustic")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ((A, A, A), ["a", "a", "a"]),
        ((BEEP, A), ["other", "a"]),
        ((A, 0.4 * COUGH / np.abs(COUGH).max()), ["a", "other"]),
        ((sentence(f0=200) / 4, A), ["other", "a"]),
        ((A, SPEECH), ["a", "speech"]),
        ((SPEECH, vowel_i(), A), ["speech", "vowel", "a"]),
    ],
)
def test_a_session_gives_the_measures_and_the_answer_of_its_vowel(model, parts, expected):
    result = measure(spliced(*parts))
    assert kinds(result) == expected
    assert [result[name] for name in COMPARED] == values(measure(A))
    assert result["max_phonation_s"] == pytest.approx(1.5, abs=0.03)
    judged, alone = (model.predict(each, rate=RATE) for each in (spliced(*parts), A))
    assert judged["segments"] == result["segments"]
    assert judged["probabilities"] == pytest.approx(alone["probabilities"], abs=0.03)


def test_segments_lie_where_the_tasks_are():
    first, second = measure(spliced(A, SPEECH))["segments"]
    times = [first["start_s"], first["end_s"], second["start_s"], second["end_s"]]
    assert times == pytest.approx([0.7, 2.2, 2.9, 2.9 + len(SPEECH) / RATE], abs=0.1)


def test_breaks_stay_in_a_vowel_and_pauses_in_a_sentence():
    broken = np.concatenate([A[:8000], np.zeros(3000), A[8000:]])
    halting = np.concatenate([SPEECH[:16_320], np.zeros(7000), SPEECH[16_320:]])
    result = measure(spliced(broken, halting, gap_s=1.5))
    assert kinds(result) == ["a", "speech"] and result["voice_breaks"] == 1


@pytest.mark.parametrize("hnr", [3, -20])
def test_a_rough_or_whispered_vowel_is_found(hnr):
    poor = vowel(seconds=2, jitter_pct=4, shimmer_db=2, hnr_db=hnr)
    assert kinds(measure(spliced(SPEECH, poor))) == ["speech", "a"]


def test_repeated_vowels_are_averaged_and_the_longest_is_the_phonation_time():
    other = vowel(180, seconds=2.5, hnr_db=15)
    result, each = measure(spliced(A, other)), [measure(A), measure(other)]
    assert [result[name] for name in COMPARED] == values(
        {name: np.mean([one[name] for one in each]) for name in COMPARED}
    )
    assert result["max_phonation_s"] == pytest.approx(2.5, abs=0.03)


def test_speech_is_measured_apart_and_an_absent_task_is_explained():
    result = measure(spliced(A, SPEECH))
    assert result["cpps_speech_db"] == pytest.approx(measure(spliced(SPEECH))["cpps_db"], abs=0.2)
    assert "10000 Hz" in result["reasons"]["avqi"]
    alone = measure(A)
    assert (alone["avqi"], alone["cpps_speech_db"], alone["reason"]) == (None, None, None)
    assert "running speech" in alone["reasons"]["avqi"]
    assert "running speech" in measure(A, measures=["avqi"])["reason"]
    assert measure(SPEECH)["reasons"]["max_phonation_s"] == "no sustained vowel"


@pytest.mark.parametrize("hnr", [28, 12])
def test_avqi_and_its_parts_agree_with_praat(hnr):
    rate, random = 44_100, np.random.default_rng(0)
    tasks = [vowel(rate=rate, seconds=3.5, hnr_db=hnr), np.tile(sentence(rate), 2)]
    tasks = [task + random.normal(0, 2e-3, len(task)) for task in tasks]
    expected = praat.avqi(*(parselmouth.Sound(task, rate) for task in tasks))
    result = voxpath.measure(tasks, rate=rate)
    assert result["avqi"] == pytest.approx(expected.pop("avqi"), abs=0.2)
    tolerances = (0.3, 1, 0.5, 0.06, 0.2, 0.2)
    for (name, value), tolerance in zip(expected.items(), tolerances, strict=True):
        assert result[f"avqi_{name}"] == pytest.approx(value, abs=tolerance), name


def test_a_span_overrides_the_segments(model):
    other = vowel(220, seconds=1.5)
    soundfile.write("s.wav", spliced(A, other, SPEECH), RATE)
    for job in (["measure"], ["predict", ROOT / "tests/fixtures/format2/svm"]):
        (result,) = json.loads(
            voxpath_cli(*job, "s.wav", "--span", "2.9:4.4", "--format", "json").stdout
        )
        assert result["segments"] == [{"start_s": 2.9, "end_s": 4.4, "kind": "a"}]
    assert voxpath.measure("s.wav", span=(2.9, 4.4))["f0_hz"] == pytest.approx(220, rel=0.01)
    assert kinds(voxpath.measure("s.wav", span="2.5:")) == ["a", "speech"]
    named = voxpath.measure("s.wav", span=["0.7:2.2:vowel", "2.9:4.4:a"])
    assert kinds(named) == ["vowel", "a"] and named["f0_hz"] == pytest.approx(220, rel=0.01)
    assert "needs a sustained vowel" in model.predict("s.wav", span="5:")["reason"]
    assert model.predict("s.wav", span="0:0.6")["decision"] == "refused"
    with pytest.raises(AudioError, match=r"s\.wav: no sound from 60 s"):
        voxpath.measure("s.wav", span="60:70")


@pytest.mark.parametrize(
    "span", ["3", "4:2", "a:b", "-1:2", "1:2:i", "nan:2", ["1:3", "2:4"], (1,)]
)
def test_a_span_that_makes_no_sense(span):
    with pytest.raises(ConfigError, match="span"):
        Part.of(None, span)


@given(st.floats(0, 500), st.floats(0.001, 100))
def test_a_span_is_the_same_as_text_or_numbers(start, length):
    expected = Part.of(None, (start, start + length))
    assert Part.of(None, f"{start!r}:{start + length!r}") == expected
    assert expected.spans[0][:2] == (start, start + length)


def test_names_of_tasks():
    names = ["a", "a_n", "/a:/", "Vowel A", "i_h", "u", "phrase", "Rainbow", "voice", "after"]
    expected = ["a"] * 4 + ["vowel"] * 2 + ["speech"] * 2 + [None] * 2
    assert [task_named(name) for name in names] == expected


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 2**16), st.lists(st.integers(0, 5), max_size=5), st.integers(1, 6000))
def test_segments_are_ordered_and_within_the_recording(seed, choices, length):
    random = np.random.default_rng(seed)
    sounds = [A, SPEECH, BEEP, COUGH, np.zeros(RATE), random.normal(size=RATE)]
    parts = [sounds[i][: random.integers(RATE * 2)] * random.random() for i in choices]
    samples = np.concatenate([*parts, np.zeros(length)])[::2].astype(np.float32)
    segments = find_segments(Frames.of(samples))
    times = [time for segment in segments for time in segment[:2]]
    assert times == sorted(times) and all(0 <= t <= len(samples) / CUE_RATE + 0.02 for t in times)


@pytest.mark.parametrize("microphone", [0, 1])
@pytest.mark.parametrize("gain", [0.01, 0.3, 1.9])
def test_the_microphone_is_found_beside_an_egg_at_any_level(microphone, gain):
    channels = [gain * A, egg(140, len(A))][:: 1 - 2 * microphone]
    result = measure(np.column_stack(channels))
    assert [result[name] for name in COMPARED] == values(measure(A))
    assert f"channel {microphone + 1}" in result["flags"][0]


def test_an_egg_alone_is_refused_and_one_in_an_nsp_file_is_passed_over(model):
    assert model.predict(egg(140, len(A)), rate=RATE)["decision"] == "refused"
    both = np.column_stack([egg(140, len(A)), A]) * 20_000
    result = voxpath.measure(nsp_bytes(both.ravel(), RATE, tag=b"SDAB"))
    assert [result[name] for name in COMPARED] == values(measure(A))


def test_two_microphones_are_one_voice_and_two_voices_need_a_channel(model):
    spaced = np.column_stack([A, 0.8 * np.roll(A, 9) + 0.1 * np.roll(A, 200)])
    assert measure(spaced)["cpps_db"] == measure(A)["cpps_db"]
    soundfile.write("two.wav", np.column_stack([A, vowel(220, seconds=1.6)[: len(A)] / 3]), RATE)
    assert "--channel" in model.predict("two.wav")["reason"]
    assert model.predict("two.wav", channel=2)["probabilities"]
    (result,) = json.loads(
        voxpath_cli("measure", "two.wav", "--channel", 2, "--format", "json").stdout
    )
    assert result["f0_hz"] == pytest.approx(220, rel=0.01)
    with pytest.raises(AudioError, match="no channel 3: the recording has 2"):
        voxpath.measure("two.wav", channel=3)


def test_a_model_of_a_flags_another_vowel(model):
    assert "another vowel" in model.predict(vowel_i(), rate=RATE)["flags"][0]
    assert not model.predict(A, rate=RATE)["flags"]


def test_an_earlier_model_of_two_utterances_takes_both_from_one_session():
    fixtures = ROOT / "tests/fixtures"
    files = [fixtures / "synthetic.flac", fixtures / "synthetic_sentence.flac"]
    model = voxpath.load_model(fixtures / "format1_two_utterances/acoustic")
    (a, rate), (speech, _) = map(soundfile.read, files)
    session = np.concatenate([speech, np.zeros(rate), a])
    result = model.predict(session, rate=rate)
    assert result["probabilities"] == pytest.approx(model.predict(files)["probabilities"], abs=0.03)
    assert result["duration_s"] == len(session) / rate


@pytest.fixture
def sessions():
    """Rows of a sheet. Each file has two vowels, from 0.7 and 2.6 s, and then a sentence."""
    rows = []
    for i in range(12):
        a = [vowel(100 + 7 * i + 30 * n, seed=2 * i + n, hnr_db=24 - 10 * (i % 2)) for n in (0, 1)]
        soundfile.write(f"{i}.wav", spliced(*a, sentence(f0=110 + 6 * i, seed=10 * i + 50)), RATE)
        rows.append((f"{i}.wav", f"P{i}", ["healthy", "polyp"][i % 2]))
    return rows


def pitches(results, utterance):
    rows = read_csv(results.folder / "measures.csv")
    return sorted(float(row["f0_hz"]) for row in rows if row["utterance"] == utterance)


def test_a_sheet_of_sessions_trains_on_the_tasks_asked_for(sessions):
    results = train_own(sessions)
    assert results.info.utterances == ["a", "speech"]
    assert pitches(results, "a") == pytest.approx(115 + 7 * np.arange(12), rel=0.01)
    model = voxpath.load_model(results.folder / "svm")
    assert model.predict("0.wav")["probabilities"]
    assert "also needs speech" in model.predict(spliced(A), rate=RATE)["reason"]
    spoken = train_own(sessions, "utterances=[speech]", "out=spoken")
    assert voxpath.load_model("spoken/svm").card.utterances["speech"].kind == "speech"
    assert pitches(spoken, "speech") == pitches(results, "speech")


@pytest.mark.parametrize(("start", "end"), [("2.55", "3.85"), ("2,55", "3,85 s")])
def test_a_row_can_give_its_start_and_end(sessions, start, end):
    header = ("file", "speaker", "label", "start", "end")
    results = train_own([(*row, start, end) for row in sessions], header=header)
    assert pitches(results, "voice") == pytest.approx(130 + 7 * np.arange(12), rel=0.01)
    with pytest.raises(CorpusError, match=r"line 2: start '2027-01-01'.*columns\.start=null"):
        train_own([(*row, "2027-01-01", "") for row in sessions], header=header)
    assert train_own(
        [(*row, "x", "") for row in sessions], "corpus.columns.start=null", header=header
    )


def test_the_patient_page_lists_the_segments(model):
    soundfile.write("s.wav", spliced(BEEP, A), RATE)
    voxpath.report(model, ["s.wav"], "p.html")
    assert "/a/ from 1.9 to 3.4 s" in Path("p.html").read_text()


@given(st.lists(st.tuples(*[st.floats(-12, 0)] * 3), min_size=1, max_size=6))
def test_the_path_through_the_frames_is_the_best_of_all(frames):
    scores = np.array(frames)

    def total(path):
        switches = np.count_nonzero(np.diff(path))
        return scores[np.arange(len(path)), path].sum() - _SWITCH_COST * switches

    best = max(map(total, map(np.array, itertools.product(range(3), repeat=len(scores)))))
    assert total(_best_path(scores)) == pytest.approx(best)
