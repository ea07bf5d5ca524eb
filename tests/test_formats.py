"""What phones, dictaphones, stroboscopes and PhysioNet write."""

import json
import os
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

import voxpath
from tests.helpers import command, encode, nsp_bytes, run, vowel, voxpath_cli, write_vowel
from voxpath.audio import sound
from voxpath.audio.read import content_hash, read
from voxpath.errors import AudioError
from voxpath.features.voice import Voice

SAMPLES = vowel(rate=48_000)
PCM = (vowel(rate=8000) * 30_000).astype("<i2")
CONTAINERS = {
    "a.webm": {"codec": "libopus", "to_rate": 48_000},
    "a.mp4": {"codec": "aac", "video": "mpeg4"},
    "a.MOV": {"codec": "pcm_s16le", "video": "mpeg4"},
    "a.3gp": {"codec": "aac"},
    "a.caf": {"codec": "alac"},
    "b.caf": {"codec": "adpcm_ima_qt"},
    "a.wma": {"codec": "wmav2"},
    "a.avi": {"codec": "libmp3lame", "video": "mpeg4"},
    "a.mpg": {"codec": "mp2", "video": "mpeg1video"},
    "a.mts": {"codec": "ac3", "to_rate": 48_000, "format": "mpegts"},
    "a.mkv": {"codec": "flac"},
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_folder_of_any_container_is_read(name):
    Path("in").mkdir()
    encode(f"in/{name}", SAMPLES, 48_000, **CONTAINERS[name])
    (result,) = voxpath.measure_many(["in"])
    assert result["f0_hz"] == pytest.approx(140, rel=0.01), result["reason"]
    assert result["duration_s"] == pytest.approx(1.2, abs=0.1)
    lossless = CONTAINERS[name]["codec"] in ("pcm_s16le", "alac", "flac")
    assert any("lossy" in flag for flag in result["flags"]) != lossless


def test_amr_is_read():
    """No encoder is at hand, but any 31 bytes are a valid 20 ms frame at 12.2 kbit/s."""
    frames = (b"\x3c" + np.random.default_rng(i).bytes(31) for i in range(50))
    Path("a.amr").write_bytes(b"#!AMR\n" + b"".join(frames))
    assert (len(read("a.amr").samples), read("a.amr").rate) == (8000, 8000)


def streamed_mp3(*parts):
    """Stretches of different bit rates, with no header that gives the length."""
    options = {"options": {"write_xing": "0", "id3v2_version": "0"}}
    files = (encode("part.mp3", x, 48_000, "libmp3lame", kbit, **options) for x, kbit in parts)
    return b"".join(file.read_bytes() for file in files)


def test_a_streamed_mp3_keeps_its_whole_length():
    Path("a.mp3").write_bytes(streamed_mp3((SAMPLES[:4800], 320), (SAMPLES, 48)))
    assert voxpath.measure("a.mp3")["duration_s"] == pytest.approx(1.3, abs=0.12)


def test_a_streamed_mp3_is_not_refused_for_a_guess_at_its_length(monkeypatch):
    monkeypatch.setattr(sound, "MAX_SECONDS", 5)
    monkeypatch.setattr("voxpath.audio.ffmpeg.MAX_SECONDS", 5)
    Path("a.mp3").write_bytes(streamed_mp3((np.tile(SAMPLES, 2), 32), (SAMPLES, 320)))
    with av.open("a.mp3") as container:
        assert container.duration > 5e6
    assert voxpath.measure("a.mp3")["duration_s"] == pytest.approx(3.6, abs=0.12)


def test_a_scan_says_what_it_left_out():
    write_vowel("in/a.wav")
    write_vowel("elsewhere/b.wav")
    Path("in/linked").symlink_to("../elsewhere")
    for name in ("notes.txt", "dictation.ds2", ".DS_Store", *(f"{i}.jpg" for i in range(9))):
        Path("in", name).write_text("x")
    done = voxpath_cli("measure", "in", "--format", "json")
    assert [result["file"] for result in json.loads(done.stdout)] == ["in/a.wav"]
    assert all(name in done.stderr for name in ("notes.txt", "dictation.ds2", "linked", "7 more"))
    assert "DS_Store" not in done.stderr


@pytest.mark.parametrize(
    ("header", "files"),
    [
        ("r 1 8000\nvoice.dat 16", {"voice.dat": PCM.tobytes(), "r.dat": (-PCM).tobytes()}),
        ("r 2 8000\nr.dat 16\negg.dat 16", {"r.dat": PCM.tobytes(), "egg.dat": (-PCM).tobytes()}),
        ("r 2 8000\nr.dat 16\nr.dat 16", {"r.dat": np.column_stack([PCM, -PCM]).tobytes()}),
        ("r 1 8000\nr.dat 16+24", {"r.dat": bytes(range(24)) + PCM.tobytes()}),
        ("r 1 8000\nr.dat 16:3", {"r.dat": bytes(range(6)) + PCM.tobytes()}),
        (
            f"r 2 4000 {len(PCM) // 2}\nr.dat 16x2\nr.dat 16",
            {"r.dat": np.column_stack([PCM[:-1:2], PCM[1::2], 0 * PCM[1::2]]).tobytes()},
        ),
    ],
)
def test_a_wfdb_header_says_where_the_samples_are(header, files):
    Path("r.hea").write_text(header)
    for name, data in files.items():
        Path(name).write_bytes(data)
    decoded = read("r.hea")
    assert decoded.rate == 8000 and len(decoded.samples) >= len(PCM) - 1
    assert np.array_equal(decoded.samples, PCM[: len(decoded.samples)])
    before, first = content_hash(Path("r.hea")), next(iter(files))
    Path(first).write_bytes(files[first][::-1])
    assert content_hash(Path("r.hea")) != before


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("r 1 8000\n../r.dat 16", "not in its own folder"),
        ("r 1 8000\ngone.dat 16", "lacks gone.dat"),
        ("r/2 1 8000\nr_1 100\nr_2 100", "several segments"),
        ("r 2 8000\nr.dat 16", "malformed"),
        ("r 1 8000\nr.dat 212", "format 212"),
    ],
)
def test_a_wfdb_header_that_cannot_be_followed(header, message):
    Path("r.hea").write_text(header)
    PCM.tofile("r.dat")
    with pytest.raises(AudioError, match=message):
        read("r.hea")


