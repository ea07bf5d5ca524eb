"""Labels, speakers and workbooks that could be misread."""

import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxpath
from tests.helpers import clinic, read_csv, train_own, voxpath_cli, write_sheet
from voxpath.cli.config import compose
from voxpath.corpora.base import Corpus
from voxpath.corpora.own import Own
from voxpath.decision.costs import Costs
from voxpath.errors import ConfigError, CorpusError
from voxpath.evaluation.predictions import Predictions
from voxpath.evaluation.statistics import summarise
from voxpath.settings import parse_kind

HEADER = ("file", "speaker", "label")
HEALTHY = ["Healthy control", "no pathology", "WNL", "HC", "non-pathological", "none", "o.B."]
HEALTHY += ["normal voice", "Controls", "NAD", "negative", 'normal, "fine"', "patient's normal"]
UNLABELLED = ["pending", "#REF!", "TBD", "awaiting scope", "not assessed", "#VALUE!"]
DISORDERS = ["nodules", "non-organic dysphonia", "abnormal", "unhealthy", "not normal", "polyp?"]
DISORDERS += ["MTD", "normotensive paresis", "unilateral paralysis", "other", "Reinke Ödem", "1"]


def listed(labels=None, speakers=None, overrides=()):
    labels = ["healthy", *(labels or ["polyp"] * len(speakers))]
    speakers = ["first", *(speakers or range(1, len(labels)))]
    write_sheet("t.csv", HEADER, zip(range(len(labels)), speakers, labels, strict=True))
    settings = compose(["+experiment=own", "corpus.table=t.csv", *overrides])
    return parse_kind(settings.corpus, Corpus, "corpus").list_visits([])


@pytest.mark.parametrize("label", HEALTHY + UNLABELLED)
def test_a_label_that_may_be_no_disorder_stops_the_run(label):
    with pytest.raises(CorpusError, match=f"line 3: {re.escape(repr(label.lower()))}"):
        listed([label])


def test_the_override_in_the_message_can_be_pasted():
    labels = HEALTHY + UNLABELLED + DISORDERS
    with pytest.raises(CorpusError) as stop:
        listed(labels)
    (line,) = (line for line in str(stop.value).splitlines() if "corpus.healthy=" in line)
    listing = listed(labels, overrides=shlex.split(line))
    assert [v.diagnoses for v in listing.visits] == [
        *[()] * (1 + len(HEALTHY)),
        *((label.lower(),) for label in DISORDERS),
    ]
    assert len(listing.excluded) == len(UNLABELLED)


def test_a_disorder_that_looks_healthy_can_be_confirmed():
    override = "corpus.disorders=[poor pitch control]"
    _, visit = listed(["Poor pitch control"], overrides=[override]).visits
    assert visit.diagnoses == ("poor pitch control",)


def test_every_run_prints_its_labels_by_class(capsys):
    rows = clinic()
    rows[0], rows[1] = (*rows[0][:2], "Control"), (*rows[1][:2], "nodules")
    results = train_own(rows, "task=binary")
    shown = capsys.readouterr().err
    assert "class healthy (6 visits) <- 'healthy' 5, 'control' 1" in shown
    assert "class pathological (6 visits) <- 'polyp' 5, 'nodules' 1" in shown
    assert "polyp (5), nodules (1)" in (results.folder / "report.html").read_text()


@pytest.mark.parametrize(
    "pair",
    [("P01", "P1"), ("P03", "P-03"), ("p 7", "P7"), ("7", "7.0"), ("Müller", "Muller")],
)
def test_speakers_that_may_be_one_person_stop_the_run(pair):
    with pytest.raises(CorpusError, match=r"line 4: are speakers .* one person"):
        listed(speakers=pair)


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 120)), min_size=1, unique=True))
def test_different_numbers_are_different_speakers(numbers):
    write_sheet("t.csv", HEADER, [(i, f"P{a}-{b}", "healthy") for i, (a, b) in enumerate(numbers)])
    assert len({visit.speaker for visit in Own("t.csv").list_visits([]).visits}) == len(numbers)


def test_an_unknown_speaker_is_nobody():
    listing = listed(speakers=["unknown", "Unknown", "#N/A", "?", "anonymous", "#REF!", "99"])
    assert [visit.speaker for visit in listing.visits] == ["first", "99"]
    assert all(exclusion.reason.startswith("no speaker") for exclusion in listing.excluded)


