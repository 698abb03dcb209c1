"""Packages on disk and in memory: where they are, what the asset registry knows, and loading and saving them."""

from fake_unreal.core.packages.packages import Packages

__all__ = ["Packages"]
