"""The quick FLAC decoder, against the reference one in libsndfile."""

import io
from importlib import import_module
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import vowel
from voxpath.audio.read import read
from voxpath.audio.sound import BLOCK_FRAMES
from voxpath.errors import AudioError

RATE = 16_000
VOWEL = vowel(rate=RATE)


def flac_bytes(samples, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, subtype, format="FLAC")
    return file.getvalue()


def reference(data):
    return soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)[0].T


PLAIN = flac_bytes(VOWEL)


@pytest.mark.parametrize("channels", range(1, 9))
@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
def test_every_depth_and_channel_is_decoded_exactly(subtype, channels):
    data = flac_bytes(np.column_stack([np.roll(VOWEL, i) for i in range(channels)]), subtype)
    for channel, expected in enumerate(reference(data)):
        sound = read(data, pick=channel)
        assert np.array_equal(sound.samples, expected)
        assert (sound.rate, sound.codec) == (RATE, "s8" if subtype == "PCM_S8" else "")


@pytest.mark.parametrize("level", ["0", "8", "12"])
@pytest.mark.parametrize("depth", ["s16", "s32"])
def test_full_scale_stereo_from_another_encoder(depth, level):
    clipped = np.clip(50 * VOWEL, -1, 1)
    planes = np.array([clipped, -clipped], np.float32)
    with av.open("a.flac", "w") as container:
        options = {"compression_level": level}
        stream = container.add_stream("flac", RATE, options, layout="stereo", format=depth)
        frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    for channel, expected in enumerate(reference(Path("a.flac").read_bytes())):
        assert np.array_equal(read("a.flac", pick=channel).samples, expected)


@pytest.mark.parametrize("held", [True, False])
def test_a_long_file_is_the_same_whether_or_not_it_is_held_in_memory(held, monkeypatch):
    if not held:
        monkeypatch.setattr(import_module("voxpath.audio.read"), "_HELD_BYTES", 1000)
    data = flac_bytes(np.resize(VOWEL, BLOCK_FRAMES + 77))
    Path("long.flac").write_bytes(data)
    assert np.array_equal(read("long.flac").samples, reference(data)[0])


def test_a_header_without_a_length_and_a_tag_at_the_end_change_nothing():
    streamed = PLAIN[:22] + bytes(4) + PLAIN[26:]
    tagged = PLAIN + b"TAG" + bytes(125)
    for data in (streamed, tagged):
        assert np.array_equal(read(data).samples, reference(PLAIN)[0])


def test_a_rate_of_zero_is_refused():
    with pytest.raises(AudioError, match="corrupt or truncated FLAC"):
        read(PLAIN[:18] + bytes(2) + bytes([PLAIN[20] & 0x0F]) + PLAIN[21:])


@settings(max_examples=200)
@given(st.integers(26, len(PLAIN) - 1), st.integers(1, 255))
def test_damage_is_refused_or_harmless(position, bits):
    data = bytearray(PLAIN)
    data[position] ^= bits
    try:
        assert np.array_equal(read(bytes(data)).samples, reference(PLAIN)[0])
    except AudioError as error:
        assert "corrupt or truncated FLAC" in str(error)
