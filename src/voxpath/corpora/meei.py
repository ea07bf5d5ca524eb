"""The KayPENTAX Disordered Voice Database (MEEI), which is sold on a disc."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from voxpath.corpora.base import Corpus, Listing
from voxpath.corpora.table import read_table
from voxpath.errors import CorpusError
from voxpath.names import canonical
from voxpath.visits import Exclusion, Visit

TABLE = "EXCEL50/TEXT/KAYCDALL.TXT"
_AUDIO = re.compile(r"(?:.*/)?((?:NORM|PATHOL)/(AH|RAINBOW)/[\w-]+\.NSP)")
_UTTERANCES = {"AH": "a_n", "RAINBOW": "phrase"}
_COLUMNS = {
    "speaker": "PAT_ID",
    "file": "FILE VOWEL 'AH'",
    "age": "AGE",
    "sex": "SEX",
    "diagnosis": "DIAGNOSIS",
}


class Meei(Corpus, frozen=True, tag="meei"):
    """The vowel is offered as `a_n` and the rainbow passage as `phrase`."""

    credit: ClassVar[str] = (
        "Disordered Voice Database, Massachusetts Eye and Ear Infirmary, KayPENTAX."
    )
    public: ClassVar[bool] = False

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        everything = sorted(self.folder.rglob("*"))
        files = {
            Path(n).name: p for p in everything if (n := self.destination(p, ("a_n", "phrase")))
        }
        table = files.get(Path(TABLE).name, self.folder / TABLE)
        rows = defaultdict(list)
        for row in read_table(table, _COLUMNS, list(_COLUMNS), encoding="latin-1"):
            if row.cells["file"]:
                rows[row.cells["file"].upper()].append(row.cells)
        # File names start with the speaker's initials. Where an ID is missing, everyone with those
        # initials counts as one speaker: merging two people is safe, splitting one is a leak.
        anonymous = {
            name[:3] for name, group in rows.items() if not any(r["speaker"] for r in group)
        }
        listing = Listing()
        for name, group in rows.items():
            healthy = name.endswith("NAL.NSP")
            passage = name[:-7] + "NRL.NSP" if healthy else name[:-6] + "R.NSP"
            age, sex = group[0]["age"], canonical(group[0]["sex"])[:1]
            named = tuple(dict.fromkeys(canonical(r["diagnosis"]) or "unspecified" for r in group))
            visit = Visit(
                id=name.removesuffix(".NSP"),
                speaker=name[:3] if name[:3] in anonymous else max(r["speaker"] for r in group),
                diagnoses=() if healthy else named,
                recordings={
                    u: files[n] for u, n in (("a_n", name), ("phrase", passage)) if n in files
                },
                age=float(age) if age.isdigit() else math.nan,
                sex=sex if sex in ("f", "m") else "",
                corpus="meei",
            )
            listing.visits.append(visit)
        listed = {table} | {path for visit in listing.visits for path in visit.recordings.values()}
        unlisted = (path for path in files.values() if path not in listed)
        listing.excluded = [
            Exclusion(path.stem, "not in the label table", str(path)) for path in unlisted
        ]
        return listing

    def destination(self, member: Path, utterances: Sequence[str]) -> str | None:
        if member.name.upper() == Path(TABLE).name:
            return TABLE
        match = _AUDIO.fullmatch(member.as_posix().upper())
        return match[1] if match and _UTTERANCES[match[2]] in utterances else None

    def download(self, utterances: Sequence[str]) -> None:
        raise CorpusError("it is a commercial product")
