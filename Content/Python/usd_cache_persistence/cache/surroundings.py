"""What only the project's files show of a cache: the other caches, its stage actors, and its folder."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from usd_cache_persistence.cache.files import directory_of
from usd_cache_persistence.cache.source import CacheClass, saved_cache
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.usd_exports import BUDGETED, DIRECTORY, SavedCache
from usd_cache_persistence.project.content import Content, Saved
from usd_cache_persistence.project.paths import Project

IN_MEMORY_STAGE = "@identifier:"


@dataclass(frozen=True)
class CacheRow:
    path: str
    kind: str
    # None if its package cannot be read.
    entries: int | None
    default: bool


class Actor(NamedTuple):
    map: str
    root_layer: str
    # Empty if it names none, and so takes the default.
    cache: str
    has_options: bool
    file: str

    @property
    def has_stage(self) -> bool:
        return bool(self.root_layer) and not self.root_layer.startswith(IN_MEMORY_STAGE)


def caches_of(content: Content) -> list[Saved]:
    return [saved for saved in content.notable if saved.class_name in (BUDGETED, DIRECTORY)]


def actors_of(content: Content) -> list[Actor]:
    notable = content.notable
    return sorted(Actor(s.map or s.package, a[0], a[1], a[2], s.file) for s in notable for a in s.actors)


def unreadable_of(content: Content) -> dict[str, list[str]]:
    """The packages that cannot be read, by their problem."""
    found: dict[str, list[str]] = {}
    for saved in content.notable:
        if saved.problem:
            found.setdefault(saved.problem, []).append(saved.package)
    return found


def is_here(project: Project, stage: str) -> bool:
    return os.path.isfile(os.path.join(project.root, stage))


class Surroundings:
    """Each part is worked out when first asked for, and the first walks the project's content."""

    def __init__(self, workspace: Workspace, paths: dict[str, str]) -> None:
        self._workspace, self._paths = workspace, paths
        self._content, self._directory = workspace.content, workspace.source.directory

    @cached_property
    def others(self) -> dict[str, SavedCache | None]:
        own = self._workspace.path.lower()
        return {
            saved.package: saved_cache(saved.file) for saved in caches_of(self._content) if saved.package.lower() != own
        }

    def caches(self) -> list[CacheRow]:
        sizes = {path: saved and len(saved.paths) for path, saved in self.others.items()}
        default, rows = self._workspace.policy_file.default_cache.lower(), []
        for saved in caches_of(self._content):
            kind = CacheClass.BUDGETED if saved.class_name == BUDGETED else CacheClass.DIRECTORY
            entries = sizes.get(saved.package, len(self._paths))
            rows.append(CacheRow(saved.package, kind.value, entries, saved.package.lower() == default))
        return rows

    def sharing_caches(self) -> list[str]:
        """A rescan goes through subfolders, so a folder inside another is shared too."""
        own = f"{self._directory.lower()}/"
        folders = {path: f"{directory_of(path, saved).lower()}/" for path, saved in self.others.items() if saved}
        shared = (path for path, its in folders.items() if its.startswith(own) or own.startswith(its))
        return [path for path in shared if "/" not in (own, folders[path])]

    @cached_property
    def tracked_elsewhere(self) -> dict[str, str]:
        """The other cache that tracks a package, by the package's name in lower case."""
        others = ((cache, saved.paths.values()) for cache, saved in self.others.items() if saved)
        return {package_of(path).lower(): cache for cache, paths in others for path in paths}

    @cached_property
    def untracked(self) -> dict[str, Saved]:
        """The files in the cache's folder that no cache tracks, by object path."""
        found = self._content.under(self._directory) if self._directory else []
        tracked = [package_of(path).lower() for path in self._paths.values()]
        taken = {*tracked, *self.tracked_elsewhere, self._workspace.path.lower()}
        return {
            s.path: s for s in found if s.package.lower() not in taken and s.class_name not in (BUDGETED, DIRECTORY)
        }

    def is_mismatched(self, hash: str) -> bool:
        """For an entry inside the folder. An asset of another hash may be there by hand, or by design."""
        paths = self._paths
        saved = self._content.get(package_of(paths[hash]))
        if saved is None or saved.original_hash in ("", hash) or paths.get(saved.original_hash) == paths[hash]:
            return False
        # An instance that was made to suit a mesh's UV sets carries the hash of its parent.
        parents = map(self._content.get, saved.references) if saved.class_name.startswith("MaterialInstance") else ()
        return not any(parent and parent.original_hash == saved.original_hash for parent in parents)

    def broken_references(self) -> dict[str, list[str]]:
        """The packages that refer to each generated asset that is gone."""
        caches = {saved.package for saved in caches_of(self._content)}
        referred = self._content.referred_in(self._directory) if self._directory else {}
        gone = (
            referred.keys() - {saved.package.lower() for saved in self._content.under(self._directory)}
            if referred
            else ()
        )
        return {name: users for name in sorted(gone) if (users := [u for u in referred[name] if u not in caches])}

    @cached_property
    def actors(self) -> list[Actor]:
        """Those that open a stage with this cache."""
        own, default = self._workspace.path.lower(), self._workspace.policy_file.default_cache
        return [a for a in actors_of(self._content) if a.has_stage and (a.cache or default).lower() == own]

    def stage_of(self, actor: Actor) -> str:
        return self._workspace.finder.expand(actor.root_layer.replace("*", "\0").replace("?", "\0"))[0]

    @cached_property
    def absent_actors(self) -> list[Actor]:
        """Those whose root layer is not on this machine, so that nobody here can tell what they need."""
        return [actor for actor in self.actors if not is_here(self._workspace.project, self.stage_of(actor))]

    def unreadable(self) -> dict[str, list[str]]:
        return unreadable_of(self._content)
