"""An earlier path, which only tests and benchmarks still import. Use `usd.translate`."""

import sys

from fake_unreal.core.usd import translate

# Tests replace its functions, so this must be that very module.
sys.modules[__name__] = translate
