"""`voxpath app` in a real browser. The voices are synthetic."""

import base64
import http.client
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests
import soundfile
from playwright.sync_api import expect

import voxpath
from tests.browser import chromium
from tests.helpers import (
    background,
    command,
    encode,
    free_port,
    read_csv,
    sentence,
    spliced,
    vowel,
    voxpath_cli,
)

pytestmark = pytest.mark.xdist_group("app")
RATE = 48_000
expect.set_options(timeout=60_000)


def session(path, gap_s=0.7, **voice):
    tasks = [vowel(rate=RATE, seconds=3.1, **voice), sentence(RATE)]
    random = np.random.default_rng(0)
    tasks = (task / 2 + random.normal(0, 1e-3, len(task)) for task in tasks)
    soundfile.write(path, spliced(*tasks, rate=RATE, gap_s=gap_s), RATE)
    return Path(path).resolve()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It must leave its working and temporary folder empty."""
    folder, port = tmp_path_factory.mktemp("app"), free_port()
    arguments = ["env", f"TMPDIR={folder}", *command("app", "--port", port, "--no-browser")]
    url = f"http://127.0.0.1:{port}"
    with background(arguments, url=url, cwd=folder, stdout=subprocess.DEVNULL) as process:
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        yield url
        assert not list(folder.iterdir())


def opened(browser, url):
    page = browser.new_page()
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    own = (url, "data:", "blob:")
    page.on("request", lambda r: r.url.startswith(own) or page.faults.append(r.url))
    page.goto(url)
    return page


@pytest.fixture
def page(server):
    with chromium("--use-fake-device-for-media-stream", "--deny-permission-prompts") as browser:
        page = opened(browser, server)
        yield page
        assert not page.faults


def download(page, button):
    with page.expect_download() as event:
        page.get_by_role("button", name=button).first.press("Enter")
    event.value.save_as(path := Path("saved", event.value.suggested_filename))
    return path


def measures(page):
    expect(page.locator("#status")).to_have_text("The page is ready.")
    return read_csv(download(page, "Download the measures"))


def assert_equals_the_commands(row, file, *options):
    said, measured = (
        json.loads(voxpath_cli(*job, file, *options, "--format", "json").stdout)[0]
        for job in (("predict", "ready"), ("measure",))
    )
    expected = {scale: rating["value"] for scale, rating in said["ratings"].items()}
    expected["p_pathological"] = said["probabilities"]["pathological"]
    expected |= {name: measured[name] for name in ("avqi", "cpps_db", "jitter_local_pct")}
    found = {name: float(row[name]) if row[name] else None for name in expected}
    assert found == pytest.approx(expected, abs=1e-4)
    assert (row["decision"], row["head"]) == (said["decision"], said["head"])


def test_upload_correct_a_segment_and_save(page):
    file = session("<b>take.wav")
    page.get_by_label("Name or code").fill("<img src=x onerror=alert(1)>")
    page.get_by_label("Notes").fill("</p><script>alert(1)</script>")
    page.get_by_label("choose or drop").set_input_files(file)
    (row,) = measures(page)
    assert row["head"] == "vowel + speech, full band"
    assert_equals_the_commands(row, file)
    shown = page.frame_locator("iframe")
    expect(shown.locator("h1")).to_have_text("Voice report: <img src=x onerror=alert(1)>")
    expect(shown.locator(".notes")).to_have_text("</p><script>alert(1)</script>")
    expect(shown.locator("#avqi strong")).to_have_text(f"{float(row['avqi']):.2f}")
    expect(page.locator(".recording h3")).to_have_text("<b>take.wav")

    page.get_by_label("Play segment 2").press("Enter")
    page.wait_for_function("() => document.querySelector('audio').currentTime > 4.6")
    page.get_by_label("Segment 2", exact=True).select_option("not used")
    (row,) = measures(page)
    first = voxpath.measure(file, measures=["f0_hz"])["segments"][0]
    assert row["head"] == "vowel, full band"
    assert_equals_the_commands(row, file, "--span", f"{first['start_s']}:{first['end_s']}:a")
    page.get_by_label("Segment 1", exact=True).select_option("other vowel")
    measures(page)
    expect(shown.locator("#cpps_db")).to_contain_text("the vowel")
    assert "&lt;img src=x" in download(page, "Save the page").read_text()
    assert download(page, "Download the recording").read_bytes() == file.read_bytes()
    unnamed = "e => !(e.labels.length || e.ariaLabel || (e.tagName == 'BUTTON' && e.textContent))"
    controls = page.locator("input, select, textarea, button, meter")
    assert not controls.evaluate_all(f"all => all.filter({unnamed}).length")


def test_two_visits_are_ordered_by_date_and_print_on_one_page(page):
    now = session("now.wav")
    before = soundfile.read(session("before.wav", hnr_db=8, jitter_pct=2, shimmer_db=1))
    video = base64.b64encode(encode("before.mp4", *before, "aac", 128, video="mpeg4").read_bytes())
    page.get_by_label("Notes").fill("Three\nlines of\nnotes")
    page.get_by_label("choose or drop").set_input_files(now)
    page.get_by_role("button", name="Add an earlier visit").press("Enter")
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer();"
        "data.items.add(new File([Uint8Array.from(atob(text), c => c.charCodeAt())], 'before.mp4'));"
        "return data }",
        video.decode(),
    )
    page.locator(".visit").nth(1).dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.locator("#problem")).to_contain_text("a visit has no date")
    page.get_by_label("Date").nth(1).fill("2020-03-01")
    rows = measures(page)
    assert [row["visit"] for row in rows] == ["before.mp4", "now.wav"]
    assert rows[0]["date"] == "2020-03-01" and float(rows[0]["hnr_db"]) < float(rows[1]["hnr_db"])
    saved = page.context.browser.new_page()
    saved.goto(download(page, "Save the page").resolve().as_uri())
    assert "1. 1 March 2020" in saved.inner_text("body") and saved.locator("figure").count() == 4
    for paper in ("A4", "Letter"):
        assert saved.pdf(format=paper).count(b"/Type /Page\n") == 1


def test_each_error_says_what_to_do_and_loses_nothing(page):
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    Path("corrupt.wav").write_bytes(b"RIFF" + bytes(range(200)))
    page.get_by_label("Name or code").fill("P1")
    page.get_by_label("choose or drop").set_input_files(session("good.wav"))
    (before,) = measures(page)
    page.get_by_role("button", name="Record", exact=True).press("Enter")
    expect(page.get_by_text("The microphone is blocked. Allow it")).to_be_visible()
    page.get_by_label("choose or drop").set_input_files(["silent.wav", "corrupt.wav"])
    for name, cause in (("silent.wav", "silence"), ("corrupt.wav", "corrupt")):
        alert = page.locator(".recording", has_text=name).get_by_role("alert")
        expect(alert).to_contain_text(cause)
        expect(alert).to_contain_text("record again or choose another file")
    expect(page.get_by_label("Name or code")).to_have_value("P1")
    assert measures(page) == [before]


def test_recording_through_the_microphone(server):
    played = session("played.wav", gap_s=2.2)
    fake = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
    with chromium(*fake, f"--use-file-for-fake-audio-capture={played}%noloop") as browser:
        page = opened(browser, server)
        page.get_by_role("button", name="Record", exact=True).press("Enter")
        expect(page.get_by_role("dialog")).to_be_visible()
        level = "() => document.querySelector('meter').value"
        page.wait_for_function(f"{level} > -30")
        expect(page.get_by_text("Step 2 of 3")).to_be_visible()
        page.wait_for_function(f"{level} < -60")
        page.keyboard.press("Enter")
        expect(page.get_by_text("The blue spot")).to_be_visible()
        page.wait_for_timeout(5000)
        page.keyboard.press("Enter")
        (row,) = measures(page)
        file = download(page, "Download the recording")
        assert not page.faults
    assert soundfile.info(file).subtype == "FLOAT" and row["head"].startswith("vowel + speech")
    assert_equals_the_commands(row, file)
    # With the browser's processing on, the vowel would be louder, or fade.
    loudest = [np.percentile(np.abs(soundfile.read(each)[0]), 99.9) for each in (file, played)]
    assert loudest[0] == pytest.approx(loudest[1], rel=0.1)


def test_a_loud_microphone_gets_advice_at_once(server):
    soundfile.write("loud.wav", np.clip(20 * vowel(rate=RATE, seconds=3), -1, 1), RATE)
    fake = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
    with chromium(
        *fake, f"--use-file-for-fake-audio-capture={Path('loud.wav').resolve()}"
    ) as browser:
        page = opened(browser, server)
        page.get_by_role("button", name="Record", exact=True).click()
        expect(page.locator("#advice")).to_contain_text("Too loud")
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_be_hidden()
        assert not page.locator(".recording").count()


def test_other_hosts_origins_and_large_uploads_are_refused(server):
    port = server.rpartition(":")[2]
    for headers in (
        {"Host": f"example.test:{port}"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
    ):
        assert requests.post(f"{server}/recording", b"x", headers=headers).status_code == 403
    assert requests.get(server, headers={"Host": f"localhost:{port}"}).ok
    connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=30)
    connection.request("POST", "/page", headers={"Content-Length": str(2**30)})
    assert connection.getresponse().status == 413
    for body in (b"", b"{}\n", b"\xff\n"):
        assert requests.post(f"{server}/page", body).status_code == 400


def test_requests_at_the_same_time_get_their_own_pages(server):
    def ask(data):
        visit = {"date": "2026-01-01", "recordings": [{"name": "a.wav", "size": len(data)}]}
        form = json.dumps({"heading": {}, "visits": [visit]}).encode()
        return requests.post(f"{server}/page", form + b"\n" + data).json()["html"]

    files = [session(f"{hnr_db}.wav", hnr_db=hnr_db).read_bytes() for hnr_db in (10, 25)]
    alone = list(map(ask, files))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, files * 3)) == alone * 3 and alone[0] != alone[1]
