"""How the next game is run, and what its levels are called because of that."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from fake_unreal.core.formats.paths import folder_of, short_name


class Way(enum.Enum):
    """A way of running the game. All but PIE stand for a game's own process."""

    PIE = "pie"
    GAME = "game"
    COOKED = "cooked"


@dataclass(frozen=True)
class PlayOptions:
    """The editor's play settings."""

    # The number of the Play In Editor instance.
    instance: int = 0
    is_client: bool = False
    # Of a client: its server runs in this process too.
    has_server: bool = False
    # Without one, Python's request to play does nothing.
    has_viewport: bool = True
    way: Way = Way.PIE

    def package_in_game(self, package: str) -> str:
        """Return the name of the game's copy of a level. Payloads are keyed by it, so they fit only one way."""
        if self.way is Way.PIE:
            return f"{folder_of(package)}/UEDPIE_{self.instance}_{short_name(package)}"
        return package

    def cell_package(self, map_package: str, world_name: str, cell: str) -> str:
        """Return the package of a World Partition cell, before `package_in_game` is applied to it."""
        if self.way is Way.PIE:
            return f"/Memory/{world_name}_{cell}"
        if self.way is Way.COOKED:
            return f"{map_package}/_Generated_/{cell}"
        return f"{map_package}/{cell}"
