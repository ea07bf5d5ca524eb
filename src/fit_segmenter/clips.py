"""The real recordings that the segmenter learns from, cut to one sound each."""

import csv
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np

from voxpath.arrays import Array
from voxpath.audio.read import read
from voxpath.audio.sound import resample
from voxpath.corpora.svd import Svd
from voxpath.corpora.voiced import Voiced
from voxpath.segmentation.cues import RATE

PARTS = 3
SENTENCES = ("blue", "hard", "away", "egg", "lemon", "peter")
Pools: TypeAlias = dict[str, list[Array]]
Marks: TypeAlias = dict[str, tuple[float, float]]


def part_of(source: str) -> int:
    """Which third a speaker, or a field recording with all its clips, belongs to."""
    return zlib.crc32(source.encode()) % PARTS


def pvqd_sessions(data: Path) -> Iterator[tuple[str, Path, Marks]]:
    """Each speaker's file, with the start and end of the tasks that are marked in it."""
    files = {re.split(r"(?<=\d)\D", p.name)[0].upper(): p for p in data.glob("pvqd/*.flac")}
    with (data / "pvqd/task_times.csv").open() as table:
        for row in csv.DictReader(table):
            times = {n: (row[f"{n}_start"], row[f"{n}_end"]) for n in ("a", "i", *SENTENCES)}
            marks = {name: (float(a), float(b)) for name, (a, b) in times.items() if a and b}
            yield row["speaker"], files[row["speaker"]], marks


def whole_files(data: Path) -> Iterator[tuple[str, str, Path]]:
    """The pool, source and path of each recording that holds one kind of sound."""
    for corpus, utterance in ((Svd(), "a_n"), (Svd(), "phrase"), (Voiced(), "a_n")):
        for visit in corpus.list_visits([utterance]).visits:
            for path in visit.recordings.values():
                yield f"{corpus.name}/{utterance}", visit.speaker, path
    for path in sorted(data.glob("coswara/*/*.flac")):
        yield f"coswara/{path.parent.name}", path.stem, path
    for path in sorted(data.glob("esc10/*/*.*")):
        yield f"esc10/{path.parent.name}", path.stem.split("-")[1], path


def load_pools(data: Path, held_out: int | None) -> Pools:
    """Clips by corpus and kind, without the sources in part `held_out`."""
    pools: Pools = defaultdict(list)
    for pool, source, path in whole_files(data):
        if part_of(source) != held_out:
            pools[pool].append(trimmed(_load(path)))
    for speaker, path, marks in pvqd_sessions(data):
        if part_of(speaker) == held_out:
            continue
        signal = _load(path)
        for name, (start, end) in marks.items():
            pool = "pvqd/sentence" if name in SENTENCES else f"pvqd/{name}"
            pools[pool].append(trimmed(signal[round(start * RATE) : round(end * RATE)]))
        # Between two sentences there is only the room, and breathing.
        spoken = sorted(marks[name] for name in SENTENCES if name in marks)
        for (_, end), (start, _) in pairwise(spoken):
            if 0.4 < start - end < 1.5:
                pools["pvqd/pause"].append(signal[round(end * RATE) : round(start * RATE)])
    return {
        name: [c for c in clips if len(c) > RATE // 4 and c.any()] for name, clips in pools.items()
    }


def trimmed(signal: Array) -> Array:
    """Without the quiet at either end."""
    block = RATE // 50
    if len(signal) < 5 * block:
        return signal
    power = signal[: len(signal) // block * block].reshape(-1, block).var(axis=1)
    loud = power >= np.percentile(power, 95) / 400
    lasting = np.flatnonzero(loud[:-2] & loud[1:-1] & loud[2:])
    return signal[lasting[0] * block : (lasting[-1] + 3) * block] if len(lasting) else signal


def _load(path: Path) -> Array:
    sound = read(path)
    signal = resample(sound.samples, sound.rate, RATE)
    return np.asarray(signal / (np.abs(signal).max() + np.float32(1e-30)))
