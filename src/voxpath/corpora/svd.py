"""The Saarbrücken Voice Database."""

import dataclasses
import hashlib
import math
import os
import re
import shutil
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import ClassVar

import msgspec
from tqdm import tqdm

from voxpath.corpora import transfer
from voxpath.corpora.base import WHOLE_SHARE, Corpus, Listing
from voxpath.corpora.table import Row, read_table
from voxpath.errors import CorpusError
from voxpath.files import write_atomically
from voxpath.visits import Exclusion, Visit

TABLE = "voice_data.csv"
UTTERANCES = (*(f"{v}_{p}" for v in "aiu" for p in ("n", "h", "l", "lhl")), "iau", "phrase")
_FILE = re.compile(r"(\d+)-([a-z_]+)(-egg)?\.(?:nsp|egg|wav|flac)")
_COLUMNS = {
    "visit": "AufnahmeID",
    "type": "AufnahmeTyp",
    "date": "AufnahmeDatum",
    "speaker": "SprecherID",
    "born": "Geburtsdatum",
    "sex": "Geschlecht",
    "diagnoses": "Pathologien",
}
_OVERVIEWS = (
    f"SVD's labels come from the archives' tables, which can miss a diagnosis that {TABLE} has."
)
_SINGERS = {"Gesangsstimme", "Sängerstimme"}


class _Archive(msgspec.Struct):
    key: str
    size: int
    checksum: str
    links: dict[str, str]


class _Record(msgspec.Struct):
    files: list[_Archive]


class Svd(Corpus, frozen=True, tag="svd"):
    """Files named `<visit>-<utterance>` at any depth, as NSP, WAV or FLAC, and the label table."""

    credit: ClassVar[str] = (
        "Saarbrücken Voice Database, M. Pützer and W. J. Barry, CC BY 4.0, doi:10.5281/zenodo.16874898."
    )

    table_url: str = "https://stimmdb.coli.uni-saarland.de/data/voice_data.csv"
    record_url: str = "https://zenodo.org/api/records/16874898"

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        files, tables = self._scan()
        available = sorted({utterance for _, utterance, _ in files})
        if lacking := [utterance for utterance in utterances if utterance not in available]:
            raise CorpusError(
                f"{self.folder} has no recordings of {', '.join(lacking)}, only of {available}. "
                "Add some with: voxpath fetch svd --utterances NAME"
            )
        if not tables:
            raise CorpusError(f"{self.folder} has no {TABLE}; save it there from {self.table_url}")
        full = [path for path in tables if path.name.lower() == TABLE]
        listing, labelled = (
            Listing(notes=[] if full else [_OVERVIEWS]),
            _read_visits(full or tables),
        )
        for visit in labelled.values():
            found = {u: files.get((visit.id, u, _swapped(visit.id, u))) for u in utterances}
            unusable = [
                files[visit.id, u, False]
                for u in utterances
                if (visit.id, u, False) in files
                and (not found[u] or (visit.id, u) == ("980", "iau"))
            ]
            disorders = tuple(name for name in visit.diagnoses if name not in _SINGERS)
            if unusable:
                reason = "microphone and EGG are swapped, and there is no usable twin file"
                listing.excluded.append(Exclusion(visit.id, reason, str(unusable[0])))
            elif visit.diagnoses and not disorders:
                listing.excluded.append(
                    Exclusion(visit.id, "a singer's voice, which is no disorder")
                )
            else:
                recordings = {u: path for u, path in found.items() if path}
                listing.visits.append(
                    dataclasses.replace(visit, diagnoses=disorders, recordings=recordings)
                )
        listing.excluded += [
            Exclusion(visit, "not in the label table", str(path))
            for (visit, utterance, egg), path in files.items()
            if visit not in labelled and utterance in utterances and not egg
        ]
        heard = sum(len(visit.recordings) == len(utterances) for visit in listing.visits)
        if heard < WHOLE_SHARE * len(labelled):
            listing.notes.append(
                f"A subset of SVD: {heard} of its {len(labelled)} visits have the audio."
            )
        return listing

    def destination(self, member: Path, utterances: Sequence[str]) -> str | None:
        name = member.name.lower()
        if name == TABLE:
            return TABLE
        if name.startswith("overview") and name.endswith(".csv"):
            return f"overview-{hashlib.sha256(bytes(member)).hexdigest()[:12]}.csv"
        match = _FILE.fullmatch(name)
        if match and match[2] in utterances and (not match[3] or _swapped(match[1], match[2])):
            return f"{match[2]}/{name}"
        return None

    def download(self, utterances: Sequence[str]) -> None:
        if unknown := set(utterances) - set(UTTERANCES):
            raise CorpusError(f"SVD has no utterance {sorted(unknown)}; choose from {UTTERANCES}")
        transfer.say(f"Asking {self.record_url} for the list of SVD archives")
        client = transfer.connect()
        try:
            record = msgspec.json.decode(client.read(self.record_url), type=_Record)
        except msgspec.DecodeError as error:
            raise CorpusError(f"{self.record_url} is not a list of archives: {error}") from error
        archives = [a for a in record.files if a.key.endswith(".zip") and a.key != "data.zip"]
        if not archives:
            raise CorpusError(f"{self.record_url} lists no archives")
        with transfer.filling(self):
            work = self.folder / ".downloads"
            work.mkdir(exist_ok=True)

            def marks(archive: _Archive) -> list[Path]:
                stem = hashlib.sha256(archive.checksum.encode()).hexdigest()[:16]
                return [work / f"{stem}.{utterance}" for utterance in utterances]

            pending = [a for a in archives if not all(mark.exists() for mark in marks(a))]
            total = sum(archive.size for archive in pending)
            transfer.say(
                f"Downloading SVD: {total / 1e9:.2f} GB; keeping only {', '.join(utterances)}"
            )
            self._download_table()
            with tqdm(total=total, unit="B", unit_scale=True) as bar:
                for archive in pending:
                    path = marks(archive)[0].with_suffix(".zip")
                    if (
                        not any(work.glob(f"*{path.name}*"))
                        and shutil.disk_usage(work).free < archive.size
                    ):
                        raise CorpusError(
                            f"{archive.key} needs {archive.size / 1e9:.1f} GB of free disk"
                        )
                    client.save(archive.links["self"], path, archive.checksum, bar.update)
                    transfer.unpack(self, path, utterances)
                    for mark in marks(archive):
                        mark.touch()
                    path.unlink()

    def _download_table(self) -> None:
        """Save the table only if it reads as one. Without it the archives' overviews serve."""
        draft = self.folder / ".downloads" / "table"
        try:
            write_atomically(draft, transfer.connect().read(self.table_url))
            if not _read_visits([draft]):
                raise CorpusError("it has no rows")
            draft.replace(self.folder / TABLE)
        except CorpusError as error:
            cause = "it is no table of labels" if draft.exists() else error
            transfer.say(f"{self.table_url} was not saved ({cause}); the archives' tables will do")
        finally:
            draft.unlink(missing_ok=True)

    def _scan(self) -> tuple[dict[tuple[str, str, bool], Path], list[Path]]:
        """Recordings by (visit, utterance, is EGG), and label tables."""
        files, tables = {}, []
        for folder, below, names in os.walk(self.folder, followlinks=True):
            below.sort()
            for name in sorted(names):
                if match := _FILE.fullmatch(name.lower()):
                    files[match[1], match[2], bool(match[3])] = Path(folder, name)
                elif self.destination(Path(name), ()):
                    tables.append(Path(folder, name))
        return files, [path for path in tables if not transfer.is_web_page(path.read_bytes())]


