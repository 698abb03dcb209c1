"""The project as it is now, which is what a save from another day is judged against."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.renames import Renames
from usd_cache_persistence.world.rules import Rule
from usd_cache_persistence.world.settings import Classes, Settings


@dataclass(frozen=True)
class CurrentProject:
    settings: Settings
    # The editor's answers about classes if there is an editor, and otherwise those of `files`.
    classes: Classes
    files: ProjectFiles
    redirects: list[Rule]
    # The engine's version. Empty if it is not known.
    engine: str = ""

    def renames(self, own_rules: Iterable[Rule] = ()) -> Renames:
        """Return the renames of the project's redirects and redirectors, with the user's own rules before them."""
        return Renames([*own_rules, *self.redirects], self.files.redirected, self.classes.descends)
