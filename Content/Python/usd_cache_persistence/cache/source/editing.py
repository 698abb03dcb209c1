"""Changing packages in an editor's memory. Nothing here saves one: only a transaction can do that."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from usd_cache_persistence.formats.asset_settings import Settings
from usd_cache_persistence.formats.placed_meshes import PlacedMesh


class Repointing(NamedTuple):
    """How to relink one package. The earlier revisions are named by their packages, in lower case."""

    # The object path of the current revision of each.
    successors: Mapping[str, str]
    # The meshes whose successor is known to have its materials in other slots.
    rearranged: Collection[str]
    # What the package's file says that it places. In memory, a reference to a missing asset is only None.
    placed: Sequence[PlacedMesh]


class Repointed(NamedTuple):
    """What relinking did to one package in memory."""

    changed: bool
    # The meshes that were left on a component, because it overrides materials and their successor has other slots.
    kept_meshes: Collection[str]


class Loaded(Protocol):
    """Some packages that are in memory in order to be changed."""

    # Those that the editor could not load.
    failed: Collection[str]

    def repoint(self, repointings: Mapping[str, Repointing]) -> dict[str, Repointed]:
        """Point packages at current revisions, wherever Python can reach a reference."""

    def set_settings(self, path: str, settings: Settings) -> None:
        """Change the settings of the asset at an object path."""

    def set_stage_actors_cache(self, package: str, actors: Collection[str], old: str, new: str) -> None:
        """Give another cache to the stage actors that have the `old` one. The file says so of those named `actors`."""

    def let_go(self) -> None:
        """Stop holding the packages, once they have been saved, so that they can be unloaded."""

    def saved_along_with(self, package: str) -> list[str]:
        """Return the other packages that the engine would write if it saved this one now."""


class Editing(Protocol):
    """An editor's part in rewriting levels and assets."""

    def in_an_unsaved_level(self, names: Collection[str]) -> list[str]:
        """Return those of the packages that belong to the open level, if closing that would lose changes."""

    def level_closed(self, names: Collection[str]) -> AbstractContextManager[None]:
        """If any of the packages belongs to the open level, switch to an empty level until the block ends."""

    def may_unload(self, cache: str) -> bool:
        """Tell whether a cache can be taken out of memory now, without crashing the editor."""

    def loaded(self, names: Sequence[str]) -> AbstractContextManager[Loaded]:
        """Load packages in this order. When the block ends, what was not saved is discarded, and they are unloaded."""
