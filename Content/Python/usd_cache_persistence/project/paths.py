"""Where a project keeps things."""

from __future__ import annotations

import contextlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.uproject import UProject


@dataclass(frozen=True)
class Project:
    file: Path
    saved: Path

    @classmethod
    def at(cls, file: Path, headless: str = "") -> Project:
        saved = file.parent / "Saved"
        return cls(file, saved / "Headless" / headless if headless else saved)

    @cached_property
    def root(self) -> Path:
        return self.file.parent

    @property
    def sandboxed(self) -> bool:
        """Whether this is a headless run, which must leave the project's own files alone."""
        return self.saved.parent == self.root / "Saved" / "Headless"

    @property
    def content(self) -> Path:
        return (self.saved if self.sandboxed else self.root) / "Content"

    @cached_property
    def descriptor(self) -> UProject | None:
        """None if the file cannot be read, which only `doctor` and `install` need to say."""
        with contextlib.suppress(UsageError):
            return UProject(self.file)
        return None

    @property
    def version(self) -> str:
        """The engine's major and minor version, where the project tells it."""
        named = self.saved.name if self.sandboxed else self.descriptor.association if self.descriptor else ""
        return named if re.fullmatch(r"\d+\.\d+", named) else ""

    @cached_property
    def plugins(self) -> dict[str, str]:
        """The folder of each of the project's own plugins, by name."""
        found = {}
        for top in ("Plugins", *(self.descriptor.plugin_folders if self.descriptor else ())):
            seen = set()
            for folder, below, files in os.walk(self.root / top, followlinks=True):
                names = [name[: -len(".uplugin")] for name in files if name.lower().endswith(".uplugin")]
                found.update(dict.fromkeys(names, folder))
                if names or os.path.realpath(folder) in seen:
                    below.clear()
                seen.add(os.path.realpath(folder))
        return found

    @property
    def store(self) -> Path:
        return self.saved / "USDCachePersistence"

    @property
    def policy_file(self) -> Path:
        return self.config_file("DefaultUSDCachePersistence.ini")

    def config_file(self, name: str) -> Path:
        """In whichever letter case it has on disk."""
        folder = self.root / "Config"
        same = (file for file in folder.glob("*") if file.name.lower() == name.lower())
        return folder / name if (folder / name).exists() else next(same, folder / name)

    def lock(self, name: str, subject: str) -> Lock:
        return Lock(self.store / "locks" / f"{name}.lock", subject)

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(os.path.join(os.path.normcase(root), "") for root in (self.root, os.path.realpath(self.root)))

    def name_of(self, path: str | os.PathLike[str]) -> str:
        """A path as we store it: relative to the project if inside it, with forward slashes."""
        full = os.path.normpath(os.path.join(self.root, os.fspath(path).replace("\\", "/")))
        inside = next((prefix for prefix in self._prefixes if os.path.normcase(full).startswith(prefix)), "")
        return full[len(inside) :].replace("\\", "/")


def is_before_5_5(version: str) -> bool:
    return re.fullmatch(r"4\.\d+|5\.[0-4]", version) is not None


def find_project(given: str | None, start: Path) -> Path:
    """The `.uproject` that is given, is in the given folder, or is nearest above `start`."""
    place = Path(os.path.abspath(given or start))
    if given and not place.is_dir():
        if place.suffix.lower() != ".uproject" or not place.is_file():
            raise UsageError(f"{place} is not a .uproject file. Check --project.")
        return place
    for folder in (place,) if given else (place, *place.parents):
        found = sorted(file for file in folder.glob("*") if file.suffix.lower() == ".uproject")
        if len(found) > 1:
            raise UsageError(f"{folder} holds {len(found)} projects. Choose one with --project.")
        if found:
            return found[0]
    raise UsageError(f"There is no .uproject in {place}{'' if given else ' or above it'}. Name one with --project.")
