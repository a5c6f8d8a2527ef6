"""`python -m cardioid` is the `cardioid` command."""

import sys

from .command import main

sys.exit(main())
