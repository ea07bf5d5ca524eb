import io
import struct
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import voxpath
from tests.helpers import encode, nsp_bytes, vowel, write_vowel
from voxpath.audio.find import find_recordings
from voxpath.audio.read import read
from voxpath.audio.sound import MAX_BYTES, resample
from voxpath.errors import AudioError

SAMPLES = vowel(rate=48_000)
PCM = (SAMPLES * 32767).astype(np.int16)
NAMES = ["f0_hz", "jitter_local_pct", "shimmer_local_db", "hnr_db", "cpps_db"]


def measures(source, **options):
    result = voxpath.measure(source, measures=NAMES, **options)
    return [result[name] for name in NAMES]


def wav_bytes():
    file = io.BytesIO()
    soundfile.write(file, PCM, 48_000, format="WAV")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.wav", "PCM_16", 16_000),
        ("a.WAV", "PCM_24", 44_100),
        ("a.wav", "PCM_32", 96_000),
        ("голос.wav", "FLOAT", 22_050),
        ("a.wav", "DOUBLE", 48_000),
        ("a.Flac", "PCM_24", 32_000),
    ],
)
def test_container_depth_and_rate_do_not_change_the_measures(name, subtype, rate):
    soundfile.write(name, resample(SAMPLES, 48_000, rate) / 10, rate, subtype)
    assert measures(name) == pytest.approx(measures(SAMPLES, rate=48_000), rel=0.02)
    assert read(name).flags == ()


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.m4a"])
def test_lossy_audio_is_read_and_flagged(name):
    if name.endswith("m4a"):
        encode(name, SAMPLES, 48_000, "aac", 128, to_rate=48_000)
    else:
        soundfile.write(name, SAMPLES, 48_000)
    result = voxpath.measure(name)
    assert result["f0_hz"] == pytest.approx(140, rel=0.01)
    assert "lossy" in result["flags"][0]


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 10**8])
def test_wav_whose_header_never_got_its_length(size):
    data = bytearray(wav_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", size)
    Path("a.wav").write_bytes(data)
    assert np.array_equal(read("a.wav").samples, PCM / np.float32(32768))


def test_wav_with_extra_chunks():
    data = wav_bytes()
    extra = b"LIST" + struct.pack("<I", 6) + b"INFOab" + b"junk" + struct.pack("<I", 3) + b"abc\0"
    assert len(read(data[:36] + extra + data[36:] + extra).samples) == len(PCM)


@pytest.mark.parametrize(
    "array",
    [
        PCM,
        PCM.astype(np.int32) << 16,
        (PCM.astype(np.int32) + 32768).astype(np.uint16),
        SAMPLES.astype(np.float64) * 1e-4,
        np.column_stack([SAMPLES, -SAMPLES]),
        np.vstack([0 * SAMPLES, SAMPLES]),
        np.concatenate([np.zeros(48_000), SAMPLES, np.zeros(96_000)]),
    ],
)
def test_arrays_of_any_type_level_and_layout(array):
    assert measures(array, rate=48_000) == pytest.approx(measures(SAMPLES, rate=48_000), rel=0.02)


def test_background_noise_and_a_click_around_the_voice_are_cut():
    room = np.random.default_rng(0).normal(0, 0.008, 48_000)
    room[5000:5200] = 0.9
    result = voxpath.measure(np.concatenate([room, SAMPLES, room[::-1]]), rate=48_000)
    assert result["phonation_s"] == pytest.approx(1.2, abs=0.05)


@pytest.mark.parametrize("sizes", [True, False])
def test_nsp(sizes):
    sound = read(nsp_bytes(PCM, 50_000, sizes=sizes))
    assert sound.rate == 50_000
    assert np.array_equal(sound.samples, PCM)


def test_nsp_agrees_with_ffmpeg_and_keeps_the_microphone_channel():
    with av.open(io.BytesIO(nsp_bytes(PCM, 25_000))) as container:
        reference = np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])[0]
    both = np.column_stack([PCM, -PCM]).ravel()
    assert np.array_equal(read(nsp_bytes(both, 25_000, tag=b"SDAB")).samples, reference)


@given(
    st.lists(st.tuples(st.integers(8, 90), st.integers(0, 255)), max_size=8), st.integers(9, 400)
)
def test_damaged_nsp_is_read_or_refused(edits, length):
    data = bytearray(nsp_bytes(PCM[:150], 50_000))
    for position, value in edits:
        data[position] = value
    try:
        assert 0 < len(read(bytes(data[:length])).samples) <= length / 2
    except AudioError as error:
        assert str(error)


@pytest.mark.parametrize("name", ["r.hea", "r.dat"])
def test_wfdb(name):
    Path("r.hea").write_text(f"# note\nr 1 8000 {len(PCM)}\nr.dat 32 200(0)/NU 0 0 0 0 0 voice\n")
    PCM.astype("<i4").tofile("r.dat")
    assert np.array_equal(read(name).samples, PCM)
    PCM[:100].astype("<i4").tofile("r.dat")
    with pytest.raises(AudioError, match="truncated"):
        read(name)


def test_a_flac_file_that_ends_between_two_frames_is_truncated():
    samples = np.random.default_rng(0).integers(-9000, 9000, 8 * 4096, np.int16)
    for name, count in (("whole.flac", 8), ("half.flac", 4)):
        soundfile.write(name, samples[: count * 4096], 16_000)
    Path("cut.flac").write_bytes(
        Path("whole.flac").read_bytes()[: Path("half.flac").stat().st_size]
    )
    with pytest.raises(AudioError, match="truncated FLAC"):
        read("cut.flac")


def test_limits_are_applied_before_decoding():
    with open("huge.wav", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    soundfile.write("long.flac", np.zeros(8000 * 601, np.int16), 8000)
    for name, cause in (("huge.wav", "too large"), ("long.flac", "too long")):
        with pytest.raises(AudioError, match=f"{name}: {cause}"):
            voxpath.measure(name)


def test_a_playlist_is_not_followed():
    write_vowel("real.wav")
    Path("list.wav").write_text("ffconcat version 1.0\nfile real.wav\n")
    with pytest.raises(AudioError, match="not in a supported audio format"):
        read("list.wav")


def test_a_batch_large_enough_for_processes_gives_the_same_results_in_order():
    files = [write_vowel(f"{f0}.wav", f0, seconds=0.3) for f0 in (100, 150, 200)]
    assert voxpath.measure_many(files * 134, jobs=2) == voxpath.measure_many(files, jobs=1) * 134


def test_one_bad_file_does_not_stop_a_batch():
    write_vowel("in/deep/GOOD.WAV")
    Path("in/empty.wav").touch()
    Path("in/text.mp3").write_text("not audio")
    Path("in/._GOOD.WAV").write_text("macOS metadata")
    soundfile.write("in/nan.wav", np.full(16_000, np.nan), 16_000, "FLOAT")
    soundfile.write("in/silent.wav", np.zeros(16_000), 16_000)
    results = voxpath.measure_many(["in", "missing.wav"], jobs=2)
    assert [r["file"] for r in results] == [str(p) for p in find_recordings(["in", "missing.wav"])]
    causes = [(r["reason"] or "fine").split()[0].strip(":,") for r in results]
    assert causes == ["fine", "empty", "samples", "silence", "corrupt", "file"]
