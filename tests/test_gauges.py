"""What the patient's page marks, and what it calls a change."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxpath
from tests.helpers import spliced, vowel, write_vowel
from voxpath.features.analysis import Analysis
from voxpath.hearing.session import listen
from voxpath.parts import Part
from voxpath.reports.gauges import REPEATABILITY, Gauge
from voxpath.reports.picture import Picture


@pytest.mark.parametrize(
    ("worse", "marked"),
    [("above", [False, False, True]), ("below", [True, False, False]), (None, [False] * 3)],
)
def test_only_the_worse_side_is_marked(worse, marked):
    gauges = [Gauge("x", "", (0, 9), 1, worse, (3, 6), values=(each,)) for each in (1, 6.04, 8)]
    assert [gauge.abnormal for gauge in gauges] == marked


@pytest.mark.parametrize(
    ("key", "worse", "values", "change"),
    [
        ("cpps_db", "below", (12, 12.15), "no clear change"),
        ("cpps_db", "below", (8, None, 8.1 + REPEATABILITY["cpps_db"]), "better"),
        ("severity", "above", (None, 20, 21 + REPEATABILITY["severity"]), "worse"),
        ("jitter_local_pct", "above", (3, 2), "no clear change"),
        ("jitter_local_pct", "above", (1.2, 0.2), "better"),
        ("severity", "above", (None, 50), ""),
        ("f0_hz", None, (100, 200), ""),
    ],
)
def test_a_change_must_exceed_that_between_takes(key, worse, values, change):
    assert Gauge(key, "", (0, 100), 1, worse, values=values).change == change


@pytest.mark.parametrize("snr_db", [15, 40])
def test_the_rooms_noise_is_measured_in_the_pauses(snr_db):
    voice = vowel(seconds=2)
    samples = spliced(voice)
    samples += np.random.default_rng(0).normal(0, voice.std() / 10 ** (snr_db / 20), len(samples))
    with listen(samples, Analysis(), Part(), 16_000) as session:
        assert Picture.of(session).snr_db == pytest.approx(snr_db, abs=1.5)


def test_a_telephone_recording_gets_no_cut_off_and_is_not_set_against_a_wide_one():
    hiss = np.random.default_rng(0).normal(0, 1e-3, 60_000)
    soundfile.write("wide.wav", vowel(rate=44_100, seconds=1.5)[:60_000] + hiss, 44_100)
    write_vowel("narrow.wav", rate=8000, hnr_db=8)
    voxpath.report(voxpath.load_model("ready"), ["wide.wav", "narrow.wav"], "r.html")
    page = Path("r.html").read_text()
    rows = dict(re.findall(r'<tr id="(\w+)">(.*?)</tr>', page, re.DOTALL))
    assert "no range" in rows["cpps_db"] and "avqi" not in rows
    assert all("not comparable" in rows[key] for key in ("severity", "cpps_db", "hnr_db"))
    above = re.sub(
        r"<style>.*</style>|<[^>]*>", "", page.split('class="small"')[0], flags=re.DOTALL
    )
    assert not re.search(r"UAR|a_n|cost", above)
