"""An earlier path, which only tests and benchmarks still import. Use `usd.directory_cache`."""

from fake_unreal.core.usd.directory_cache import DirectoryCache

__all__ = ["DirectoryCache"]
