"""An earlier path, which only tests and benchmarks still import. Use `usd.stage_actor`."""

import sys

from fake_unreal.core.usd import stage_actor

# Tests replace its functions, so this must be that very module.
sys.modules[__name__] = stage_actor
