"""Packages on disk and in memory: where they are, what the asset registry knows, and loading and saving them.

`Packages` is the way in. The modules whose names start with `real_` deal with files that a real editor wrote.
"""

from fake_unreal.core.packages.packages import Packages

__all__ = ["Packages"]
