"""What a page draws of a recording."""

from typing import ClassVar

import numpy as np

from voxpath.arrays import Arrays
from voxpath.features.extractor import Extractor
from voxpath.features.voice import Voice


class Picture(Extractor, frozen=True):
    """`lows` and `highs` outline the waveform over `span_s`. `spectrogram_db`: (bins, frames)."""

    needs_voice: ClassVar[bool] = False

    def __call__(self, voice: Voice) -> Arrays:
        import librosa

        signal = voice.signal
        starts = np.arange(0, len(signal), max(len(signal) // 1000, 1))
        magnitude = np.abs(librosa.stft(signal, n_fft=512, hop_length=max(len(signal) // 600, 32)))
        return {
            "span_s": voice.sound.offset_s + voice.start + np.array([0, voice.seconds]),
            "lows": np.minimum.reduceat(signal, starts),
            "highs": np.maximum.reduceat(signal, starts),
            "spectrogram_db": librosa.amplitude_to_db(magnitude, ref=np.max, top_db=70),
        }
