"""`python -m src.train ARGS` is `voxpath train ARGS`, run from this checkout."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # First on the path, or `dvc exp run --temp` would run the workspace's code and not its own copy.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from voxpath.cli.main import main

    sys.exit(main(["train", *sys.argv[1:]]))
