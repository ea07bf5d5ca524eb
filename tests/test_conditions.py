"""Simulated rooms and equipment do what they say, and to every recording alike."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate, welch

from tests.helpers import sentence, vowel
from voxpath.audio import conditions, effects
from voxpath.audio.sound import Sound
from voxpath.features.variants import Variant, vary
from voxpath.features.voice import Voice

RATE = 16_000


def random(seed=0):
    return np.random.default_rng(seed)


def level_db(samples, low_hz, high_hz, rate=RATE):
    hz, power = welch(samples, rate, nperseg=1024)
    return 10 * np.log10(power[(hz >= low_hz) & (hz < high_hz)].mean())


@pytest.mark.parametrize(("decay_s", "direct_db"), [(0.4, 10), (0.5, 4)])
def test_a_room_has_its_decay_and_its_direct_sound(decay_s, direct_db):
    impulse = np.eye(1, RATE, dtype=np.float32)[0]
    response = effects.in_a_room(impulse, RATE, random(), decay_s=decay_s, direct_db=direct_db)
    assert -10 * np.log10(np.sum(response[1:] ** 2)) == pytest.approx(direct_db, abs=0.01)
    schroeder_db = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1] + 1e-30)
    early, late = (np.argmax(schroeder_db < schroeder_db[0] - db) for db in (5, 25))
    assert 3 * (late - early) / RATE == pytest.approx(decay_s, rel=0.1)


@pytest.mark.parametrize("tilt_db", [0, -3, -6])
def test_noise_has_its_slope_and_is_mixed_at_its_power(tilt_db):
    noise = effects.noise(10 * RATE, RATE, random(), tilt_db=tilt_db, ripple_db=0)
    fall = level_db(noise, 3200, 4000) - level_db(noise, 400, 500)
    assert fall == pytest.approx(3 * tilt_db, abs=0.7)
    assert np.mean(effects.mixed(0 * noise, noise, 0.01) ** 2) == pytest.approx(0.01)


@pytest.mark.parametrize("rate", [8000, 16_000, 24_000])
@pytest.mark.parametrize("codec", ["aac", "libopus", "libmp3lame"])
def test_a_codec_keeps_the_timing_and_changes_the_samples(codec, rate):
    clean = sentence(rate).astype(np.float32)
    coded = effects.transcoded(clean, rate, codec, 24)
    assert abs(correlate(coded, clean).argmax() - len(clean) + 1) < 0.008 * rate
    assert coded.std() == pytest.approx(clean.std(), rel=0.2)
    assert np.std(coded - clean) > 1e-3 * clean.std()


def test_a_suppressor_fades_a_steady_vowel_and_gain_control_undoes_a_fall():
    steady = vowel(seconds=4).astype(np.float32)
    faded = effects.suppressed(steady, RATE, random(), depth_db=20, onset_s=1.5, flutter_db=0)
    assert faded[:RATE].std() > 0.9 * steady[:RATE].std()
    assert faded[-RATE:].std() < 0.4 * steady[-RATE:].std()
    falling = steady * np.geomspace(1, 0.2, len(steady), dtype=np.float32)
    levelled = effects.levelled(falling, RATE, strength=0.9, release_s=0.3)
    before, after = (x[-RATE:].std() / x[RATE : 2 * RATE].std() for x in (falling, levelled))
    assert before < 0.5 and after > 0.8


@settings(max_examples=25)
@given(
    st.integers(0, 2**32),
    st.integers(1500, 9000),
    st.sampled_from([8000, 16_000, 24_000]),
    st.sampled_from(["copy", "office", "home"]),
)
def test_any_degraded_sound_keeps_its_length_and_stays_finite(seed, length, rate, condition):
    clean = vowel(rate=rate)[:length].astype(np.float32)
    changed, harm = conditions.degrade(clean, rate, clean.var(), condition, random(seed))
    assert changed.shape == clean.shape and np.isfinite(changed).all()
    assert changed.std() > 0 and all(0 <= each <= 1 for each in harm)


def test_the_tested_conditions_have_a_fault_that_no_copy_has(monkeypatch):
    heard, clean = [], vowel(seconds=0.3).astype(np.float32)
    monkeypatch.setattr(effects, "clatter", lambda n, *_, **__: heard.append(n) or clean[:n])
    for seed in range(40):
        conditions.degrade(clean, RATE, clean.var(), "copy", random(seed))
    assert not heard
    for condition in conditions.TESTED:
        conditions.degrade(clean, RATE, clean.var(), condition, random())
    assert len(heard) == len(conditions.TESTED)


def test_variants_repeat_exactly_and_differ_from_each_other():
    voice = Voice(Sound(vowel().astype(np.float32), RATE))
    variants = [Variant("copy", 0), Variant("copy", 1), Variant("office"), Variant("home")]
    first, again = (
        [vary(voice, variant, 5)[0].signal.tobytes() for variant in variants] for _ in range(2)
    )
    assert first == again and len(set(first)) == len(variants)


def test_the_telephone_variant_holds_only_its_band():
    voice = Voice(Sound(vowel(hnr_db=5).astype(np.float32), RATE))
    narrow = vary(voice, Variant(telephone=True), 0)[0].signal
    inside = level_db(narrow, 500, 3000)
    assert level_db(narrow, 100, 170) < inside - 40 and level_db(narrow, 3800, 8000) < inside - 40
