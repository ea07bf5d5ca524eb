"""Which files are one visit, in which order visits come, and whose age applies."""

import shutil
from pathlib import Path

import pytest

import voxpath
from tests.helpers import ROOT, voxpath_cli, write_vowel
from voxpath.errors import ConfigError
from voxpath.hearing import session

FIXTURES = ROOT / "tests/fixtures"


@pytest.fixture
def model(project):
    return voxpath.load_model(project / "results/demo/svm")


def recovery(before, after):
    write_vowel(before, hnr_db=8, jitter_pct=2)
    write_vowel(after, hnr_db=30)
    return [before, after]


def order_of(results):
    return [result["file"] for result in results]


def test_a_folders_alphabet_is_no_order(model):
    files = recovery("p/before.wav", "p/after.wav")
    with pytest.raises(ConfigError, match=r"p holds several visits \(after.wav, before.wav\)"):
        voxpath.report(model, ["p"], "r.html")
    assert not Path("r.html").exists()
    assert order_of(voxpath.report(model, files, "r.html")) == files


def test_the_order_given_is_printed(project):
    recovery("p/before/a.wav", "p/after/a.wav")
    done = voxpath_cli(
        "report", project / "results/demo/svm", "p/before", "p/after", "-o", "r.html"
    )
    assert "in the order given: before/a.wav, after/a.wav" in done.stderr
    page = Path("r.html").read_text()
    assert page.index("1. before/a.wav") < page.index("2. after/a.wav")


@pytest.mark.parametrize(
    "names",
    [
        ("p/before 2026-01-31.wav", "p/after 2026-03-01.wav"),
        ("p/pre_20251231/a.wav", "p/post_20260101/a.wav"),
        ("p/1960-05-02_z_2025.11.30.wav", "p/1960-05-02_a_2026.02.01.wav"),
    ],
)
def test_dates_in_the_names_give_the_order(model, names):
    files = recovery(*names)
    for given in (["p"], files[::-1]):
        assert order_of(voxpath.report(model, given, "r.html")) == files
    assert "by the dates in their names" in Path("r.html").read_text()


@pytest.mark.parametrize("name", ["svm", "acoustic"])
def test_a_report_decodes_a_recording_once_and_agrees_with_predict(project, monkeypatch, name):
    model = voxpath.load_model(project / "results/demo" / name)
    write_vowel("a.wav")
    expected, decoded, read = model.predict("a.wav"), [], session.read
    monkeypatch.setattr(session, "read", lambda s, **more: decoded.append(s) or read(s, **more))
    (result,) = voxpath.report(model, ["a.wav"], "r.html")
    assert len(decoded) == 1
    assert result["probabilities"] == expected["probabilities"] is not None


def test_one_age_is_not_applied_to_many_visits(project):
    model = voxpath.load_model(project / "results/demo/demographics")
    files = recovery("a.wav", "b.wav")
    with pytest.raises(ConfigError, match="one visit at a time"):
        model.predict_many(files, age=70, sex="m")
    assert model.predict_many(files, age=70, sex="M", one_visit=True)[0]["probabilities"]


def judged_together(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        vowel = name.endswith("a.flac")
        shutil.copy(FIXTURES / f"synthetic{'' if vowel else '_sentence'}.flac", name)
    results = voxpath.load_model(FIXTURES / "format1_two_utterances/svm").predict_many(names)
    visits = {}
    for result in results:
        if not result["reason"]:
            visits.setdefault(result["visit"], []).append(names.index(result["file"]))
    return sorted(visits.values()), [result["reason"] for result in results]


@pytest.mark.parametrize(
    ("names", "visits"),
    [
        ("a/1-a a/2-a text/2-text text/1-text", [[0, 3], [1, 2]]),
        ("old/v/p-a old/s/p-text new/v/p-a new/s/p-text", [[0, 1], [2, 3]]),
        ("ann/1-a ann/1-text bob/1-a bob/1-text", [[0, 1], [2, 3]]),
        ("ann/1-a ann/1-text ann/2-a bob/1-a bob/1-text bob/2-text", [[0, 1], [3, 4]]),
        ("ann/a bob/text", []),
    ],
)
def test_a_visits_files_may_lie_in_a_folder_for_each_utterance(names, visits):
    assert judged_together(*(f"{name}.flac" for name in names.split()))[0] == visits


def test_an_ambiguous_pairing_is_refused_with_advice_that_applies():
    visits, reasons = judged_together("x/1-a.flac", "y/1-a.flac", "z/1-text.flac")
    assert visits == []
    assert all("in one folder" in reason and "name the files" not in reason for reason in reasons)


def test_stated_dates_come_before_the_order_given(model):
    files = recovery("before.wav", "after.wav")
    results = voxpath.report(model, files[::-1], "r.html", dates=["2026-05-10", "2026-03-01"])
    assert order_of(results) == files
    assert "1. 1 March 2026; 2. 10 May 2026" in Path("r.html").read_text()
    for dates, message in ((["2026-03-01"], "each of the 2 visits"), (["1.3.2026"] * 2, "date")):
        with pytest.raises(ConfigError, match=message):
            voxpath.report(model, files, "r.html", dates=dates)
