"""`python -m usd_cache_persistence` is `ucp`."""

import sys

from usd_cache_persistence.cli.main import main

sys.exit(main())