def test_a_recording_too_large_to_hold_gives_the_same_measures(monkeypatch):
    voice = vowel(rate=96_000)
    soundfile.write("a.wav", np.column_stack([voice / 9, voice]), 96_000, "PCM_24")
    Path("a.nsp").write_bytes(nsp_bytes(voice * 30_000, 96_000))
    names = ["duration_s", "f0_hz", "jitter_local_pct", "shimmer_local_db", "hnr_db", "cpps_db"]
    expected = [voxpath.measure("a.wav")[name] for name in names]
    monkeypatch.setattr(sound, "_HELD_SAMPLES", 70_000)
    for module in ("read", "pcm"):
        monkeypatch.setattr(f"voxpath.audio.{module}.BLOCK_FRAMES", 9000)
    for file in ("a.wav", "a.nsp"):
        assert read(file).rate == 50_000
        assert [voxpath.measure(file)[name] for name in names] == pytest.approx(expected, rel=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="counts memory as Linux does")
def test_a_very_large_file_within_the_limits_takes_under_one_and_a_half_gigabytes(project):
    """Ten minutes, two channels and 192 kHz, all of it voice."""
    voice = (vowel(rate=192_000, seconds=6.1)[: 6 * 192_000] * 30_000).astype(np.int16)
    block = np.zeros((len(voice), 2), np.int16)
    block[:, 1] = voice
    with soundfile.SoundFile("a.flac", "w", 192_000, 2, compression_level=0) as file:
        for _ in range(100):
            file.write(block)
    peak = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    for job in (["measure"], ["predict", project / "results/demo/acoustic"]):
        done = run([sys.executable, "-c", peak, *command(*job, "a.flac", "--format", "json")])
        assert json.loads(done.stdout)[0]["reason"] is None
        assert int(done.stderr) * 1024 < 1.5e9
    os.remove("a.flac")


def test_running_out_of_memory_costs_one_file_and_not_the_batch(monkeypatch):
    build = Voice.__init__

    def short_of_memory(self, sound, analysis=None):
        if sound.rate > 16_000:
            raise MemoryError
        build(self, sound, analysis)

    monkeypatch.setattr(Voice, "__init__", short_of_memory)
    big, small = voxpath.measure_many([write_vowel("a.wav", rate=48_000), write_vowel("b.wav")])
    assert "memory" in big["reason"] and small["f0_hz"] == pytest.approx(140, rel=0.01)
