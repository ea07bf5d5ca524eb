"""What rooms, microphones and software do to a voice. Each effect keeps the length and the timing."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from voxpath.arrays import Array
from voxpath.audio.sound import resample

_LOWEST_HZ = 50
"""Responses and noise spectra are flat below this."""
_BINS_PER_STEP = 4
_MAINS_HZ = (50, 60)
_FRAME_S = 0.016
"""The step of a browser's noise suppressor, whose frames are twice as long."""
_GAIN_STEP_S = 0.05
_CODECS = {
    "aac": ("aac", "fltp", {"aac_coder": "fast"}, 1024),
    "libopus": ("opus", "flt", {"compression_level": "0"}, 0),
    "libmp3lame": ("mp3float", "fltp", {"compression_level": "7"}, 0),
}
"""By encoder: its decoder, sample format, fastest settings, and delay in samples."""


def in_a_room(
    samples: Array, rate: int, random: Generator, *, decay_s: float, direct_db: float
) -> Array:
    """Add reverberation that falls by 60 dB in `decay_s`, and is `direct_db` below the direct sound."""
    time = np.arange(round(0.7 * decay_s * rate), dtype=np.float32) / rate
    response = random.standard_normal(len(time), np.float32) * 10 ** (-3 * time / decay_s)
    response[: round(random.uniform(0.001, 0.008) * rate)] = 0  # the first reflection's way
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    spectrum = fft.rfft(samples, size) * fft.rfft(response, size)
    return np.asarray(fft.irfft(spectrum, size)[: len(samples)])


def coloured(
    samples: Array,
    rate: int,
    random: Generator,
    *,
    ripple_db: float,
    tilt_db: float,
    low_cut_hz: float,
) -> Array:
    """Through a smooth random response, with `tilt_db` an octave and a second-order low cut."""
    size = fft.next_fast_len(len(samples), real=True)
    gain = _response(size, rate, random, ripple_db, tilt_db, low_cut_hz)
    return np.asarray(fft.irfft(fft.rfft(samples, size) * gain, size)[: len(samples)])


