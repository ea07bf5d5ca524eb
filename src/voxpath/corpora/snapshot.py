"""A listing and its recordings as one folder, wherever a user's sheet and files lie."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

from voxpath.audio.read import files_of
from voxpath.cache import digest
from voxpath.corpora.base import Listing
from voxpath.errors import AudioError, CorpusError
from voxpath.parts import Part
from voxpath.visits import Exclusion, Visit

_INDEX = "visits.json"


def write_snapshot(listing: Listing, utterances: list[str], folder: Path) -> None:
    """Copy the recordings of `utterances`. The originals are only read."""
    copy = Listing([], list(listing.excluded), listing.notes)
    for visit in listing.visits:
        recordings = {name: path for name, path in visit.recordings.items() if name in utterances}
        for name, path in recordings.items():
            place = Path(digest(visit.id, name)[:16])
            try:
                members = files_of(path)
            except AudioError:
                recordings[name] = path.absolute()  # where training meets the same fault
                continue
            (folder / place).mkdir(parents=True, exist_ok=True)
            for member in members:
                shutil.copyfile(member, folder / place / member.name)
            recordings[name] = place / members[0].name
        copy.visits.append(replace(visit, recordings=recordings))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _INDEX).write_text(json.dumps(asdict(copy), default=str, indent=1))


def read_snapshot(folder: Path) -> Listing:
    try:
        index = json.loads((folder / _INDEX).read_text())
    except (OSError, ValueError) as error:
        raise CorpusError(f"{folder} is no copy of a corpus; run dvc repro") from error
    visits = []
    for each in index["visits"]:
        recordings = {name: folder / path for name, path in each["recordings"].items()}
        each["parts"] = {
            name: Part.of(p["channel"], p["spans"]) for name, p in each["parts"].items()
        }
        visits.append(
            Visit(**each | {"recordings": recordings, "diagnoses": (*each["diagnoses"],)})
        )
    return Listing(visits, [Exclusion(**each) for each in index["excluded"]], index["notes"])
