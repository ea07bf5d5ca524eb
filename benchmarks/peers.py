"""The peers, and the plain ways of doing what voxpath does."""

from functools import cache

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from voxpath.audio.read import read


def praat_sound(path):
    """Praat reads WAV and FLAC itself, but not WFDB."""
    if path.suffix != ".hea":
        return parselmouth.Sound(str(path))
    sound = read(path)
    return parselmouth.Sound(sound.samples / 2.0**31, sound.rate)


def praat_voice_report(sound):
    """Praat's fastest route to f0, jitter, shimmer and HNR: one pitch analysis serves all four."""
    pitch = sound.to_pitch_ac()
    pulses = call([sound, pitch], "To PointProcess (cc)")
    return call([sound, pitch, pulses], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)


@cache
def _smile():
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)


def egemaps(path):
    sound = read(path)
    full_scale = 2.0**31 if path.suffix == ".hea" else 2.0**15 if path.suffix == ".nsp" else 1.0
    return np.nan_to_num(
        _smile().process_signal(sound.samples / full_scale, sound.rate).to_numpy()[0]
    )


def svm_out_of_fold(x, y, fold):
    """Choices and per-class scores of a class-weighted, untuned RBF SVM."""
    predicted, scores = np.empty_like(y), np.empty((len(y), y.max() + 1))
    for k in np.unique(fold):
        model = make_pipeline(StandardScaler(), SVC(class_weight="balanced")).fit(
            x[fold != k], y[fold != k]
        )
        margin = model.decision_function(x[fold == k])
        predicted[fold == k] = model.predict(x[fold == k])
        scores[fold == k] = np.column_stack([-margin, margin]) if margin.ndim == 1 else margin
    return predicted, scores


def kernel_by_pairs(models, states=3, horizon=10, rho=0.5):
    parts = [np.split(model**rho, [states, states + states**2]) for model in models]
    parts = [
        (start, moves.reshape(states, -1), emits.reshape(states, -1))
        for start, moves, emits in parts
    ]
    result = np.empty((len(models), len(models)))
    for i, (start_a, moves_a, emits_a) in enumerate(parts):
        for j, (start_b, moves_b, emits_b) in enumerate(parts[: i + 1]):
            overlap = emits_a @ emits_b.T
            alpha = np.outer(start_a, start_b) * overlap
            for _ in range(horizon):
                alpha = moves_a.T @ alpha @ moves_b * overlap
            result[i, j] = result[j, i] = np.log(alpha.sum())
    return result


def chaos_in_numpy(series, delay=9, dimension=5, exclude=50, steps=10):
    vectors = np.lib.stride_tricks.sliding_window_view(series, (dimension - 1) * delay + 1)[
        :, ::delay
    ]
    index = np.arange(len(vectors) - steps)
    distances = cdist(vectors[index], vectors[index])
    distances[np.abs(index[:, None] - index) <= exclude] = np.inf
    nearest = distances.argmin(axis=1)
    gaps = [
        np.log(np.linalg.norm(vectors[index + k] - vectors[nearest + k], axis=1)).mean()
        for k in range(steps)
    ]
    radii = np.geomspace(0.05, 0.4, 6) * np.sqrt(dimension)
    counts = [(distances < radius).sum() + 1 for radius in radii]
    return np.polyfit(range(steps), gaps, 1)[0], np.polyfit(np.log(radii), np.log(counts), 1)[0]
