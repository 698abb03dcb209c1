"""Where a project keeps things."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.uproject import UProject
from usd_cache_persistence.project.plugins import PluginSearch, folders_in_environment

# A stage actor takes a root layer that starts with this as USD's own identifier, and any other as a file's path.
BY_IDENTIFIER = "@identifier:"
_STAGE_URI = re.compile(rf"(?:{BY_IDENTIFIER})?[A-Za-z][A-Za-z0-9+.-]+://")


@dataclass(frozen=True)
class Project:
    """An Unreal project on disk: its `.uproject` file, and the folder that serves as its `Saved`."""

    file: Path
    saved: Path

    @classmethod
    def at(cls, file: Path, headless: str = "") -> Project:
        """Return the project of a `.uproject`. With an engine version for `headless`, return its sandbox."""
        saved = file.parent / "Saved"
        return cls(file, saved / "Headless" / headless if headless else saved)

    @cached_property
    def root(self) -> Path:
        return self.file.parent

    @cached_property
    def sandboxed(self) -> bool:
        """Whether this is a headless run, which must leave the project's own files alone."""
        return self.saved.parent == self.root / "Saved" / "Headless"

    @cached_property
    def content(self) -> Path:
        """The folder that is mounted as /Game."""
        return (self.saved if self.sandboxed else self.root) / "Content"

    @cached_property
    def store(self) -> Path:
        """The folder of our own local files."""
        return self.saved / "USDCachePersistence"

    @property
    def policy_file(self) -> Path:
        return self.config_file("DefaultUSDCachePersistence.ini")

    def config_file(self, name: str) -> Path:
        """Return the path of a file in `Config`, in whichever letter case it has on disk."""
        folder = self.root / "Config"
        if not (folder / name).exists():
            for file in folder.glob("*"):
                if file.name.lower() == name.lower():
                    return file
        return folder / name

    @cached_property
    def descriptor(self) -> UProject | None:
        """The `.uproject`, or None if it cannot be read, which only `doctor` and `install` need to say."""
        try:
            return UProject(self.file)
        except UsageError:
            return None

    @property
    def version(self) -> str:
        """The engine's major and minor version. Empty if the project does not tell it, as on a source build."""
        if self.sandboxed:
            named = self.saved.name
        else:
            named = self.descriptor.association if self.descriptor else ""
        return named if re.fullmatch(r"\d+\.\d+", named) else ""

    @cached_property
    def plugin_search(self) -> PluginSearch:
        named = self.descriptor.plugin_folders if self.descriptor else []
        return PluginSearch(self.root, [*named, *folders_in_environment()])

    @cached_property
    def plugins(self) -> dict[str, str]:
        """The folder of each of the project's own plugins, by name. Of namesakes, the one that the engine loads."""
        return {loaded.name: loaded.folder for loaded, *_ in self.plugin_search.by_name()}

    def lock(self, name: str, subject: str) -> Lock:
        """Return one of the project's locks. `subject` is what a message calls the thing that it guards."""
        return Lock(self.store / "locks" / f"{name}.lock", subject)

    def name_of(self, path: str | os.PathLike[str]) -> str:
        """Return a path as we store it: with forward slashes, and relative to the project if it is inside it."""
        if isinstance(path, str) and is_stage_uri(path):
            return path.removeprefix(BY_IDENTIFIER)
        full = os.path.normpath(os.path.join(self.root, os.fspath(path).replace("\\", "/")))
        comparable = os.path.normcase(full)
        for prefix in self._root_prefixes:
            if comparable.startswith(prefix):
                return full[len(prefix) :].replace("\\", "/")
        return full.replace("\\", "/")

    def has_stage(self, stage: str) -> bool:
        """Tell whether a stage's file is on this machine. Of a URI only a resolver knows, so it is worth trying."""
        return is_stage_uri(stage) or os.path.isfile(os.path.join(self.root, stage))

    @cached_property
    def _root_prefixes(self) -> tuple[str, ...]:
        """The project may have been reached through a link."""
        return tuple(os.path.join(os.path.normcase(root), "") for root in (self.root, os.path.realpath(self.root)))


def is_stage_uri(stage: str) -> bool:
    """Tell a stage such as `ayon://project/set` from a file. A stage actor has it with a prefix."""
    return "://" in stage and _STAGE_URI.match(stage) is not None


def is_before_5_5(version: str) -> bool:
    """Whether an engine of this version has the budgeted cache. False if the version is not known."""
    return re.fullmatch(r"4\.\d+|5\.[0-4]", version) is not None


def find_project(given: str | None, start: Path) -> Path:
    """Return the `.uproject` that is given, is in the given folder, or else is nearest above `start`."""
    place = Path(os.path.abspath(given or start))
    if not given:
        for folder in (place, *place.parents):
            if file := _project_in(folder):
                return file
        raise UsageError(f"There is no .uproject in {place} or above it. Name one with --project.")
    if place.is_dir():
        if file := _project_in(place):
            return file
        raise UsageError(f"There is no .uproject in {place}. Name one with --project.")
    if place.suffix.lower() != ".uproject" or not place.is_file():
        raise UsageError(f"{place} is not a .uproject file. Check --project.")
    return place


def _project_in(folder: Path) -> Path | None:
    found = [file for file in folder.glob("*") if file.suffix.lower() == ".uproject"]
    if len(found) > 1:
        raise UsageError(f"{folder} holds {len(found)} projects. Choose one with --project.")
    return found[0] if found else None
