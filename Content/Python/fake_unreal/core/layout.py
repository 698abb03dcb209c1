"""An earlier path, which only tests and benchmarks still import. Use `formats.layout`."""

from fake_unreal.core.formats.binary import string
from fake_unreal.core.formats.layout import Layout

__all__ = ["Layout", "string"]
