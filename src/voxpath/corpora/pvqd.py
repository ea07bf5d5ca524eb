"""The Perceptual Voice Qualities Database."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import ClassVar

import msgspec
from tqdm import tqdm

from voxpath.corpora import transfer
from voxpath.corpora.base import WHOLE_SHARE, Corpus, Listing
from voxpath.corpora.table import read_table
from voxpath.errors import CorpusError
from voxpath.parts import task_named
from voxpath.visits import CAPE_V, Exclusion, Visit, sex_from

_ID = re.compile(r"([A-Z]+)(\d+)")
_RECORDING = re.compile(r"(BL|LA|NYU|PT|SJ|ST)\d+([ _A-Z][\w .()-]*)?\.(WAV|FLAC)")
_PEOPLE, _GRADE = "demographics.xlsx", "grbas_grade_only.xlsx"
_SCALES = {scale: f"cape_v_{scale}_only.xlsx" for scale in CAPE_V}
_SHEETS = (_PEOPLE, _GRADE, *_SCALES.values())
_RATINGS = [[f"rater {rater} time {time}" for time in (1, 2)] for rater in (1, 2, 3, 4)]
_NORMAL_GRADE, _DYSPHONIC_GRADE = 0.5, 1.0
"""Limits of the mean GRBAS grade. Listeners disagree about the voices between, which get no class."""


class _Content(msgspec.Struct):
    download_url: str
    sha256_hash: str


class _File(msgspec.Struct):
    filename: str
    size: int
    content_details: _Content


class _Record(msgspec.Struct):
    files: list[_File]


class Pvqd(Corpus, frozen=True, tag="pvqd"):
    """One clinic session per speaker, which serves as any utterance, with clinicians' ratings."""

    credit: ClassVar[str] = (
        "Perceptual Voice Qualities Database, P. R. Walden, CC BY 4.0, doi:10.17632/9dz247gnyb.4."
    )

    record_url: str = "https://data.mendeley.com/public-api/datasets/9dz247gnyb"

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        recordings, sheets = self._scan()
        if missing := [name for name in _SHEETS if name not in sheets]:
            raise CorpusError(f"{self.folder} lacks {', '.join(missing)}")
        people, grades = _people(sheets[_PEOPLE]), _ratings(sheets[_GRADE])
        scales = {scale: _ratings(sheets[name]) for scale, name in _SCALES.items()}
        names = [name for name in utterances if task_named(name)] or ["a", "speech"]
        listing = Listing()
        for speaker, path in recordings.items():
            if not all(speaker in sheet for sheet in (grades, *scales.values())):
                listing.excluded.append(Exclusion(speaker, "no ratings", str(path)))
                continue
            raters = {scale: sheet[speaker] for scale, sheet in scales.items()}
            grade = _mean(grades[speaker])
            age, sex = people.get(speaker, (math.nan, ""))
            visit = Visit(
                id=speaker,
                speaker=speaker,
                diagnoses=("dysphonic",) if grade >= _DYSPHONIC_GRADE else (),
                recordings=dict.fromkeys(names, path),
                age=age,
                sex=sex,
                corpus="pvqd",
                labelled=not _NORMAL_GRADE < grade < _DYSPHONIC_GRADE,
                ratings={scale: _mean(each) for scale, each in raters.items()},
                raters=raters,
                site=speaker.rstrip("0123456789"),
            )
            listing.visits.append(visit)
        rated = len(grades.keys() - {""})
        if len(listing.visits) < WHOLE_SHARE * rated:
            listing.notes.append(
                f"A subset of PVQD: {len(listing.visits)} of its {rated} speakers have the audio."
            )
        return listing

    def destination(self, member: Path, utterances: Sequence[str]) -> str | None:
        wanted = _RECORDING.fullmatch(member.name.upper()) or member.name.lower() in _SHEETS
        return member.name if wanted else None

    def download(self, utterances: Sequence[str]) -> None:
        client = transfer.connect()
        try:
            record = msgspec.json.decode(client.read(self.record_url), type=_Record)
        except msgspec.DecodeError as error:
            raise CorpusError(f"{self.record_url} is not a list of files: {error}") from error
        files = {
            name: file
            for file in record.files
            if (name := self.destination(Path(file.filename), utterances))
        }
        if missing := set(_SHEETS) - {name.lower() for name in files}:
            raise CorpusError(f"{self.record_url} does not list {', '.join(sorted(missing))}")
        total = sum(file.size for file in files.values())
        transfer.say(f"Downloading PVQD from {self.record_url}: {total / 1e6:.0f} MB")
        with transfer.filling(self), tqdm(total=total, unit="B", unit_scale=True) as bar:
            for name, file in files.items():
                content = file.content_details
                checksum = f"sha256:{content.sha256_hash}"
                client.save(content.download_url, self.folder / name, checksum, bar.update)

    def _scan(self) -> tuple[dict[str, Path], dict[str, Path]]:
        """Recordings by speaker and sheets by name, at any depth."""
        recordings, sheets = {}, {}
        for folder, below, names in os.walk(self.folder, followlinks=True):
            below.sort()
            for name in sorted(names):
                if _RECORDING.fullmatch(name.upper()):
                    recordings[_speaker(name)] = Path(folder, name)
                elif name.lower() in _SHEETS:
                    sheets[name.lower()] = Path(folder, name)
        return recordings, sheets


def _speaker(text: str) -> str:
    """The leading letters and digits; empty for a summary row. The sheets misspell SJ as ST."""
    match = _ID.match(text.upper())
    return f"{match[1].replace('ST', 'SJ')}{match[2]}" if match else ""


def _people(path: Path) -> dict[str, tuple[float, str]]:
    columns = {"id": "participant id", "age": "age", "sex": "gender"}
    people = {}
    for row in read_table(path, columns, list(columns)):
        age = math.nan
        with suppress(ValueError):
            age = float(row.cells["age"])
        people[_speaker(row.cells["id"])] = (age, sex_from(row.cells["sex"]) or "")
    return people


def _ratings(path: Path) -> dict[str, list[list[float]]]:
    """By speaker, each clinician's ratings."""
    columns = {name: name for name in ("file", *(name for each in _RATINGS for name in each))}
    ratings = {}
    for row in read_table(path, columns, list(columns)):
        cells = row.cells
        try:
            raters = [[float(cells[name]) for name in each if cells[name]] for each in _RATINGS]
        except ValueError as error:
            raise CorpusError(f"{row.where}: a rating is no number ({error})") from error
        if any(raters):
            ratings[_speaker(cells["file"])] = [each for each in raters if each]
    return ratings


def _mean(raters: list[list[float]]) -> float:
    return fmean(rating for each in raters for rating in each)
