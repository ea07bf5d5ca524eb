"""`python -m src.fit_segmenter` rewrites the shipped weights from the recordings in VOXPATH_DATA.

`python -m src.fit_segmenter check` leaves them alone. It fits three segmenters, each without one
third of the speakers and clips, and reports on those thirds. Its weights stay in `build/`, and serve
again until the code changes.
"""

import os
import sys
from pathlib import Path

from voxpath.cache import digest, to_bytes
from voxpath.corpora.base import data_folder
from voxpath.files import write_atomically
from voxpath.segmentation import network
from voxpath.versions import features_digest

from .check import Findings
from .clips import PARTS, load_pools
from .fit import fit, make_rows

SHARDS, STEPS, NETWORKS = 24, 4500, 2
NEEDED = ("svd", "voiced", "pvqd/task_times.csv", "pvqd/praat_avqi.csv", "coswara", "esc10")


def write_weights(path: Path, held_out: int | None) -> None:
    rows = make_rows(load_pools(data_folder(), held_out), SHARDS, os.cpu_count() or 1)
    write_atomically(path, to_bytes(fit(*rows, STEPS, NETWORKS)))


def check() -> None:
    findings = Findings()
    own_code = [path.read_text() for path in sorted(Path(__file__).parent.glob("*.py"))]
    code = digest(own_code, features_digest())[:12]
    for part in range(PARTS):
        network.WEIGHTS = Path(f"build/segmenter-{code}-{part}.safetensors")
        if not network.WEIGHTS.exists():
            write_weights(network.WEIGHTS, part)
        network.load_weights.cache_clear()
        findings.add(data_folder(), part)
        if part == 0:
            print(f"The third on which no threshold was chosen:\n{findings.table()}\n")
    print(f"All three:\n{findings.table()}")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["check"]):
        sys.exit(__doc__)
    if lacking := [name for name in NEEDED if not (data_folder() / name).exists()]:
        sys.exit(f"{data_folder()} lacks {', '.join(lacking)}")
    if sys.argv[1:]:
        check()
    else:
        write_weights(network.WEIGHTS, None)
