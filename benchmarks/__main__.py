"""`python -m benchmarks [SUITE...]`, or `all`. Without any, `speed` and `scale`."""

import os
import platform
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

from tabulate import tabulate

TIMES = ("speed", "scale", "commands", "interfaces", "app", "libraries")
RESULTS = (
    "accuracy",
    "ratings",
    "experiments",
    "papers",
    "sessions",
    "agreement",
    "repeatability",
    "generated",
    "verdict",
)
SUITES = (*TIMES, *RESULTS)
SYNTHETIC = ("scale", "generated", "verdict")
"""These need no corpus."""

if __name__ == "__main__":
    names, data = sys.argv[1:], Path(os.environ.get("VOXPATH_DATA", "data")).resolve()
    if not set(names) <= {*SUITES, "all"}:
        sys.exit(f"{__doc__}\nThe suites: {', '.join(SUITES)}")
    wanted = SUITES if "all" in names else names or ["speed", "scale"]
    if not all((data / name).is_dir() for name in ("svd", "voiced", "pvqd")):
        lack = f"Only {', '.join(SYNTHETIC)} run without svd/, voiced/ and pvqd/ in {data}."
        if not set(names) <= {*SYNTHETIC, "all"}:
            sys.exit(lack)
        print(lack, file=sys.stderr)
        wanted = [name for name in names if name in SYNTHETIC] or SYNTHETIC
    if "all" in names and not all((data / name).is_dir() for name in ("coswara", "esc10")):
        print(f"The suite sessions needs coswara/ and esc10/ in {data}.", file=sys.stderr)
        wanted = [name for name in wanted if name != "sessions"]
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    cache = os.environ.pop("VOXPATH_CACHE", "")
    cache = cache and str(Path(cache).expanduser().resolve())
    os.environ["VOXPATH_DATA"] = str(data)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in wanted:
        os.environ["VOXPATH_CACHE"] = cache if name in RESULTS else ""  # times start from nothing
        suite = import_module(f"benchmarks.{name}")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            table = tabulate(list(suite.rows()), suite.HEADER, "github", disable_numparse=True)
        print(f"\n{name}\n\n{table}", flush=True)
