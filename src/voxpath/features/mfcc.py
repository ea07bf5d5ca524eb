"""Statistics of librosa's mel-frequency cepstral coefficients."""

from typing import ClassVar

import numpy as np

from voxpath.arrays import Arrays
from voxpath.features.extractor import Extractor, register
from voxpath.features.voice import RATE, Voice

COEFFICIENTS = 13
_WINDOW, _HOP = RATE * 25 // 1000, RATE * 10 // 1000


@register
class Mfcc(Extractor, frozen=True):
    """`values`: for the MFCCs, their deltas and their second deltas, the means and then the SDs."""

    kind: ClassVar[str] = "Mfcc"
    version: ClassVar[int] = 1
    top_hz: ClassVar[float] = 7200

    def __call__(self, voice: Voice) -> Arrays:
        import librosa

        # Bands above the analysed bandwidth would hold only a filter's leakage.
        top_hz = min(self.top_hz, (voice.analysis.rate_limit or RATE) / 2)
        mfcc = librosa.feature.mfcc(
            y=voice.signal,
            sr=RATE,
            n_mfcc=COEFFICIENTS,
            n_fft=512,
            win_length=_WINDOW,
            hop_length=_HOP,
            n_mels=40,
            fmax=top_hz,
        )
        tracks = [mfcc, *(librosa.feature.delta(mfcc, order=order) for order in (1, 2))]
        return {"values": np.ravel([(each.mean(axis=1), each.std(axis=1)) for each in tracks])}
