import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import voxpath
from tests import corpus_files
from tests.corpus_files import SVD_TABLE, write, zipped
from tests.helpers import free_port, voxpath_cli
from voxpath.corpora import download
from voxpath.corpora.pvqd import Pvqd
from voxpath.corpora.svd import Svd
from voxpath.corpora.voiced import Voiced
from voxpath.errors import CorpusError


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.lstrip("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests.append((name, start))
        fault = server.faults[name].pop(0) if server.faults.get(name) else None
        server.agents.add(self.headers["User-Agent"])
        if isinstance(fault, float):
            time.sleep(fault)
        if fault == "hang up":
            return
        body = server.files[name][start:]
        self.send_response(fault if isinstance(fault, int) else 206 if start else 200)
        if fault == 429:
            self.send_header("Retry-After", "1")
        elif fault is None:
            self.send_header("Retry-After", "60")  # as Zenodo does on success
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[: len(body) // 2], "wrong": body[::-1]}.get(fault, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0.001)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.url, server.requests, server.faults = f"http://127.0.0.1:{server.server_port}", [], {}
    server.agents = set()
    members = corpus_files.svd_members()
    archives = {
        "healthy.zip": zipped(members | {"../../5-a_n.nsp": b"x", "../outside.txt": b"x"}),
        "other.zip": zipped({"6/vowels/6-a_n.nsp": b"x"}),
        "data.zip": b"the same again",
    }
    record = [
        {
            "key": key,
            "size": len(data),
            "checksum": f"md5:{hashlib.md5(data).hexdigest()}",
            "links": {"self": f"{server.url}/{key}"},
        }
        for key, data in archives.items()
    ]
    voiced = corpus_files.voiced_members() | {"voice001.txt": b"samples as text", "../up.dat": b"x"}
    sums = "".join(f"{hashlib.sha256(data).hexdigest()} {name}\n" for name, data in voiced.items())
    server.files = (
        archives | voiced | {"SHA256SUMS.txt": sums.encode(), "table": SVD_TABLE.encode()}
    )
    server.files["record"] = json.dumps({"files": record}).encode()
    server.svd = {"record_url": f"{server.url}/record", "table_url": f"{server.url}/table"}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def visible_files():
    return {str(p) for p in Path().rglob("*") if p.is_file() and "/." not in str(p)}


def test_svd_download_waits_resumes_and_keeps_only_what_is_wanted(mirror, capsys):
    mirror.faults = {"healthy.zip": [429, "cut"]}
    voxpath.fetch("svd", utterances=["a_n"], **mirror.svd)
    starts = [start for name, start in mirror.requests if name == "healthy.zip"]
    assert starts[:2] == [0, 0] and starts[2] > 0
    assert ("data.zip", 0) not in mirror.requests
    kept = {f"data/svd/a_n/{v}-a_n.nsp" for v in (1, 2, 3, 4, 5, 6, 139, 141, 980, 999)}
    assert visible_files() == kept | {"data/svd/a_n/139-a_n-egg.egg", "data/svd/voice_data.csv"}
    said = capsys.readouterr().err
    assert said.index("GB") < said.index("pause of 1 s")
    mirror.requests.clear()
    voxpath.fetch("svd", utterances=["a_n"], **mirror.svd)
    assert not mirror.requests


@pytest.mark.parametrize(("fault", "message"), [("wrong", "checksum"), (404, "404")])
def test_part_of_a_corpus_is_never_taken_for_the_whole(mirror, fault, message):
    mirror.faults, corpus = {"other.zip": [fault]}, Svd(**mirror.svd)
    with pytest.raises(CorpusError, match=message):
        corpus.load(["a_n"])
    assert not corpus.present()
    mirror.requests.clear()
    assert corpus.load(["a_n"]).visits
    assert [name for name, _ in mirror.requests if name.endswith("zip")] == ["other.zip"]


def test_pvqd_is_fetched_and_read_with_its_ratings(mirror):
    members = corpus_files.pvqd_members() | {"Introduction.pdf": b"not wanted"}
    files = [
        {
            "filename": name,
            "size": len(data),
            "content_details": {
                "download_url": f"{mirror.url}/file{i}",
                "sha256_hash": hashlib.sha256(data).hexdigest(),
            },
        }
        for i, (name, data) in enumerate(members.items())
    ]
    mirror.files |= {f"file{i}": data for i, data in enumerate(members.values())}
    mirror.files["pvqd"] = json.dumps({"files": files}).encode()
    listing = Pvqd(f"{mirror.url}/pvqd").load(["a", "speech"])
    assert visible_files() == {f"data/pvqd/{name}" for name in corpus_files.pvqd_members()}
    assert [(e.visit, e.reason) for e in listing.excluded] == [("LA9001", "no ratings")]
    assert {
        v.id: (v.site, v.sex, v.labelled, v.diagnoses, v.ratings["severity"])
        for v in listing.visits
    } == {
        "BL01": ("BL", "f", True, (), 10),
        "PT002": ("PT", "", False, (), 30),
        "SJ7001": ("SJ", "m", True, ("dysphonic",), 65),
    }


def test_voiced_is_fetched_when_it_is_missing(mirror):
    assert len(Voiced(mirror.url).load(["a_n"]).visits) == 2
    assert visible_files() == {f"data/voiced/{name}" for name in corpus_files.voiced_members()}


def test_training_without_corpus_or_network_says_how_to_point_at_a_copy():
    nowhere = f"+corpus.record_url=http://127.0.0.1:{free_port()}/"
    said = voxpath_cli("train", "+experiment=svd_binary", nowhere, status=2).stderr
    assert "VOXPATH_DATA" in said and "voxpath fetch svd --from" in said
    assert not Path("data").exists()


def test_import_of_a_copy_leaves_the_copy_alone():
    write(
        "copy",
        {
            "Laryngitis.zip": zipped(corpus_files.svd_members()),
            "voice_data.csv": SVD_TABLE.encode(),
        },
    )
    voxpath_cli("fetch", "svd", "--from", "copy", "--utterances", "i_n")
    assert {
        "copy/Laryngitis.zip",
        "copy/voice_data.csv",
        "data/svd/i_n/1-i_n.nsp",
    } <= visible_files()
    assert not Path("data/svd/a_n").exists()
    with pytest.raises(CorpusError, match="no files of voiced"):
        voxpath.fetch("voiced", source="copy")


def asked(mirror, name):
    return [each for each, _ in mirror.requests].count(name)


def test_every_request_names_voxpath(mirror):
    voxpath.fetch("svd", utterances=["a_n"], **mirror.svd)
    voxpath.fetch("voiced", url=mirror.url)
    assert mirror.agents == {f"voxpath/{voxpath.__version__}"}


@pytest.mark.parametrize("name", ["record", "table", "healthy.zip"])
def test_server_errors_timeouts_and_broken_answers_are_retried(mirror, monkeypatch, name):
    monkeypatch.setattr(download, "ANSWER_SECONDS", 1.0)
    mirror.faults = {name: [500, 502, 503, 504, 1.5, "hang up", "cut"]}
    voxpath.fetch("svd", utterances=["a_n"], **mirror.svd)
    assert asked(mirror, name) == 8
    assert Path("data/svd/voice_data.csv").read_text() == SVD_TABLE


def test_pauses_double_until_it_gives_up(mirror, monkeypatch):
    pauses = []
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 1.0)
    monkeypatch.setattr(time, "sleep", pauses.append)
    mirror.faults = {"record": [503] * 99}
    with pytest.raises(CorpusError, match="503"):
        voxpath.fetch("svd", **mirror.svd)
    assert pauses == [2, 4, 8, 16, 32]


def test_a_slow_answer_is_waited_for(mirror):
    mirror.faults = {"record": [9.0]}
    voxpath.fetch("svd", utterances=["a_n"], **mirror.svd)
    assert asked(mirror, "record") == 1
    assert download.ANSWER_SECONDS >= 120


def test_a_404_is_not_retried(mirror):
    mirror.faults = {"record": [404]}
    with pytest.raises(CorpusError, match="404"):
        voxpath.fetch("svd", **mirror.svd)
    assert asked(mirror, "record") == 1


def test_no_server_at_all_is_not_retried(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with pytest.raises(CorpusError, match="no answer"):
        voxpath.fetch("svd", record_url=f"http://127.0.0.1:{free_port()}/")
    assert not pauses


PAGE = b"\n<!DOCTYPE html>\n<html><body>Moved</body></html>"


def with_overview():
    return zipped(corpus_files.svd_members() | {"overview.csv": SVD_TABLE.encode()})


@pytest.mark.parametrize("table", [404, PAGE, b"", b'{"error": 1}', "no server"])
def test_without_the_label_table_the_archives_tables_serve(mirror, table):
    archive = mirror.files["healthy.zip"] = with_overview()
    record = json.loads(mirror.files["record"])
    record["files"][0]["checksum"] = f"md5:{hashlib.md5(archive).hexdigest()}"
    mirror.files["record"] = json.dumps(record).encode()
    if table == 404:
        mirror.faults = {"table": [404]}
    elif table == "no server":
        mirror.svd["table_url"] = f"http://127.0.0.1:{free_port()}/"
    else:
        mirror.files["table"] = table
    listing = Svd(**mirror.svd).load(["a_n"])
    assert {visit.id: visit.diagnoses for visit in listing.visits}["139"] == ("Laryngitis",)
    assert "archives' tables" in listing.notes[0]
    assert not Path("data/svd/voice_data.csv").exists()


def test_a_saved_web_page_is_neither_imported_nor_read_as_the_table():
    write("copy", {"healthy.zip": with_overview(), "voice_data.csv": PAGE})
    voxpath.fetch("svd", source="copy")
    assert not Path("data/svd/voice_data.csv").exists()
    expected = voxpath.list_visits("svd")
    Path("data/svd/voice_data.csv").write_bytes(PAGE)
    assert expected and voxpath.list_visits("svd") == expected