def _read_visits(tables: list[Path]) -> dict[str, Visit]:
    """A visit can stand in several of the archives' overviews, with one diagnosis in each."""
    visits: dict[str, Visit] = {}
    for table in tables:
        for row in read_table(table, _COLUMNS, list(_COLUMNS)):
            visit = _visit(row)
            earlier = visits.get(visit.id, visit).diagnoses
            diagnoses = tuple(dict.fromkeys(earlier + visit.diagnoses))
            visits[visit.id] = dataclasses.replace(visit, diagnoses=diagnoses)
    return visits


def _swapped(visit: str, utterance: str) -> bool:
    """Whether the voice is in the file meant for the electroglottogram."""
    if visit == "980":
        return utterance not in ("a_n", "i_n", "u_n", "i_h")
    return visit in ("139", "141", "1697")


def _visit(row: Row) -> Visit:
    cells = row.cells
    kind = cells["type"].lower()
    if kind not in ("n", "p") or not cells["speaker"].isdigit() or not cells["visit"].isdigit():
        raise CorpusError(
            f"{row.where}: needs numbers for visit and speaker, and n or p as the type"
        )
    try:
        days = [date.fromisoformat(cells[role][:10]) for role in ("date", "born") if cells[role]]
    except ValueError as error:
        raise CorpusError(f"{row.where}: dates must be written YYYY-MM-DD ({error})") from error
    named = tuple(filter(None, (" ".join(name.split()) for name in cells["diagnoses"].split(","))))
    return Visit(
        id=str(int(cells["visit"])),
        speaker=str(int(cells["speaker"])),
        diagnoses=(named or ("unspecified",)) if kind == "p" else (),
        recordings={},
        age=round((days[0] - days[1]).days / 365.25, 2) if len(days) == 2 else math.nan,
        sex={"w": "f", "m": "m"}.get(cells["sex"].lower(), ""),
        corpus="svd",
    )
