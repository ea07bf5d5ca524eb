import csv
import io
from pathlib import Path

import openpyxl
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import voxpath
from tests.helpers import read_csv, sentence, small_methods, vowel, write_sheet, write_vowel
from voxpath.audio.sound import resample
from voxpath.corpora.own import Columns, Own
from voxpath.corpora.table import read_table
from voxpath.errors import CorpusError

CLEAN = "file,speaker,label,age,sex\nin/a.wav,7,healthy,31.5,f\nin/é.wav,p2,polyp,60,m\n"
EXPECTED = [("in/a.wav", "7", (), 31.5, "f"), ("in/é.wav", "p2", ("polyp",), 60, "m")]


def visits(text=None, name="clinic/t.csv", **settings):
    for file in ("a.wav", "é.wav"):
        Path("clinic/in").mkdir(parents=True, exist_ok=True)
        Path("clinic/in", file).touch()
    if text is not None:
        Path(name).write_bytes(text.encode(settings.get("encoding", "utf-8")))
    found = Own(name, **settings).list_visits([]).visits
    return [
        (
            str(v.recordings["voice"].relative_to("clinic")),
            v.speaker.lower(),
            v.diagnoses,
            v.age,
            v.sex,
        )
        for v in found
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("31.5", "31,5"),
        "sep=\t\n" + CLEAN.replace(",", "\t"),
        CLEAN.replace("31.5", '"31,5"').replace("60", "60 years"),
        CLEAN.upper(),
        CLEAN.replace(",", " \xa0, "),
        "Voices, 2026; ward 3\n\n" + CLEAN.replace("f\n", "f\n,,,,\n\n"),
        CLEAN.replace("f\n", "Female\nfile,speaker,label,age,sex\n"),
        CLEAN.replace("in/", "in\\").replace("é", "e\u0301"),
    ],
)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(text):
    assert visits(text) == EXPECTED


def test_excel_with_a_title_row_and_a_sheet_of_notes():
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    sheet = book.create_sheet("data")
    for row in (
        ["Voices"],
        [],
        ["File", "Speaker", "Label", "Age", "Sex"],
        ["in/a.wav", 7.0, "Healthy", 31.5, "F"],
    ):
        sheet.append(row)
    sheet.append(["in/é.wav", "p2", "polyp", 60, "m"])
    book.save("t.xlsx")
    Path("clinic").mkdir()
    Path("t.xlsx").rename("clinic/t.xlsx")
    assert visits(name="clinic/t.xlsx") == EXPECTED


def test_cells_merged_over_rows_apply_to_each():
    book = openpyxl.Workbook()
    for row in (["file", "speaker", "label"], ["a.wav", "p1", "healthy"], ["b.wav"]):
        book.active.append(row)
    for cells in ("B2:B3", "C2:C3"):
        book.active.merge_cells(cells)
    book.save("t.xlsx")
    assert [visit.speaker for visit in Own("t.xlsx").list_visits([]).visits] == ["p1", "p1"]


def test_columns_labels_and_encoding_can_be_mapped():
    text = CLEAN.replace("speaker", "Patient Nr").replace("healthy", "gesund")
    assert (
        visits(text, columns=Columns(speaker="patient_nr"), healthy="Gesund", encoding="cp1252")
        == EXPECTED
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("speaker", "who"), "both sides of a split"),
        (CLEAN.replace("healthy", "0"), "corpus.healthy"),
        (CLEAN.replace("polyp", "helthy"), "line 3: 'helthy' looks healthy, or like a misspelt"),
        (CLEAN.replace("31.5", "31,5"), "line 2: more cells"),
        (CLEAN.replace("60", "1960"), "line 3: age"),
        (CLEAN.replace(",m", ",1"), "line 3: sex"),
        (CLEAN.replace("p2", "007"), "one person"),
        (CLEAN.replace("age", "Label"), "two columns"),
        (CLEAN.replace("in/é.wav,p2", "in/a.wav,7"), "disagree on the label"),
        (CLEAN.replace("polyp", '"polyp') + "in/c.wav,p3,healthy,20,f\n", "quot"),
        ("", "empty"),
    ],
)
def test_an_ambiguous_sheet_gets_a_message(text, message):
    with pytest.raises(CorpusError, match=f"(?s)t.csv.*{message}"):
        visits(text)


