"""Tiny folders in the shape of each real corpus, filled with synthetic vowels."""

import io
import zipfile
from pathlib import Path

import openpyxl
import soundfile

from tests.helpers import nsp_bytes, vowel

SVD_HEADER = (
    "AufnahmeID,AufnahmeTyp,AufnahmeDatum,Diagnose,SprecherID,Geburtsdatum,Geschlecht,Pathologien\n"
)
SVD_TABLE = SVD_HEADER + (
    "1,n,2000-06-01,,10,1980-06-01,w,\n"
    '2,p,2001-06-01,"a, b",10,1980-06-01,w,"Laryngitis, Reinke Ödem"\n'
    "3,p,2001-06-01,,11,1950-06-01,m,Gesangsstimme\n"
    '4,p,2001-06-01,,12,1950-06-01,m,"Laryngitis, Hyperfunktionelle Dysphonie"\n'
    "5,n,2001-06-01,,13,1950-06-01,m,\n"
    "139,p,2001-06-01,,14,1950-06-01,m,Laryngitis\n"
    "141,p,2001-06-01,,15,1950-06-01,m,Laryngitis\n"
    "980,p,2001-06-01,,16,1950-06-01,m,Laryngitis\n"
)


def nsp(f0=140, rate=50_000, **options):
    return nsp_bytes(vowel(f0, rate, **options) * 30_000, rate)


def svd_members():
    audio = nsp(seconds=0.2)
    members = {
        f"{v}/vowels/{v}-{u}.nsp": audio
        for v in (1, 2, 3, 4, 139, 141, 980, 999)
        for u in ("a_n", "i_n")
    }
    return members | {f"{v}/vowels/{v}-a_n-egg.egg": audio for v in (1, 139, 980)}


def voiced_members():
    members = {}
    for name, diagnosis in (
        ("voice001", "healthy"),
        ("voice002", " Hyperkinetic  dysphonia (Polyps) "),
    ):
        info = (
            f"ID\t{name}\r\n\t\r\nAge:\t32\r\nGender:\tF\r\nDiagnosis:\t{diagnosis}\r\nSmoker:\tNo \r\n"
            "Voice Handicap Index (VHI) Score:\tNU\r\nAmount of water's litres drink every day:\t1,5\r\n"
        )
        members[f"{name}-info.txt"] = info.encode()
        members[f"{name}.hea"] = f"{name} 1 8000\n{name}.dat 32 1\n#<diagnoses>: reflux\n".encode()
        members[f"{name}.dat"] = (vowel(rate=8000) * 2**30).astype("<i4").tobytes()
    return members


def meei_members():
    """As on the real disc, healthy voices are longer and sampled at twice the rate."""
    members, lines = {}, ["PAT_ID\tVISITDATE\tFILE VOWEL 'AH'\tAGE\tSEX\tDIAGNOSIS"]
    for i in range(24):
        initials, healthy, sex = f"A{chr(65 + i)}X", i % 2 == 0, "FM"[i // 2 % 2]
        name = f"{initials}1NAL.NSP" if healthy else f"{initials}07AN.NSP"
        options = (
            {"rate": 50_000, "seconds": 2}
            if healthy
            else {"rate": 25_000, "seconds": 1, "hnr_db": 12}
        )
        members[f"{'NORM' if healthy else 'PATHOL'}/AH/{name}"] = nsp(
            110 + 5 * i, seed=i, **options
        )
        diagnoses = (
            ["normal voice"]
            if healthy
            else ["hyperfunction", "paralysis" if sex == "M" else "vocal fold edema"]
        )
        lines += [
            f"{initials + '000' if i else ''}\t1/2/93\t{name}\t{20 + i}\t{sex}\t{d}"
            for d in diagnoses
        ]
    members["NORM/RAINBOW/AAX1NRL.NSP"] = members["PATHOL/RAINBOW/ABX07R.NSP"] = nsp(seconds=0.2)
    return members | {"EXCEL50/TEXT/KAYCDALL.TXT": "\r\n".join(lines).encode()}


def write(folder, members):
    for name, data in members.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(data)


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, data in members.items():
            opened.writestr(name, data)
    return archive.getvalue()


def workbook(header, rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in (header, *rows):
        book.active.append(row)
    book.save(data)
    return data.getvalue()


def pvqd_members():
    """With the real sheets' quirks: ST for SJ, a summary row, and a recording without ratings."""
    audio = io.BytesIO()
    soundfile.write(audio, vowel(seconds=0.2), 16_000, format="WAV")
    members = dict.fromkeys(
        ("BL01 ENSS.wav", "SJ7001.wav", "PT002_E_NSS.wav", "LA9001.wav"), audio.getvalue()
    )
    header = ["File", *(f"Rater {r} Time {t}" for r in (1, 2, 3, 4) for t in (1, 2))]

    def sheet(*ratings):
        names = ("BL01", "ST7001 ENSS", "PT002", "Average")
        return workbook(header, [(name, *each) for name, each in zip(names, ratings, strict=True)])

    members["grbas_grade_only.xlsx"] = sheet((0, 0, 1, 1), (1, 1, 1, 1), (1, 1, 1, 0), (9,))
    for scale in ("severity", "roughness", "breathiness", "strain"):
        members[f"cape_v_{scale}_only.xlsx"] = sheet((0, 10, 20), (60, 70), (30,), (50,))
    people = [("BL01", "F", 31), ("SJ7001", "Male", "N/A")]
    return members | {"Demographics.xlsx": workbook(("Participant ID ", "Gender", "Age"), people)}
