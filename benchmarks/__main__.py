"""`python -m benchmarks [speed] [commands] [scale] [accuracy] [ratings] [repeatability] [app]`."""

import os
import platform
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

from tabulate import tabulate

SUITES = ("speed", "commands", "scale", "accuracy", "ratings", "repeatability", "app")

if __name__ == "__main__":
    names, data = sys.argv[1:] or ["speed"], Path(os.environ.get("VOXPATH_DATA", "data")).resolve()
    if not set(names) <= set(SUITES):
        sys.exit(__doc__)
    if names != ["scale"] and not all((data / name).is_dir() for name in ("svd", "voiced", "pvqd")):
        sys.exit(f"The benchmarks need svd/, voiced/ and pvqd/ in VOXPATH_DATA ({data}).")
    for variable in ("VOXPATH_CACHE", "MLFLOW_TRACKING_URI"):
        os.environ.pop(variable, None)
    os.environ["VOXPATH_DATA"] = str(data)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in names:
        suite = import_module(f"benchmarks.{name}")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            print(
                f"\n{tabulate(list(suite.rows()), suite.HEADER, 'github', disable_numparse=True)}",
                flush=True,
            )
