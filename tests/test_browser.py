import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import chromium
from tests.helpers import SMALL, background, command, free_port, read_csv, voxpath_cli


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 1400, "height": 900})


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
            "document.images.length > 0 && [...document.images].every(i => i.naturalWidth)"
        )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert "not a medical device" in page.inner_text("footer")
    assert all(url.startswith(("file:", "data:")) for url in requested)
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1


def test_the_printed_address_leads_to_roc_reject_rate_and_wilcoxon_p(page, project):
    shutil.copytree(project / "data", "data")
    options = ("train", *SMALL, "method=[acoustic,svm]")
    trained = voxpath_cli(*options, env={"VOXPATH_CACHE": str(project / ".voxpath-cache")})
    metrics = json.loads(Path("results/demo/metrics.json").read_text())
    tests = {(r["method"], r["rival"]): r for r in read_csv("results/demo/comparison.csv")}
    port = free_port()
    expect.set_options(timeout=60_000)
    with background(
        command("ui", "--port", port),
        url=f"http://127.0.0.1:{port}/health",
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        address = server.stdout.readline().split()[-1]
        assert trained.stdout.split()[-1] == address.replace(f":{port}/", ":5000/")
        page.goto(address)
        expect(page.get_by_role("link", name=re.compile(r"^svm \("))).to_be_in_viewport()
        for name in ("uar", "auc", "reject_rate"):
            expect(page.get_by_text(name, exact=True)).to_be_in_viewport()
            expect(page.get_by_text(str(metrics["svm"][name])[:6]).first).to_be_in_viewport()

        page.locator("label:has(input[value=CHART])").click()
        roc, _, referred, wilcoxon = (page.locator(".js-plotly-plot").nth(i) for i in range(4))
        expect(roc.locator(".scatterlayer .js-line")).to_have_count(6)  # each raw and smoothed
        expect(referred).to_contain_text(f"{metrics['svm']['reject_rate']:.2f}")
        wilcoxon.scroll_into_view_if_needed()
        expect(wilcoxon).to_contain_text(f"{float(tests['svm', 'demographics']['wilcoxon_p']):.2f}")

        page.locator("label:has(input[value=TABLE])").click()
        for name in ("acoustic", "svm"):
            row = page.get_by_role("row").filter(has_text=f"{name} (")
            row.get_by_role("checkbox").first.click()
        page.get_by_text("Compare", exact=True).click()
        expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible()
        page.get_by_text("roc.svg", exact=True).dispatch_event("click")
        page.wait_for_function(
            "new Set([...document.images].filter(i => i.naturalWidth && "
            "i.src.startsWith('blob:')).map(i => i.src)).size == 2"
        )
