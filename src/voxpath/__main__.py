"""`python -m voxpath`."""

from voxpath.cli.main import main

raise SystemExit(main())
