"""What a page shows of one recording. Nothing here has global state, so threads can share it."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from voxpath.arrays import Array
from voxpath.audio.sound import resample
from voxpath.features.frames import decibels, frame, hann, spectrogram
from voxpath.features.screening import bandwidth_hz, clipped_share
from voxpath.hearing.session import Session
from voxpath.parts import Segment, kind_for

RATE = 16_000
TOP_HZ = 5000
"""Of the spectrogram. The harmonics that a clinician reads lie below."""
_COLUMNS = 1200
_WINDOW = 640
"""40 ms: narrow-band, so that single harmonics show."""
_FFT_SIZE = 1024
_MIN_HOP = 32
_RANGE_DB = 60
"""From black to white."""
_BLOCK_S = 0.1
_MIN_PAUSE_BLOCKS = 3
"""A shorter pause may be a breath, and not the room."""


@dataclass(frozen=True)
class Picture:
    """The spectrogram, the segments and the quality of one recording."""

    seconds: float
    segments: list[Segment]
    spectrogram_png: bytes
    bandwidth_hz: float
    clipped: float
    snr_db: float | None
    """The voice over the quiet moments; None if there are none to hear."""

    @classmethod
    def of(cls, session: Session) -> "Picture":
        sound = session.sound
        samples = resample(sound.samples, sound.rate, RATE)
        voice = max(session.voices(kind_for("a", session.segments)), key=lambda each: each.seconds)
        return cls(
            sound.seconds,
            session.segments,
            _spectrogram(samples),
            bandwidth_hz(voice),
            clipped_share(voice),
            _snr_db(samples, session.segments),
        )


def _spectrogram(samples: Array) -> bytes:
    hop = max(len(samples) // _COLUMNS, _MIN_HOP)
    power = spectrogram(samples, hann(_WINDOW), hop, _FFT_SIZE)[:, : _FFT_SIZE * TOP_HZ // RATE]
    # Raised by 3 dB an octave, or the upper harmonics would be too faint to print.
    level_db = decibels(power * np.arange(power.shape[1]), 1e-12).T[::-1]
    darkness = (level_db - np.percentile(level_db, 99.9) + _RANGE_DB) / _RANGE_DB
    png = io.BytesIO()
    greys = np.rint(15 * (1 - darkness.clip(0, 1))).astype(np.uint8) * 17
    Image.fromarray(greys).save(png, "PNG", compress_level=1)
    return png.getvalue()


def _snr_db(samples: Array, segments: list[Segment]) -> float | None:
    size = round(_BLOCK_S * RATE)
    power = frame(samples, size, size).var(axis=1)
    middles = _BLOCK_S * (np.arange(len(power)) + 0.5)
    voiced, sounding = np.zeros((2, len(power)), bool)
    for start, end, kind, _ in segments:
        sounding |= (middles > start - _BLOCK_S) & (middles < end + _BLOCK_S)
        voiced |= (middles > start) & (middles < end) & (kind != "other")
    quiet = power[~sounding & (power > 0)]  # digital silence says nothing about the room
    if len(quiet) < _MIN_PAUSE_BLOCKS or not voiced.any():
        return None
    return float(10 * np.log10(power[voiced].mean() / np.percentile(quiet, 25)))
