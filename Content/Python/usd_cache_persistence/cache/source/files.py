"""Reading a cache from the project's files. It needs no engine, and sees only what is saved."""

from __future__ import annotations

import functools
import os
from pathlib import Path

from usd_cache_persistence.cache.source.notes import recall_map
from usd_cache_persistence.cache.source.reader import Budgets, CacheClass, MapContents, Options, Source, directory_of
from usd_cache_persistence.errors import DamagedError, EditorNeededError, UsageError
from usd_cache_persistence.formats.names import is_transient, package_of
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.registry_data import read_main_asset
from usd_cache_persistence.formats.summary import PackageError, Problem
from usd_cache_persistence.formats.usd_exports import SavedCache, Stored, read_cache
from usd_cache_persistence.project.content import EXTERNAL_ACTORS, Content, Saved
from usd_cache_persistence.project.last_run import Known
from usd_cache_persistence.project.paths import Project, is_before_5_5


class FilesSource(Source):
    """`known` is what the last editor said about itself, which no file tells."""

    def __init__(self, project: Project, content: Content, path: str, known: Known) -> None:
        self._project = project
        self._content = content
        self._known = known
        self._place_of = functools.cache(content.place_of)
        self.path = path
        self.engine = known.version
        self.file = self._find_file()
        self.exists = self.file.exists()
        if self.exists:
            self._saved = self._read()
            self.budgeted = self._saved.budgets is not None
            self.directory = directory_of(path, self._saved)
            has_budgets = self.budgeted
        else:
            self._saved = SavedCache({})
            has_budgets = is_before_5_5(known.version or "")
        self.cache_class = CacheClass.BUDGETED if has_budgets else CacheClass.DIRECTORY

    def _find_file(self) -> Path:
        folder, _, name = self.path.rpartition("/")
        place = self._place_of(folder)
        if not place:
            raise EditorNeededError(f"{self.path} is not in the project's own content.")
        file = Path(place, f"{name}.uasset")
        if file.exists():
            return file
        in_another_case = self._content.get(self.path)
        return Path(in_another_case.file) if in_another_case else file

    def _read(self) -> SavedCache:
        try:
            return read_package(self.file, self._cache_in)
        except PackageError as error:
            message = f"{self.file} is {error.problem.value}."
            if error.problem is Problem.LFS:
                # An editor can do no more with a pointer than we can.
                raise DamagedError(message) from None
            raise EditorNeededError(message) from None

    def _cache_in(self, package: Package) -> SavedCache:
        saved = read_cache(package)
        if saved is not None:
            return saved
        _, class_path = read_main_asset(package.summary)
        kind = class_path.rpartition(".")[2] or "package without an asset"
        if kind == "ObjectRedirector":
            raise EditorNeededError(f"{self.path} is a redirector. Name the cache by its new path.")
        raise UsageError(f"{self.path} is a {'map' if kind == 'World' else kind}, not a USD asset cache.")

    def tracked(self) -> dict[str, str]:
        return self._saved.paths

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        """An entry in the engine's own content is left out, since nothing is known of its file."""
        if not self.directory:
            return {}
        listing_of = functools.cache(_names_in)
        files = {}
        # This loop runs for every entry, in every command.
        for hash, path in tracked.items():
            folder, _, name = path.partition(".")[0].rpartition("/")
            place = self._place_of(folder)
            if place:
                file_name = f"{name}.uasset"
                files[hash] = f"{place}/{file_name}"
                # The engine finds a package in any letter case, on every system.
                if file_name not in listing_of(place) and (found := self._content.get(package_of(path))):
                    files[hash] = found.file.replace("\\", "/")
            elif is_transient(path) or not path:
                files[hash] = ""
        return files

    def marks(self) -> dict[str, tuple[int, int, int]]:
        return self._content.marks_in(self.directory) if self.directory else {}

    def classes(self) -> dict[str, str]:
        if not self.directory:
            return {}
        return {saved.path: saved.class_name for saved in self._content.under(self.directory) if saved.class_name}

    def referencers(self, path: str) -> list[str]:
        return self._content.referencers(package_of(path))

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

    def maps_using(self) -> list[str]:
        referrers = map(self._content.get, self._content.referencers(self.path))
        return sorted({saved.map for saved in referrers if saved and saved.map})

    def map_files(self, package: str) -> list[Path]:
        files = []
        for level in self._levels_of(package):
            files.append(Path(level.file))
            files += self._stage_actor_files(level.package)
        return files

    def _levels_of(self, package: str) -> list[Saved]:
        """Return a map, and the maps that it refers to directly."""
        saved = self._content.get(package)
        if saved is None or saved.class_name != "World":
            return []
        levels = {saved.package: saved}
        for referred in map(self._content.get, saved.references):
            if referred and referred.class_name == "World":
                levels[referred.package] = referred
        return list(levels.values())

    def _stage_actor_files(self, level: str) -> list[Path]:
        """Return the files of a World Partition level's stage actors, each of which is a package of its own."""
        mount, _, rest = level[1:].partition("/")
        folder = f"/{mount}{EXTERNAL_ACTORS}{rest}/".lower()
        with_actors = (saved for saved in self._content.notable if saved.actors)
        return [Path(saved.file) for saved in with_actors if saved.package.lower().startswith(folder)]

    def read_map(self, package: str, digests: list[str]) -> MapContents:
        """A file omits the options that are at their defaults, so this is what an editor last read from these files."""
        uses = recall_map(self._project, package, digests, self._known.options)
        if uses is None:
            raise EditorNeededError
        return MapContents(uses, unloaded=0, has_file=True, unsaved=False)


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return set()
