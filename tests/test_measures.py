import librosa
import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call
from scipy.fft import rfft
from scipy.signal import detrend

import voxpath
from tests import praat
from tests.helpers import sentence, vowel
from voxpath.audio.read import read
from voxpath.audio.sound import Sound
from voxpath.audio.synthesis import synthesise_vowel
from voxpath.errors import AudioError, ConfigError
from voxpath.features.acoustic import GROUPS, Acoustic, mel_filters
from voxpath.features.analysis import Analysis
from voxpath.features.attractor import Attractor, Chaos
from voxpath.features.clinical import Clinical
from voxpath.features.cycles import forward_correlation, perturbation
from voxpath.features.frames import hann, median, spectrogram
from voxpath.features.lpc import Lpc
from voxpath.features.measures import MEASURES
from voxpath.features.peaks import refine_peak
from voxpath.features.pitch import track_pitch
from voxpath.features.screening import Screen
from voxpath.features.voice import Voice


@pytest.mark.parametrize("f0", [80, 110, 150, 200, 260, 330, 450])
@pytest.mark.parametrize(("jitter", "shimmer"), [(0.3, 0.2), (1.0, 0.5)])
def test_generated_vowels_recover_their_truth_as_well_as_praat(f0, jitter, shimmer):
    truth = synthesise_vowel(
        f0, jitter_pct=jitter, shimmer_db=shimmer, hnr_db=40, rate=44_100, seed=f0
    )
    ours = voxpath.measure(truth.sound)
    _, *theirs = praat.periodicity(parselmouth.Sound(truth.sound.samples.astype(float), 44_100))
    assert ours["f0_hz"] == pytest.approx(truth.f0_hz, rel=0.01)
    for name, reference in zip(("jitter_local_pct", "shimmer_local_db"), theirs, strict=True):
        error, praats = (abs(value / getattr(truth, name) - 1) for value in (ours[name], reference))
        assert error <= max(0.15, praats + 0.03)


@pytest.mark.parametrize("f0", [100, 250])
@pytest.mark.parametrize("hnr", [5, 15, 25])
def test_both_hnrs_recover_the_noise_level(f0, hnr):
    result = voxpath.measure(vowel(f0, jitter_pct=0, shimmer_db=0, hnr_db=hnr), rate=16_000)
    assert result["hnr_db"] == pytest.approx(hnr, abs=2)
    assert result["hnr_de_krom_db"] == pytest.approx(hnr, abs=2.5)


def test_smoothed_perturbations_and_cpps_match_praat():
    samples = vowel(130, 44_100, jitter_pct=0.8, shimmer_db=0.4)
    sound, ours = (
        parselmouth.Sound(samples.astype(float), 44_100),
        voxpath.measure(samples, rate=44_100),
    )
    pulses, limits = (
        call([sound, sound.to_pitch_ac()], "To PointProcess (cc)"),
        (0, 0, 1e-4, 0.02, 1.3),
    )
    for name in ("rap", "ppq5"):
        expected = 100 * call(pulses, f"Get jitter ({name})", *limits)
        assert ours[f"jitter_{name}_pct"] == pytest.approx(expected, rel=0.05)
    for name in ("local", "apq11"):
        expected = 100 * call([sound, pulses], f"Get shimmer ({name})", *limits, 1.6)
        assert ours[f"shimmer_{name}_pct"] == pytest.approx(expected, rel=0.05)
    assert ours["cpps_db"] == pytest.approx(praat.cpps(sound), abs=0.7)


def test_perturbation_of_an_alternating_series():
    periods = np.tile([99.0, 101.0], 20)
    assert [perturbation(periods, n, 1.3) for n in (2, 3, 5)] == pytest.approx([2, 4 / 3, 0.8])


def test_a_voice_without_pitch_has_missing_measures_and_a_reason():
    result = voxpath.measure(np.random.default_rng(0).standard_normal(16_000), rate=16_000)
    assert result["f0_hz"] is None and result["jitter_local_pct"] is None
    assert result["voiced_fraction"] == 0
    assert "no periodic voice" in result["reason"]


def test_voice_breaks_are_counted():
    part, gap = vowel(seconds=0.5), np.zeros(2400)
    assert (
        voxpath.measure(np.concatenate([part, gap, part, gap, part]), rate=16_000)["voice_breaks"]
        == 2
    )


def test_the_pitch_range_is_applied_recorded_and_checked():
    result = voxpath.measure(vowel(60), rate=16_000, f0_floor_hz=50)
    assert result["f0_hz"] == pytest.approx(60, rel=0.01)
    assert result["settings"]["f0_floor_hz"] == 50
    with pytest.raises(ConfigError, match="f0_ceiling_hz"):
        voxpath.measure(vowel(), rate=16_000, f0_ceiling_hz=80)


