"""The project's files as a source. It needs no engine, and sees only what is saved."""

from __future__ import annotations

import functools
import os
from pathlib import Path

from usd_cache_persistence.cache.local import recall_map
from usd_cache_persistence.cache.source import Budgets, CacheClass, MapContents, Options, Source
from usd_cache_persistence.errors import DamagedError, EditorNeededError, UsageError
from usd_cache_persistence.formats.names import is_transient, package_of
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.summary import PackageError, Problem
from usd_cache_persistence.formats.usd_exports import SavedCache, Stored, read_cache
from usd_cache_persistence.project.content import EXTERNAL_ACTORS, Content
from usd_cache_persistence.project.last_run import Known
from usd_cache_persistence.project.paths import Project, is_before_5_5


def directory_of(path: str, saved: SavedCache) -> str:
    return "" if saved.budgets else saved.directory or path.rpartition("/")[0] + "/UsdAssets"


class FilesSource(Source):
    def __init__(self, project: Project, content: Content, path: str, known: Known) -> None:
        self._project, self._content, self._known = project, content, known
        self._place_of = functools.cache(content.place_of)
        self.path, self.engine = path, known.version
        place = self._place_of(path.rpartition("/")[0])
        if not place:
            raise EditorNeededError(f"{path} is not in the project's own content.")
        self.file = Path(place, f"{path.rpartition('/')[2]}.uasset")
        if not self.file.exists() and (found := content.get(path)):
            self.file = Path(found.file)
        self.exists = self.file.exists()
        self._saved = self._read() if self.exists else SavedCache({})
        self.budgeted = self._saved.budgets is not None
        self.directory = directory_of(path, self._saved) if self.exists else ""
        old = self.budgeted if self.exists else is_before_5_5(known.version or "")
        self.cache_class = CacheClass.BUDGETED if old else CacheClass.DIRECTORY

    def _read(self) -> SavedCache:
        try:
            saved, assets = read_package(self.file, lambda package: (read_cache(package), package.assets(tags=False)))
        except PackageError as error:
            # An editor can do no more with a pointer than we can.
            failure = DamagedError if error.problem is Problem.LFS else EditorNeededError
            raise failure(f"{self.file} is {error.problem.value}.") from None
        if saved is None:
            kind = assets[0].class_path.rpartition(".")[2] if assets else "package without an asset"
            if kind == "ObjectRedirector":
                raise EditorNeededError(f"{self.path} is a redirector.")
            raise UsageError(f"{self.path} is a {'map' if kind == 'World' else kind}, not a USD asset cache.")
        return saved

    def tracked(self) -> dict[str, str]:
        return self._saved.paths

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        """An entry in the engine's own content is left out, since nothing is known of its file."""
        files = {}
        for hash, path in tracked.items() if self.directory else ():
            folder, _, name = path.partition(".")[0].rpartition("/")
            if place := self._place_of(folder):
                files[hash] = f"{place}/{name}.uasset"
            elif is_transient(path) or not path:
                files[hash] = ""
        for folder in {file.rpartition("/")[0] for file in files.values() if file}:
            self._respell(folder, files, tracked)
        return files

    def _respell(self, folder: str, files: dict[str, str], tracked: dict[str, str]) -> None:
        """The engine finds a package in any letter case, on every system."""
        there = {f"{folder}/{name}" for name in os.listdir(folder)} if os.path.isdir(folder) else ()
        for hash, file in files.items():
            if file not in there and file.rpartition("/")[0] == folder:
                found = self._content.get(package_of(tracked[hash]))
                files[hash] = found.file.replace("\\", "/") if found else file

    def marks(self) -> dict[str, tuple[int, int, int]]:
        return self._content.marks_in(self.directory) if self.directory else {}

    def classes(self) -> dict[str, str]:
        found = self._content.under(self.directory) if self.directory else ()
        return {saved.path: saved.class_name for saved in found if saved.class_name}

    def referencers(self, path: str) -> list[str]:
        return self._content.referencers(path.partition(".")[0])

    def budgets(self) -> Budgets | None:
        return Budgets(*self._saved.budgets) if self._saved.budgets else None

    def stored(self) -> dict[str, Stored]:
        return self._saved.stored

    def in_use(self) -> None:
        return None

    def unsaved(self) -> None:
        return None

    def default_options(self) -> Options | None:
        return self._known.options

    def _maps(self, packages: list[str]) -> list[str]:
        return sorted({saved.map for saved in map(self._content.get, packages) if saved and saved.map})

    def maps_using(self) -> list[str]:
        return self._maps(self._content.referencers(self.path))

    def map_files(self, package: str) -> list[Path]:
        own = self._content.get(package)
        if own is None or own.class_name != "World":
            return []
        levels = {level.package: level for level in (own, *filter(None, map(self._content.get, own.references)))}
        files = []
        for name, level in levels.items():
            if level.class_name == "World":
                mount, _, rest = name[1:].partition("/")
                inside = f"/{mount}{EXTERNAL_ACTORS}{rest}/".lower()
                actors = (
                    each for each in self._content.notable if each.actors and each.package.lower().startswith(inside)
                )
                files += [Path(each.file) for each in (level, *actors)]
        return files

    def read_map(self, package: str, digests: list[str]) -> MapContents:
        """A file lacks the options that are at their defaults, so this is as an editor last read the same files."""
        uses = recall_map(self._project, package, digests, self._known.options)
        if uses is None:
            raise EditorNeededError
        return MapContents(uses, 0, has_file=True, unsaved=False)