cells = st.text("ab,;\t\"' ü1", min_size=1, max_size=6).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_cells_survive_any_delimiter(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("x", "y"), *rows])
    Path("t.csv").write_text(text.getvalue())
    assert [
        tuple(row.cells.values()) for row in read_table(Path("t.csv"), {"x": "x", "y": "y"}, "xy")
    ] == rows


def test_from_a_clinics_folder_to_a_model():
    rows = []
    for i in range(24):
        label = ["healthy", "<script>alert(1)</script>", "=1+1"][i % 3]
        write_vowel(f"Klinik ü/{i}.wav", 100 + 6 * i, seed=i, hnr_db=28 - 7 * (i % 3))
        rows.append((f"{i}.wav", f"=p{i}", label))
    samples, _ = soundfile.read("Klinik ü/0.wav")
    soundfile.write("Klinik ü/copy.flac", resample(samples, 16_000, 44_100) / 3, 44_100)
    Path("Klinik ü/empty.wav").touch()
    rows += [
        ("copy.flac", "q1", "=1+1"),
        ("empty.wav", "q2", "healthy"),
        ("gone.wav", "q3", "healthy"),
    ]
    write_sheet("Klinik ü/it's (1).csv", ("file", "speaker", "label"), [*rows, ("x.wav", "q4", "")])
    table = "corpus.table=Klinik ü/it's (1).csv"
    results = voxpath.train(
        "+experiment=own", table, "method=svm", "cv.folds=3", "jobs=1", "out=Ergebnis ü"
    )
    assert results.info.visits == {"healthy": 7, "script_alert_1_script": 8, "class_1_1": 8}
    assert list(results.metrics) == ["svm"]
    reasons = {Path(row["file"]).name: row["reason"] for row in read_csv("Ergebnis ü/excluded.csv")}
    assert reasons.keys() == {"0.wav", "copy.flac", "empty.wav", "gone.wav", "x.wav"}
    assert "another speaker" in reasons["copy.flac"]
    assert "<script>" not in Path("Ergebnis ü/report.html").read_text()
    for path in results.folder.rglob("*.csv"):
        assert not any(cell.startswith("=") for row in read_csv(path) for cell in row.values())


def test_several_utterances_of_one_visit():
    rows = []
    for i in range(12):
        soundfile.write(f"v{i}-a.wav", vowel(100 + 9 * i, seed=i, hnr_db=28 - 14 * (i % 2)), 16_000)
        soundfile.write(f"v{i}-text.wav", sentence(f0=100 + 9 * i, seed=10 * i), 16_000)
        rows += [(f"v{i}-{u}.wav", i, ["healthy", "polyp"][i % 2], 1, u) for u in ("a", "text")]
    write_sheet("t.csv", ("file", "speaker", "label", "visit", "utterance"), rows)
    methods = small_methods(["acoustic", "ifcm", "lpc_linear", "hmm_dissimilarity", "chaos_knn"])
    results = voxpath.train(
        "+experiment=own", "corpus.table=t.csv", *methods, "cv.folds=3", "search.trials=2", "jobs=1"
    )
    assert results.info.visits == {"healthy": 6, "pathological": 6}
    model = voxpath.load_model("results/own/acoustic/model")
    a, other, text = model.predict_many(["v0-a.wav", "v1-a.wav", "v0-text.wav"])
    assert a["probabilities"] == text["probabilities"] is not None
    assert a["head"] == "vowel + speech, full band" and other["head"] == "vowel, full band"
    one_head = voxpath.load_model("results/own/ifcm")
    assert "also needs text" in one_head.predict_many(["v1-a.wav"])[0]["reason"]
    by_sound = model.predict([Path(name).read_bytes() for name in ("v0-text.wav", "v0-a.wav")])
    assert by_sound["probabilities"] == pytest.approx(a["probabilities"], abs=1e-6)
    assert (
        "needs a sustained vowel"
        in model.predict({"a": "v0-text.wav", "text": "v0-a.wav"})["reason"]
    )
