"""How the whole product does on recordings that its segmenter has not heard."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from tabulate import tabulate

import voxpath
from voxpath.audio.read import read
from voxpath.corpora.svd import Svd
from voxpath.corpora.voiced import Voiced
from voxpath.features.analysis import Analysis
from voxpath.features.clinical import Clinical
from voxpath.features.voice import Voice
from voxpath.hearing.session import hear
from voxpath.hearing.take import Need
from voxpath.parts import Part

from .clips import SENTENCES, Marks, part_of, pvqd_sessions, whole_files

_A = Need(kind="vowel", bandwidth_hz=0, vowel="a")
_SPEECH = Need(kind="speech", bandwidth_hz=0)


class Findings:
    """For each statement, whether it held for each recording."""

    def __init__(self) -> None:
        self.held: dict[str, dict[str, bool]] = defaultdict(dict)
        self.avqi: list[tuple[float, float]] = []
        """Ours on the uncut session, and Praat's on the marked cuts."""

    def add(self, data: Path, part: int) -> None:
        listings = (corpus.list_visits(["a_n"]) for corpus in (Svd(), Voiced()))
        visits = (visit for listing in listings for visit in listing.visits)
        patients = {visit.recordings.get("a_n") for visit in visits if visit.diagnoses}
        for pool, source, path in whole_files(data):
            if part_of(source) == part:
                self._add_clip(pool, path, patient=path in patients)
        with (data / "pvqd/praat_avqi.csv").open() as table:
            praats = {row["speaker"]: float(row["avqi"]) for row in csv.DictReader(table)}
        for speaker, path, marks in pvqd_sessions(data):
            if part_of(speaker) == part and "a" in marks:
                self._add_session(path, marks, praats.get(speaker))

    def table(self) -> str:
        rows = [
            (name, f"{sum(each.values())} of {len(each)}", f"{np.mean([*each.values()]):.1%}")
            for name, each in sorted(self.held.items())
        ]
        ours, praats = np.transpose(self.avqi)
        r, difference = np.corrcoef(ours, praats)[0, 1], np.median(np.abs(ours - praats))
        return (
            f"{tabulate(rows)}\nAVQI of uncut sessions against Praat's of the cuts: "
            f"r {r:.3f}, median difference {difference:.2f}"
        )

    def _add_clip(self, pool: str, path: Path, *, patient: bool) -> None:
        need = _SPEECH if pool.endswith(("phrase", "normal")) else _A
        task, name = need.task(""), f"{pool}/{path.name}"
        take = hear(path, {task: [Clinical()]}, Analysis(), Part())[task]
        if pool.startswith(("esc10", "coswara/cough", "coswara/breathing")):
            self.held["Refused by every model: no voice"][name] = bool(take.refusal())
            return
        group = f"{pool} of patients" if patient else pool
        self.held[f"Refused: {group}"][name] = bool(take.refusal(need))
        if not pool.startswith("coswara"):
            as_one = Clinical()(Voice(read(path)))["values"]
            same = np.allclose(
                take.features[Clinical()]["values"], as_one, 0, 0.005, equal_nan=True
            )
            self.held[f"Measures as of one whole utterance: {pool}"][name] = same

    def _add_session(self, path: Path, marks: Marks, praats: float | None) -> None:
        name, whole, vowel = path.name, voxpath.measure(path), Part.of(None, marks["a"])
        take = hear(path, {"a": []}, Analysis(), vowel)["a"]
        self.held["Refused: pvqd/a"][name] = bool(take.refusal(_A))
        spans = [(*marks["a"], "a"), *((*marks[n], "speech") for n in SENTENCES if n in marks)]
        cut = voxpath.measure(path, span=spans)
        close = abs(whole["cpps_db"] - cut["cpps_db"]) <= 1
        self.held["Session: the vowel's CPPS within 1 dB of the marked cut's"][name] = close
        self.held["Session: AVQI given"][name] = whole["avqi"] is not None
        if praats is not None:
            close = cut["avqi"] is not None and abs(cut["avqi"] - praats) <= 0.2
            self.held["Marked cuts: AVQI within 0.2 of Praat's"][name] = close
            if whole["avqi"] is not None:
                self.avqi.append((whole["avqi"], praats))
