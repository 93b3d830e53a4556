"""`python -m shoal` is the `shoal` command."""

import sys

from ._cli import main

sys.exit(main())
