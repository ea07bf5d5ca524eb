import json
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import background, command, free_port, tracked_runs, voxpath_cli

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture
def page():
    offline = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=[*offline, "--no-proxy-server"]
        )
        yield browser.new_page(viewport={"width": 1400, "height": 900})
        browser.close()


def test_the_reports_show_every_figure_and_load_nothing(page, project, vowel_file):
    voxpath_cli(
        "report",
        project / "results/demo/acoustic",
        vowel_file,
        vowel_file.with_stem("synthetic-001"),
        "-o",
        "p.html",
    )
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for path in (project / "results/demo/report.html", Path("p.html").resolve()):
        page.goto(path.as_uri())
        assert page.evaluate(
            "document.images.length > 1 && [...document.images].every(i => i.naturalWidth)"
        )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert "not a medical device" in page.inner_text("footer")
    assert all(url.startswith(("file:", "data:")) for url in requested)
    assert page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") == 1


def test_the_mlflow_ui_compares_two_runs(page, project):
    port = free_port()
    runs = [run for run in tracked_runs(project)[1] if run.data.params["method"] == "svm"]
    keys, experiment = [run.info.run_id for run in runs], runs[0].info.experiment_id
    with background(
        command("ui", "--port", port), url=f"http://127.0.0.1:{port}/health", cwd=project
    ):
        page.goto(f"http://127.0.0.1:{port}/#/experiments/{experiment}/runs")
        expect(page.get_by_text("synthetic cv.folds=3").first).to_be_visible(timeout=60_000)
        query = f"runs={quote(json.dumps(keys))}&experiments={quote(json.dumps([experiment]))}"
        page.goto(f"http://127.0.0.1:{port}/#/compare-runs?{query}")
        expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible(timeout=60_000)
        expect(page.get_by_text("method.c", exact=True).first).to_be_attached()
