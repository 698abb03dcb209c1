"""An earlier path, which only tests and benchmarks still import. Use `persistence.tag_writer`."""

from fake_unreal.core.persistence.tag_writer import tag

__all__ = ["tag"]