@given(st.floats(-0.49, 0.49), st.floats(5, 40))
def test_peaks_are_found_between_samples(offset, period):
    position, height = refine_peak(np.cos(2 * np.pi * (np.arange(41) - 20 - offset) / period), 20)
    assert position == pytest.approx(20 + offset, abs=0.01)
    assert height == pytest.approx(1, abs=1e-3)


def test_mel_filters_equal_librosas():
    expected = librosa.filters.mel(
        sr=16_000, n_fft=1024, n_mels=40, fmin=50, fmax=7200, htk=True, norm=None
    )
    assert pytest.approx(expected, abs=1e-5) == mel_filters().T


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 2**16), st.integers(1500, 9000), st.sampled_from([None, 7600]))
def test_every_extractor_copes_with_any_sound(seed, length, rate_limit):
    random = np.random.default_rng(seed)
    time = np.arange(length) / 16_000
    sounds = [
        random.standard_normal(length),
        np.sin(2 * np.pi * random.uniform(20, 7000) * time),
        np.sign(np.sin(2 * np.pi * random.uniform(40, 700) * time)),
        random.random(length) < 0.01,
        time,
        sentence(seed=seed % 5)[-length - 700 :],
    ]
    gate = np.repeat(random.random(10) < 0.8, 1000)
    samples = sounds[seed % len(sounds)][:length] * gate[:length]
    try:
        voice = Voice(Sound(samples.astype(np.float32), 16_000), Analysis(rate_limit=rate_limit))
    except AudioError:
        return
    for extractor in (Screen(), Clinical(), Lpc(), Attractor(), Chaos(), Acoustic()):
        output = extractor(voice)
        assert not any(np.isinf(array).any() for array in output.values())
    assert len(output["values"]) == sum(GROUPS.values())
    assert np.isfinite(output["frames"]).all()


def test_cpps_of_a_telephone_recording_is_flagged():
    (flag,) = voxpath.measure(vowel(130, 8000), rate=8000)["flags"]
    assert "CPPS is not comparable" in flag
    assert not voxpath.measure(vowel(130), rate=16_000)["flags"]


def test_a_span_with_a_kind_gives_the_measures_that_the_segmenter_leads_to():
    found, told = (voxpath.measure(vowel(130), rate=16_000, span=span) for span in (None, "0::a"))
    assert {name: told[name] for name in MEASURES} == {name: found[name] for name in MEASURES}


@given(st.integers(0, 10**6), st.integers(1, 3000), st.integers(16, 400), st.integers(1, 300))
def test_the_spectrogram_equals_scipys(seed, samples, length, hop):
    signal = np.random.default_rng(seed).standard_normal(samples, np.float32)
    whole, window = np.pad(signal, (0, max(length - samples, 0))), hann(length)
    frames = np.lib.stride_tricks.sliding_window_view(whole, length)[::hop]
    expected = np.abs(rfft(detrend(frames, type="constant") * window, 512)) ** 2
    assert spectrogram(signal, window, hop, 512) == pytest.approx(expected, abs=1e-2)


def test_pitch_from_the_shared_spectra_equals_pitch_from_its_own():
    voice = Voice(read(np.tile(vowel(), 3), rate=16_000))
    own = track_pitch(voice.signal, 16_000, 75, 600)
    assert (voice.pitch.first, voice.pitch.hop) == (own.first, own.hop)
    assert voice.pitch.period == pytest.approx(own.period, abs=1e-3)
    assert voice.pitch.strength == pytest.approx(own.strength, abs=1e-5)


@given(st.integers(60, 200), st.integers(50, 220), st.floats(0.97, 1.03))
def test_matching_finds_the_plain_correlation_at_the_period(period, width, error):
    time = np.arange(2000)
    noise = 0.01 * np.random.default_rng(width).standard_normal(len(time))
    signal = (np.sin(2 * np.pi * time / period) * np.exp(-time / 400) + noise).astype(np.float32)
    here, there = signal[500 - width : 500], signal[500 - width + period : 500 + period]
    expected = here @ there / np.sqrt((here @ here) * (there @ there))
    (found,) = forward_correlation(signal, np.array([500]), np.array([period * error]), width)
    assert found == pytest.approx(expected, abs=1e-3)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20))
def test_median_equals_numpys(values):
    assert median(np.array(values)) == pytest.approx(np.median(values))
