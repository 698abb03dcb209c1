"""Level Streaming Persistence: what its manager remembers of a level's objects, and the bytes that it saves."""

from fake_unreal.core.persistence.manager import Manager

__all__ = ["Manager"]
