"""The map that is open in the editor."""

from __future__ import annotations

import itertools

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages import Packages


class EditorLevels:
    """The open map with its sublevels, and the selected actors. There is always a map, even in a commandlet."""

    def __init__(self, packages: Packages) -> None:
        self._packages = packages
        self._runtime = packages.runtime
        # The world of the map, and then that of each sublevel.
        self.worlds: list[Obj] = []
        self.selected_actors: list[Obj] = []

    @property
    def world(self) -> Obj:
        """The world of the open map."""
        return self.worlds[0]

    def actors(self) -> list[Obj]:
        """Return the loaded actors of the map and its sublevels, transient ones too."""
        return [actor for world in self.worlds for actor in world.state.actors()]

    def give_unique_label(self, actor: Obj, wanted: str) -> None:
        """Label a new actor as the editor does: `Rock`, `Rock2`, `Rock3`."""
        taken = {other.props.get(hidden.LABEL) for other in self.actors() if other is not actor}
        labels = itertools.chain([wanted], (f"{wanted}{number}" for number in itertools.count(2)))
        actor.props[hidden.LABEL] = next(label for label in labels if label not in taken)

    def open_blank(self, package: str = "/Temp/Untitled") -> None:
        """Replace the open map with a new and unsaved one."""
        self._close()
        self.worlds = [self._packages.create(package, class_paths.WORLD)]

    def open(self, package: str) -> bool:
        """Open a saved map, and the stages of its actors. Like the engine, this drops unsaved changes in silence."""
        if not self._packages.files.is_whole_map(package):
            return False
        self._close()
        world = self._packages.load(package)
        if world is None:
            self.open_blank()
            return False
        sublevels = map(self._packages.load, world.state.streaming)
        world.state.open_sublevels = list(filter(None, sublevels))
        self.worlds = [world, *world.state.open_sublevels]
        for actor in self.actors():
            if actor.state:
                actor.state.entered_level()
        return True

    def _close(self) -> None:
        for actor in self.actors():
            if actor.state:
                actor.state.left_level()
        for world in self.worlds:
            self._packages.discard(world.package)
        self.selected_actors = []
        self._runtime.transactions.reset()
        if self.worlds:
            self._runtime.objects.collect()
