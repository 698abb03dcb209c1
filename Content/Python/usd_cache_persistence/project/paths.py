"""Where a project keeps things."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.errors import UsageError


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