def test_letter_case_makes_no_second_speaker_for_the_bootstrap(project):
    assert len({visit.speaker for visit in listed(speakers=["P1", "p1"]).visits}) == 2
    table = Predictions.read(project / "results/demo/svm/predictions.csv")
    mixed = [name.upper() if i % 2 else name for i, name in enumerate(table["speaker"])]
    respelt = Predictions(table.classes, table.columns | {"speaker": np.array(mixed)})
    assert summarise(respelt, Costs(), 0) == summarise(table, Costs(), 0)


def pooled_sheets():
    """Two clinics that number their visits alike, and both have a P1."""
    rows = clinic(24)
    speakers = ["P1", *range(100, 111), "P01", *range(200, 211)]
    rows = [(row[0], speakers[i], row[2], i % 12) for i, row in enumerate(rows)]
    write_sheet("a.csv", (*HEADER, "visit"), rows[:12])
    write_sheet("b.csv", (*HEADER, "visit"), rows[12:])
    Path("conf/corpus").mkdir(parents=True)
    Path("conf/corpus/two.yaml").write_text(
        "kind: pooled\nparts: {a: {kind: own, table: a.csv}, b: {kind: own, table: b.csv}}"
    )
    return ("+experiment=own", "corpus=two", "method=svm", "cv.folds=2", "jobs=1")


def test_pooled_sheets_keep_their_visits_apart_and_their_speakers_together():
    options = pooled_sheets()
    Path("5.wav").write_bytes(b"")
    rows = {r["visit"]: r for r in read_csv(voxpath.train(*options).folder / "svm/predictions.csv")}
    assert len(rows) == 23 and "b:5" in rows
    assert rows["a:0"]["speaker"] == rows["b:0"]["speaker"]


def test_a_speaker_of_both_parts_is_not_trained_on_and_then_tested():
    options = (*pooled_sheets(), "cv.test_corpus=b")
    with pytest.raises(ConfigError, match="in the training parts too"):
        voxpath.train(*options)
    results = voxpath.train(*options, "+corpus.separate_speakers=true")
    assert set(results.predictions["svm"]["corpus"]) == {"b"}


def write_ods(path, rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    names = " ".join(f'xmlns:{name}="{space}:{name}:1.0"' for name in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def ods_row(*cells, span=1):
    """A cell that is None lies under one merged from above; the last two span `span` rows."""
    parts = [
        "<table:covered-table-cell/>"
        if text is None
        else f'<table:table-cell office:value-type="string" table:number-rows-spanned='
        f'"{span if i else 1}"><text:p>{text}</text:p></table:table-cell>'
        for i, text in enumerate(cells)
    ]
    return f"<table:table-row>{''.join(parts)}</table:table-row>"


def test_an_ods_sheet_with_merged_cells():
    gap = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    body = ods_row("a.wav", "p1", "healthy", span=2) + ods_row("b.wav", None, None)
    write_ods("t.ods", gap + ods_row(*HEADER) + body + ods_row("c.wav", "p2", "polyp"))
    assert [visit.speaker for visit in Own("t.ods").list_visits([]).visits] == ["p1", "p1", "p2"]


@pytest.mark.parametrize("corner", ["XFD1048576", "AZ900000"])
def test_a_far_cell_is_refused_by_the_name_of_its_sheet(corner):
    book = openpyxl.Workbook()
    for row in (HEADER, ("a.wav", "p1", "healthy")):
        book.active.append(row)
    notes = book.create_sheet("Notes")
    notes["A1"] = notes[corner] = "x"
    book.save("t.xlsx")
    done = voxpath_cli("train", "+experiment=own", "corpus.table=t.xlsx", status=2)
    assert "t.xlsx: sheet 'Notes' spans more than" in done.stderr
    assert len(Own("t.xlsx", sheet="Sheet").list_visits([]).visits) == 1


def test_an_error_in_a_workbooks_label_stops_the_run_as_in_csv():
    book = openpyxl.Workbook()
    for row in (HEADER, ("a.wav", "p1", "healthy"), ("b.wav", "p2", "#REF!")):
        book.active.append(row)
    book.save("t.xlsx")
    with pytest.raises(CorpusError, match="'#ref!' looks like no label"):
        Own("t.xlsx").list_visits([])


@pytest.mark.parametrize("header", ["Datei;Patient;Diagnose", "Datei;Patient;Diagnose;age"])
def test_a_missing_column_is_reported_with_the_header_and_not_the_title(header):
    Path("t.csv").write_text(f"Voice clinic, 2026\n\n{header}\na.wav;p1;healthy\n")
    with pytest.raises(CorpusError, match="among 'Datei', 'Patient', 'Diagnose'"):
        Own("t.csv").list_visits([])
