"""An earlier path, which only tests and benchmarks still import. Use `usd.budgeted_cache`."""

from fake_unreal.core.usd.budgeted_cache import BudgetedCache

__all__ = ["BudgetedCache"]
