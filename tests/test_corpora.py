import math

import pytest

import voxpath
from tests import corpus_files
from tests.corpus_files import SVD_HEADER, SVD_TABLE, write
from voxpath.cli.config import compose
from voxpath.corpora.meei import Meei
from voxpath.corpora.svd import Svd
from voxpath.corpora.task import Task
from voxpath.corpora.voiced import Voiced
from voxpath.errors import CorpusError
from voxpath.evaluation.dataset import select
from voxpath.visits import Visit


@pytest.fixture
def svd():
    write("data/svd", corpus_files.svd_members() | {"voice_data.csv": SVD_TABLE.encode()})


def test_svd_faults_are_handled_and_listed(svd):
    selection = select(Svd().load(["a_n"]), compose(["+experiment=svd_multiclass"]).task, ["a_n"])
    visits = {visit.id: visit for visit in selection.visits}
    assert sorted(visits) == ["1", "139", "2", "980"]
    assert visits["1"].speaker == visits["2"].speaker == "10"
    assert (visits["1"].age, visits["1"].sex) == (20, "f")
    assert visits["139"].recordings["a_n"].name == "139-a_n-egg.egg"
    assert visits["980"].recordings["a_n"].name == "980-a_n.nsp"
    reasons = {e.visit: e.reason for e in selection.excluded}
    expected = {
        "3": "singer",
        "4": "several classes",
        "5": "no recording",
        "141": "swapped",
        "999": "label table",
    }
    assert reasons.keys() == expected.keys()
    assert all(expected[visit] in reason for visit, reason in reasons.items())


def test_flat_wav_export_with_overview_tables():
    row = "7,p,2001-06-01,,14,1950-06-01,m,{}\n"
    tables = {
        f"{d}/overview.csv": (SVD_HEADER + row.format(d)).encode() for d in ("Cyste", "Laryngitis")
    }
    write("data/svd", tables | {"7-a_n.WAV": b"x"})
    (visit,) = Svd().list_visits(["a_n"]).visits
    assert visit.diagnoses == ("Cyste", "Laryngitis")
    assert visit.recordings["a_n"].name == "7-a_n.WAV"


def test_an_utterance_that_svd_lacks_is_named(svd):
    with pytest.raises(CorpusError, match="no recordings of a_m"):
        Svd().load(["a_m"])


def test_voiced_takes_its_labels_from_the_info_files():
    write("data/voiced", corpus_files.voiced_members())
    healthy, patient = Voiced().list_visits(["a_n"]).visits
    assert (healthy.diagnoses, patient.diagnoses) == ((), ("hyperkinetic dysphonia",))
    assert (patient.age, patient.sex, patient.metadata["water"], patient.metadata["smoker"]) == (
        32,
        "f",
        1.5,
        0,
    )
    assert math.isnan(patient.metadata["vhi"])
    assert voxpath.measure(patient.recordings["a_n"])["f0_hz"] == pytest.approx(140, rel=0.01)


@pytest.mark.parametrize(
    ("name", "visits"), [("paralysis_male", 12), ("edema_female", 12), ("attractor", 24)]
)
def test_meei_experiments_hear_neither_rate_nor_length(name, visits):
    write("disc", {key.lower(): data for key, data in corpus_files.meei_members().items()})
    voxpath.fetch("meei", source="disc")
    assert {v.id for v in Meei().list_visits(["phrase"]).visits if "phrase" in v.recordings} == {
        "AAX1NAL",
        "ABX07AN",
    }
    results = voxpath.train(f"+experiment=meei_{name}", "cv.folds=3", "cv.inner_folds=2", "jobs=1")
    assert sum(results.info.visits.values()) == visits
    lengths = {
        line.split(",")[2]
        for line in (results.folder / "measures.csv").read_text().splitlines()[1:]
    }
    assert {round(float(length), 2) for length in lengths} == {0.8}
    model = voxpath.load_model(results.folder / results.info.methods[0])
    assert model.card.analysis.rate_limit < 25_000


def test_labels_become_distinct_ascii_classes():
    labels = ["ödem", "odem", "<script>", "=1+1", "refer", "声", "a*"]
    visits = [Visit(label, label, (label,), {}) for label in labels]
    task = Task().for_visits(visits)
    assert all(name.isascii() and name.isidentifier() for name in task.names)
    assert sorted(task.classify(visit, []) for visit in visits) == list(range(1, 8))
