"""`python -m discern_core` is `discern`."""

from discern_core.cli import main

raise SystemExit(main())
