"""An earlier path, which only tests and benchmarks still import. Use `levels.world` and `play.play_session`."""

from fake_unreal.core.levels.world import World
from fake_unreal.core.persistence.plugin import MANAGER_CLASS as MANAGER
from fake_unreal.core.play.play_session import PlaySession as Worlds

__all__ = ["MANAGER", "World", "Worlds"]

# A test reaches the runtime by this name.
Worlds._session = property(lambda self: self._runtime)  # type: ignore[attr-defined]
