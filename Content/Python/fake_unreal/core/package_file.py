"""An earlier path, which only tests and benchmarks still import. Use `formats.own_package`."""

from fake_unreal.core.formats.own_package import Header, write

__all__ = ["Header", "write"]
