"""From dropping a recording into a running app to its page, in Chromium."""

import shutil
import statistics
import subprocess
import time

import soundfile
from playwright.sync_api import sync_playwright

from benchmarks.timing import VOXPATH, long_session, recordings, show
from voxpath.corpora.pvqd import Pvqd

HEADER = ("Input", "The first", "Median", "Slowest")
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def rows():
    sessions = sorted(
        Pvqd().folder.glob("*.flac"), key=lambda f: abs(soundfile.info(f).duration - 25)
    )
    inputs = {
        "Ten PVQD sessions of about 25 s": sessions[:10],
        "Five SVD vowels": recordings("svd")[:5],
        "A session of 10 min": [long_session(600)],
    }
    command = [*VOXPATH, "app", "--port", "0", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            url = server.stdout.readline().split()[-1]
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=OFFLINE
            )
            for name, files in inputs.items():
                times = [_seconds_to_page(browser, url, file) for file in files]
                yield name, *map(show, (times[0], statistics.median(times), max(times)))
        finally:
            server.terminate()


def _seconds_to_page(browser, url, file):
    with browser.new_page() as page:
        page.goto(url)
        start = time.perf_counter()
        page.locator("[type=file]").set_input_files(file)
        page.wait_for_function("() => !document.querySelector('#result').hidden")
        return time.perf_counter() - start
