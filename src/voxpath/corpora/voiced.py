"""The VOICED database."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from tqdm import tqdm

from voxpath.corpora import transfer
from voxpath.corpora.base import Corpus, Listing
from voxpath.errors import CorpusError
from voxpath.names import canonical
from voxpath.visits import Exclusion, Visit

_FILE = re.compile(r"(voice\d+)(?:\.hea|\.dat|-info\.txt)")
_DIAGNOSES = ("hyperkinetic dysphonia", "hypokinetic dysphonia", "reflux laryngitis")
_NUMBERS = {
    "vhi": "voice handicap index (vhi) score",
    "rsi": "reflux symptom index (rsi) score",
    "water": "amount of water's litres drink every day",
}
_FOODS = ("carbonated beverages", "tomatoes", "coffee", "chocolate", "soft cheese", "citrus fruits")
_SCALES = {
    "smoker": ("no", "casual smoker", "yes"),
    "alcohol consumption": ("nondrinker", "casual drinker", "habitual drinker"),
} | dict.fromkeys(_FOODS, ("never", "almost never", "sometimes", "almost always", "always"))


class Voiced(Corpus, frozen=True, tag="voiced"):
    """One sustained /a/ per speaker, offered as `a_n`, with diagnosis and habits in `-info.txt`."""

    credit: ClassVar[str] = (
        "VOICED, U. Cesari, G. De Pietro, E. Marciano, C. Niri, G. Sannino and L. Verde, 2018, "
        "PhysioNet, ODC-By 1.0."
    )

    url: str = "https://physionet.org/files/voiced/1.0.0/"

    def list_visits(self, utterances: Sequence[str]) -> Listing:
        listing = Listing()
        records = {
            p.with_name(m[1]) for p in self.folder.rglob("*") if (m := _FILE.fullmatch(p.name))
        }
        for record in sorted(records):
            info = record.with_name(f"{record.name}-info.txt")
            fields = _read_info(info) if info.is_file() else {}
            diagnosis = fields.get("diagnosis", "").partition("(")[0].strip()
            if diagnosis not in ("healthy", *_DIAGNOSES):
                listing.excluded.append(Exclusion(record.name, "no known diagnosis", str(info)))
                continue
            metadata = {name: _number(fields.get(key, "")) for name, key in _NUMBERS.items()}
            for key, scale in _SCALES.items():
                metadata[key] = scale.index(fields[key]) if fields.get(key) in scale else math.nan
            visit = Visit(
                id=record.name,
                speaker=record.name,
                diagnoses=() if diagnosis == "healthy" else (diagnosis,),
                recordings={"a_n": record.with_suffix(".hea")},
                age=_number(fields.get("age", "")),
                sex=fields["gender"] if fields.get("gender") in ("f", "m") else "",
                metadata=metadata,
                corpus="voiced",
            )
            listing.visits.append(visit)
        return listing

    def destination(self, member: Path, utterances: Sequence[str]) -> str | None:
        return member.name if _FILE.fullmatch(member.name) else None

    def download(self, utterances: Sequence[str]) -> None:
        transfer.say(f"Downloading VOICED from {self.url}: about 33 MB")
        client, base = transfer.connect(), self.url.rstrip("/")
        lines = client.read(f"{base}/SHA256SUMS.txt").decode("latin-1").splitlines()
        sums = {c[1]: c[0] for c in map(str.split, lines) if len(c) == 2 and _FILE.fullmatch(c[1])}
        if not sums:
            raise CorpusError(f"{base}/SHA256SUMS.txt lists no recordings")
        with transfer.filling(self):
            for name, checksum in tqdm(sums.items(), unit="file"):
                client.save(
                    f"{base}/{name}", self.folder / name, f"sha256:{checksum}", lambda _: None
                )


def _read_info(path: Path) -> dict[str, str]:
    pairs = (line.partition("\t") for line in path.read_text("latin-1").splitlines())
    return {canonical(key).rstrip(": "): canonical(value) for key, _, value in pairs}


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else math.nan