def _response(
    size: int, rate: int, random: Generator, ripple_db: float, tilt_db: float, low_cut_hz: float
) -> Array:
    """At the frequencies of an FFT of that size."""
    hz = np.linspace(0, rate / 2, size // 2 // _BINS_PER_STEP + 1)
    octaves = np.log2(np.maximum(hz, _LOWEST_HZ) / _LOWEST_HZ)
    knots = np.linspace(0, 8, random.integers(5, 17))
    gain_db = np.interp(octaves, knots, random.normal(0, ripple_db, len(knots)) + tilt_db * knots)
    pole = 1j * hz / low_cut_hz
    gain = 10 ** (gain_db / 20) * pole**2 / (1 + 1.4 * pole + pole**2)
    return np.repeat(gain.astype(np.complex64), _BINS_PER_STEP)[: size // 2 + 1]


def band_passed(samples: Array, rate: int, low_hz: float, high_hz: float) -> Array:
    """Without what lies over half an octave below `low_hz`, or over a tenth above `high_hz`."""
    size = fft.next_fast_len(len(samples) + rate // 50, real=True)
    hz = np.linspace(0, rate / 2, size // 2 + 1)
    gain = np.interp(hz, [low_hz / np.sqrt(2), low_hz, high_hz, 1.1 * high_hz], [0, 1, 1, 0])
    spectrum = fft.rfft(samples, size) * gain.astype(np.float32)
    return np.asarray(fft.irfft(spectrum, size)[: len(samples)])


def noise(length: int, rate: int, random: Generator, *, tilt_db: float, ripple_db: float) -> Array:
    """Steady noise: white at a `tilt_db` of 0, and pink at -3."""
    size = fft.next_fast_len(length, real=True)
    white = random.spawn(1)[0].random(2 * (size // 2 + 1), np.float32) - np.float32(0.5)
    spectrum = white.view(np.complex64) * _response(size, rate, random, ripple_db, tilt_db, 40)
    return np.asarray(fft.irfft(spectrum, size)[:length])


def swelling(samples: Array, rate: int, random: Generator, *, depth_db: float) -> Array:
    """With a level that wanders, as that of traffic or of voices next door does."""
    turns = 2 + round(len(samples) / rate * random.uniform(2, 12))
    gains = 10 ** (random.spawn(1)[0].normal(0, depth_db, turns) / 20)
    along = np.interp(np.linspace(0, turns - 1, len(samples)), np.arange(turns), gains)
    return np.asarray(samples * along.astype(np.float32))


def hum(length: int, rate: int, random: Generator) -> Array:
    """The mains and its harmonics."""
    period = round(rate / random.choice(_MAINS_HZ))
    harmonics = np.arange(1, 12)[:, None]
    phases = 2 * np.pi * (harmonics * np.arange(period) / period + random.random(harmonics.shape))
    cycle = (random.random(harmonics.shape) / harmonics * np.sin(phases)).sum(axis=0)
    return np.resize(cycle.astype(np.float32), length)


def clatter(length: int, rate: int, random: Generator, *, per_second: float) -> Array:
    """Short ringing knocks, as of keys or dishes."""
    knocks = np.zeros(length, np.float32)
    time = np.arange(round(0.06 * rate)) / rate
    for start in random.integers(length, size=1 + random.poisson(per_second * length / rate)):
        ring = np.sin(2 * np.pi * random.uniform(800, 0.4 * rate) * time)
        knock = (ring + random.normal(size=len(time))) * np.exp(
            -time / random.uniform(0.003, 0.015)
        )
        knocks[start : start + len(knock)] += knock[: length - start]
    return knocks


def mixed(samples: Array, other: Array, power: float) -> Array:
    """Add `other` at that mean power."""
    return np.asarray(samples + other * np.float32(np.sqrt(power / (np.mean(other**2) + 1e-30))))


def suppressed(
    samples: Array,
    rate: int,
    random: Generator,
    *,
    depth_db: float,
    onset_s: float,
    flutter_db: float,
) -> Array:
    """A browser's noise suppressor, which after `onset_s` takes a steady sound for noise.

    It turns down whatever is near its estimate of the noise, by a gain that wavers in each band.
    """
    hop = round(_FRAME_S * rate)
    padded = np.pad(samples, (hop, 2 * hop - len(samples) % hop)).reshape(-1, hop)
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    spectra = fft.rfft(np.hstack([padded[:-1], padded[1:]]) * window)
    power = np.abs(spectra) ** 2 + np.float32(1e-20)
    steady = np.sort(power, axis=0)[len(power) // 4]
    background = np.minimum(steady, np.median(steady))
    elapsed_s = np.arange(len(power), dtype=np.float32)[:, None] * _FRAME_S - onset_s
    adapted = np.clip(elapsed_s / random.uniform(0.03, 0.8), 0, 1)
    floor = background * (3 * steady / background) ** adapted
    with np.errstate(over="ignore"):  # digital silence gets the full depth either way
        gain = np.maximum(1 - floor / power, np.float32(10 ** (-depth_db / 20)))
    gain[1:] = (gain[1:] + gain[:-1]) / 2
    turns = 2 + round(len(power) * _FRAME_S * random.uniform(1, 12))
    coarse_db = random.normal(0, flutter_db, (turns, random.integers(2, 12)))
    wavering_db = _stretched(_stretched(coarse_db.T, hop + 1).T, len(power))
    frames = fft.irfft(spectra * gain * 10 ** (wavering_db.astype(np.float32) / 20)) * window
    return np.ravel(frames[:-1, hop:] + frames[1:, :hop])[: len(samples)]


def _stretched(rows: Array, count: int) -> Array:
    """That many rows, on straight lines between the given ones."""
    share, before = np.modf(np.linspace(0, len(rows) - 1, count, endpoint=False))
    index = before.astype(int)
    return np.asarray(rows[index] + share[:, None] * (rows[index + 1] - rows[index]))


def levelled(samples: Array, rate: int, *, strength: float, release_s: float) -> Array:
    """Gain control: quick to turn down, slow to turn up, and undoing that share of each change."""
    step = round(_GAIN_STEP_S * rate)
    blocks = np.resize(samples, (len(samples) // step + 1, step))
    levels_db = 10 * np.log10(blocks.var(axis=1) + 1e-20)
    held_db, fall_db = [np.percentile(levels_db, 90) - 6], 10 * _GAIN_STEP_S / release_s
    for level in levels_db:
        last = held_db[-1]
        held_db.append((last + level) / 2 if level > last else max(level, last - fall_db))
    gain = 10 ** (strength * np.minimum(max(held_db) - np.array(held_db), 20) / 20)
    along = np.interp(np.arange(len(samples)) / step, np.arange(len(gain)), gain)
    return np.asarray(samples * along.astype(np.float32))


def transcoded(samples: Array, rate: int, codec: str, kbit_s: float) -> Array:
    """Through one of FFmpeg's encoders, `aac`, `libopus` or `libmp3lame`, and back."""
    import av

    decoder_name, layout, options, delay = _CODECS[codec]
    encoder = av.CodecContext.create(codec, "w")
    decoder = av.CodecContext.create(decoder_name, "r")
    assert isinstance(encoder, av.AudioCodecContext) and isinstance(decoder, av.AudioCodecContext)
    encoder.sample_rate, encoder.layout, encoder.format = rate, "mono", layout
    encoder.bit_rate, encoder.options = round(1000 * kbit_s), options
    encoder.open()
    decoder.extradata, decoder.layout = encoder.extradata, "mono"
    peak = np.abs(samples).max() + np.float32(1e-30)
    frame = av.AudioFrame.from_ndarray(samples[None] / (2 * peak), layout, "mono")
    frame.sample_rate = rate
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    frames = [each for packet in packets for each in decoder.decode(packet)]
    planes = [each.to_ndarray()[0] for each in frames]
    decoded = resample(np.concatenate(planes), frames[0].sample_rate, rate)
    kept = decoded[delay:][: len(samples)]
    return np.pad(kept * (2 * peak), (0, len(samples) - len(kept)))
