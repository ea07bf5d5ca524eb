"""One table at the end of a sweep."""

import os
import statistics
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voxpath.files import to_csv, write_atomically

_LIST = "VOXPATH_SWEEP"
"""Names a file in which jobs, wherever a launcher runs them, list their results."""


def record(folder: Path) -> None:
    if _LIST in os.environ:
        with open(os.environ[_LIST], "a", encoding="utf-8") as file:
            print(folder, file=file)


@contextmanager
def summarised() -> Iterator[None]:
    """Print and write the summary of all that the block records, if it ends well."""
    listed = Path(f".voxpath-sweep-{uuid.uuid4().hex}").resolve()
    os.environ[_LIST] = str(listed)
    try:
        yield
        if listed.exists():
            _summarise([Path(line) for line in listed.read_text("utf-8").splitlines()])
    finally:
        del os.environ[_LIST]
        listed.unlink(missing_ok=True)


def _summarise(folders: list[Path]) -> None:
    from voxpath.evaluation.results import read_results
    from voxpath.metrics import scales_in
    from voxpath.reports.tables import Table

    by_method: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for folder in sorted(folders, key=lambda path: int(path.name.partition("_")[0])):
        for method, own in read_results(folder).metrics.items():
            rated = [f"{scale}_{key}" for scale in scales_in(own)[:1] for key in ("r", "rmse")]
            keys = [key for key in (*rated, "uar", "auc", "matched_auc", "cost") if key in own]
            by_method[method].append({"run": folder.name} | {key: own[key] for key in keys})
    rows = []
    for method, runs in by_method.items():
        shared = [key for key in runs[0] if key != "run" and all(key in run for run in runs)]
        rows += [{"method": method} | run for run in runs]
        for name, statistic in (("mean", statistics.mean), ("SD", statistics.stdev)):
            if len(runs) > 1:
                values = {key: statistic([run[key] for run in runs]) for key in shared}
                rows.append({"method": method, "run": name} | values)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    path = folders[0].parent / "sweep.csv"
    write_atomically(path, to_csv(rows, columns).encode())
    print(f"\n{Table.of(rows, {key: key for key in columns}).text()}\n\nSweep: {path}")
