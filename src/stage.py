"""`python -m src.stage NAME ARGS` runs a step of `dvc.yaml` from this checkout."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from voxpath.cli.stages import main

    sys.exit(main())
