"""An earlier path, which only tests and benchmarks still import. Use the modules of `persistence`."""

from fake_unreal.core.persistence.payload import Writer
from fake_unreal.core.persistence.records import LevelRecords, Record

__all__ = ["LevelRecords", "Record", "Writer"]
