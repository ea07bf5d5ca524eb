"""How far two takes of one voice differ: the 95th percentile, and the number of pairs.

Few sessions repeat a task, so each is also cut in two. The halves hold other sentences, so their mean
difference is taken off. They hold half the sound, so the rest is divided by √2.
"""

from collections import defaultdict

import numpy as np

import voxpath
from voxpath.parallel import map_files
from voxpath.reports.gauges import AS_FACTORS, REPEATABILITY

SOURCES = ("PVQD: two /a/ of a session", "PVQD: halves of a session", "SVD: healthy, two days")
HEADER = ("Grade or measure", *SOURCES, "The page's limit")
OF_SESSIONS = ("severity", "roughness", "breathiness", "strain", "avqi", "cpps_speech_db")


def rows():
    ready = voxpath.load_model("ready")

    def numbers(path, spans=None):
        ratings = ready.predict(path, span=spans)["ratings"] or {}
        return voxpath.measure(path, span=spans) | {k: each["value"] for k, each in ratings.items()}

    def takes(path):
        found = defaultdict(list)
        for each in voxpath.measure(path, measures=["f0_hz"])["segments"]:
            found[each["kind"]].append((each["start_s"], each["end_s"], each["kind"]))
        vowels, speech = found["a"], found["speech"]
        if not (vowels and speech):
            return None, None
        twice = [numbers(path, [each]) for each in vowels[:2]] if vowels[1:] else None
        halves = zip(
            [[each] for each in vowels[:2]] if twice else _halves(vowels),
            _halves(speech),
            strict=True,
        )
        return twice, [numbers(path, vowel + sentences) for vowel, sentences in halves]

    sessions = [visit.recordings["a"] for visit in voxpath.list_visits("pvqd", utterances=["a"])]
    twice, halves = zip(*map_files(takes, sessions, -1), strict=True)
    days = defaultdict(list)
    for visit in voxpath.list_visits("svd", utterances=["a_n"]):
        if visit.recordings and not visit.diagnoses:
            days[visit.speaker].append(visit.recordings["a_n"])
    apart = [[numbers(path) for path in paths[:2]] for paths in days.values() if paths[1:]]
    for name, limit in REPEATABILITY.items():
        sources = ([], halves, []) if name in OF_SESSIONS else (twice, halves, apart)
        cells = (_spread(pairs, name, halved=pairs is halves) for pairs in sources)
        yield f"`{name}`", *cells, f"{limit:g}"


def _halves(spans):
    """The first and the second half of their time."""
    left, first, second = sum(end - start for start, end, _ in spans) / 2, [], []
    for start, end, kind in spans:
        cut = min(max(start + left, start), end)
        first += [(start, cut, kind)] if cut - start > 0.3 else []
        second += [(cut, end, kind)] if end - cut > 0.3 else []
        left -= end - start
    return first, second


def _spread(pairs, name, *, halved):
    values = np.array([[take.get(name) for take in pair] for pair in pairs if pair], float)
    factor = name in AS_FACTORS
    steps = np.diff((np.log(values) if factor else values).reshape(-1, 2))
    steps = steps[np.isfinite(steps)]
    if halved:
        steps = (steps - steps.mean()) / np.sqrt(2)
    if not len(steps):
        return "-"
    most = np.percentile(np.abs(steps), 95)
    return f"{np.exp(most) if factor else most:.3g} ({len(steps)})"
