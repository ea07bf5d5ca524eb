"""From dropping a session into a running app to its page, in Chromium."""

import shutil
import statistics
import subprocess
import time

import soundfile
from playwright.sync_api import sync_playwright

from benchmarks.timing import VOXPATH, show
from voxpath.corpora.pvqd import Pvqd

HEADER = ("Input", "The first", "Median", "Slowest")
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def rows():
    files = sorted(Pvqd().folder.glob("*.flac"), key=lambda f: abs(soundfile.info(f).duration - 25))
    command = [*VOXPATH, "app", "--port", "0", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            url, times = server.stdout.readline().split()[-1], []
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=OFFLINE
            )
            for file in files[:10]:
                page = browser.new_page()
                page.goto(url)
                start = time.perf_counter()
                page.locator("[type=file]").set_input_files(file)
                page.wait_for_function("() => !document.querySelector('#result').hidden")
                times.append(time.perf_counter() - start)
                page.close()
        finally:
            server.terminate()
    summary = (times[0], statistics.median(times), max(times))
    yield "Ten PVQD sessions of about 25 s", *map(show, summary)
