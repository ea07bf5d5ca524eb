"""Would the way in which the recordings were stored give their class away?

A common band evens out sample rates. Nothing evens out a codec, so such a run must stop.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from voxpath.arrays import Array, Arrays, scored_classes
from voxpath.evaluation.dataset import Dataset
from voxpath.features.analysis import MIN_RATE_LIMIT
from voxpath.features.form import BAND_HZ, Form

_UNCOMPRESSED = "uncompressed"
_TRACES = "with traces of earlier compression"
_MIN_SHARE_GAP = 0.2
"""A form that is this much commoner in one class would alone give a UAR of 0.6."""
_MIN_BIT_RATE_RATIO = 1.5
"""Between the medians of two classes. A variable rate follows the voice by less."""
_MAX_P = 0.05
_MIN_STEP_DB = 12
"""Over 500 Hz. SVD's and VOICED's classes differ in this by under 6 dB."""
_MAX_STEP_P = 1e-4
"""Stricter, since every band is tried."""
_LOWEST_STEP_HZ = 3000
"""Below this, formants make steps of their own."""


def differences_in_form(dataset: Dataset) -> list[str]:
    """In words, each way in which the recordings of a class are stored unlike the others."""
    found, classes, y = [], dataset.classes, dataset.y
    if not classes:
        classes, main = ["lower-rated", "higher-rated"], dataset.ratings[:, 0]
        y = (main > main.mean()).astype(int)
    for index, utterance in enumerate(dataset.utterances):
        used = np.flatnonzero(dataset.having([utterance]) & (y >= 0))
        forms = [dataset.rows.features[Form()][i][index] for i in used]
        names = np.array([_name(form) for form in forms])
        top_hz = dataset.needs[utterance].bandwidth_hz
        for k in scored_classes(len(classes)):
            own = y[used] == k
            if own.all() or not own.any():
                continue
            sides = (classes[k], classes[0] if len(classes) == 2 else "other")
            differences = [*_codecs(names, own, sides), *_bit_rates(forms, names, own, sides)]
            differences = differences or list(_filters(forms, own, sides, top_hz))
            found += [f"{utterance}: {difference}" for difference in differences]
    return found


def mixed_forms(dataset: Dataset) -> list[str]:
    """A note that counts the codecs, if the recordings have several."""
    codecs = Counter(
        _codec(form) or _UNCOMPRESSED
        for takes in dataset.rows.features[Form()]
        for form in takes
        if form
    )
    if len(codecs) < 2:
        return []
    counts = ", ".join(f"{name} {count}" for name, count in codecs.most_common())
    return [f"The recordings are stored in several ways: {counts}."]


def _codec(form: Arrays) -> str:
    return form["codec"].tobytes().decode()


def _name(form: Arrays) -> str:
    return _codec(form) or (_TRACES if form["traces"] else _UNCOMPRESSED)


def _codecs(names: Array, own: Array, sides: tuple[str, str]) -> Iterator[str]:
    for name in sorted(set(names.tolist())):
        a, b = names[own] == name, names[~own] == name
        if abs(a.mean() - b.mean()) < _MIN_SHARE_GAP:
            continue
        from scipy.stats import fisher_exact

        counts = np.array([[a.sum(), (~a).sum()], [b.sum(), (~b).sum()]])
        if fisher_exact(counts).pvalue < _MAX_P:
            yield (
                f"{a.sum()} of {len(a)} {sides[0]} and {b.sum()} of {len(b)} {sides[1]} "
                f"recordings are {name}"
            )


def _bit_rates(
    forms: list[Arrays], names: Array, own: Array, sides: tuple[str, str]
) -> Iterator[str]:
    rates = np.array([form["kbit_s"] for form in forms])
    for name in sorted(set(names[rates > 0].tolist())):
        a, b = rates[own & (names == name)], rates[~own & (names == name)]
        if not (len(a) and len(b)):
            continue
        low, high = sorted([np.median(a), np.median(b)])
        if high >= _MIN_BIT_RATE_RATIO * low and _rank_p(a, b) < _MAX_P:
            yield (
                f"{name} has about {np.median(a):.0f} kbit/s in {sides[0]} recordings and "
                f"{np.median(b):.0f} kbit/s in {sides[1]} ones"
            )


def _filters(
    forms: list[Arrays], own: Array, sides: tuple[str, str], top_hz: float
) -> Iterator[str]:
    """A cliff or notch that one class shares, though it is too shallow to see in one recording."""
    first = _LOWEST_STEP_HZ // BAND_HZ
    last = min(int(top_hz // BAND_HZ), *(len(form["spectrum"]) for form in forms))
    levels = np.array([form["spectrum"][first:last] for form in forms])
    steps = levels[:, 2:] - levels[:, :-2]
    gaps = np.abs(np.median(steps[own], axis=0) - np.median(steps[~own], axis=0))
    for band in np.flatnonzero(gaps > _MIN_STEP_DB):
        if _rank_p(steps[own, band], steps[~own, band]) < _MAX_STEP_P:
            hz = (first + band) * BAND_HZ
            yield (
                f"the spectra of {sides[0]} and {sides[1]} recordings part by {gaps[band]:.0f} dB "
                f"just above {hz} Hz, as after a filter or a resampler; "
                f"features.rate_limit={max(round(1.6 * hz), MIN_RATE_LIMIT)} keeps below that"
            )
            return


def _rank_p(a: Array, b: Array) -> float:
    from scipy.stats import mannwhitneyu

    return float(mannwhitneyu(a, b).pvalue)
