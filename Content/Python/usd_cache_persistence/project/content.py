"""Every saved package of a project and its plugins: its class, and what it refers to."""

from __future__ import annotations

import contextlib
import itertools
import operator
import os
import time
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from usd_cache_persistence.base.change_time import COARSE_STEP_NS, FINE_STEP_NS
from usd_cache_persistence.base.progress import Watcher, silent, unwatched
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project import index, scan
from usd_cache_persistence.project.index import Folder
from usd_cache_persistence.project.paths import Project

SUFFIXES = (".uasset", ".umap")
EXTERNAL_ACTORS = "/__ExternalActors__/"
# Reading fewer than these is over before anyone could watch it.
MANY = 1000

_MARK = operator.attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")


class Listing(NamedTuple):
    """The packages in one folder, and the size and times of each."""

    names: list[str]
    marks: tuple[tuple[int, int, int], ...]

    @property
    def signature(self) -> str:
        # Unlike that of a text, the hash of numbers is the same in every process.
        return f"{hash(self.marks):x} {zlib.crc32('/'.join(self.names).encode('utf-8', 'surrogatepass')):x}"


class Saved(NamedTuple):
    package: str
    file: str
    size: int
    class_name: str
    # The name of its asset. For an actor in a package of its own, the whole path.
    object: str
    references: list[str]
    original_hash: str
    actors: list[Any]
    # Why it cannot be read, if it cannot. Completes "<file> is ...".
    problem: str

    @property
    def path(self) -> str:
        return f"{self.package}.{self.object or self.package.rpartition('/')[2]}"

    @property
    def map(self) -> str:
        """The map that it is, or is an actor of. Empty for any other package."""
        if EXTERNAL_ACTORS in self.package and self.object.startswith("/"):
            return package_of(self.object)
        return self.package if self.class_name == "World" else ""


class Content:
    """The folders are walked at the first question, and never again. Names are in any letter case.

    The index is written if at least `worth_keeping` packages had to be read.
    """

    def __init__(self, project: Project, watch: Watcher = unwatched, cores: int = 1, worth_keeping: int = 1) -> None:
        self._project, self._watch, self._cores, self._worth_keeping = project, watch, cores, worth_keeping
        self.index_file = project.store / "index" / "content.index"
        self._places: dict[str, str] = {}
        self._listings: dict[str, Listing] = {}
        self._parsed: dict[str, dict[str, Saved]] = {}
        self._referred: dict[str, dict[str, list[str]]] = {}

    def afresh(self) -> Content:
        """For after a change."""
        return Content(self._project, self._watch, self._cores, self._worth_keeping)

    @cached_property
    def _plugin_mounts(self) -> dict[str, str]:
        plugins = {} if self._project.sandboxed else self._project.plugins
        return {f"/{name}": os.path.join(folder, "Content") for name, folder in plugins.items()}

    def place_of(self, folder: str) -> str:
        """Where a content folder is, with forward slashes. Empty if it is not the project's."""
        mount, _, below = folder[1:].partition("/")
        mounts = {"/game": self._project.content} if mount.lower() == "game" else self._plugin_mounts
        root = next((place for name, place in mounts.items() if name[1:].lower() == mount.lower()), "")
        return root and f"{root}/{below}".replace("\\", "/").rstrip("/")  # type: ignore[return-value]

    def _walk(self) -> Iterator[tuple[str, Listing | OSError]]:
        pending = [("/Game", str(self._project.content)), *self._plugin_mounts.items()]
        while pending:
            folder, place = pending.pop()
            self._places[folder] = place
            try:
                listing, below = _list(place)
            except OSError as error:
                yield from [(folder, error)] if os.path.exists(place) else ()
            else:
                pending += [(f"{folder}/{item.name}", item.path) for item in below]
                if listing.names:
                    yield folder, self._listings.setdefault(folder, listing)

    @cached_property
    def _folders(self) -> dict[str, Folder]:
        before, started = index.load(self.index_file), time.time_ns()
        folders, changed = {}, {}
        for name, listing in self._walk():
            if isinstance(listing, OSError):
                folders[name] = Folder.of("", {"*.uasset": [[0], *scan.unreadable(f"not listed ({listing.strerror})")]})
            elif (signature := listing.signature) == (name in before and before[name].signature):
                folders[name] = before[name]
            else:
                marks = dict(zip(*listing))
                kept = (before[name].rows() if name in before else None) or {}
                rows = {file: kept[file] for file, mark in marks.items() if file in kept and kept[file][0] == [*mark]}
                changed[name] = signature, marks, rows
        wanted = [(name, file) for name, (_, marks, rows) in changed.items() for file in marks if file not in rows]
        files = [f"{self._places[name]}/{file}" for name, file in wanted]
        for (name, file), row in zip(wanted, self._read(files)):
            signature, marks, rows = changed[name]
            trusted = not row[-1].startswith("not readable") and _settled(marks[file], started)
            rows[file] = [marks[file] if trusted else marks[file][:1], *row]
            changed[name] = signature * trusted, marks, rows
        folders.update({name: Folder.of(signature, rows) for name, (signature, _, rows) in changed.items()})
        if len(files) + len(before.keys() - folders.keys()) + len(changed) * (not files) >= self._worth_keeping:
            return index.save(self.index_file, folders)
        return folders

    def _read(self, files: list[str]) -> list[scan.Row]:
        rows: list[scan.Row] = []
        with (self._watch if len(files) >= MANY else unwatched)("Reading the project's packages") as progress:
            for share in itertools.chain([[]], scan.read_rows(files, self._cores)):
                rows += share
                (progress if len(rows) < len(files) else silent)(len(rows), len(files), "Reading packages")
        return rows

    def _saved(self, folder: str, rows: dict[str, scan.Row]) -> list[Saved]:
        place = self._places[folder]
        return [
            Saved(f"{folder}/{file.rpartition('.')[0]}", f"{place}/{file}", row[0][0], *row[1:])
            for file, row in rows.items()
        ]

    def _in(self, folder: str) -> dict[str, Saved]:
        if folder not in self._parsed:
            rows = self._folders[folder].rows()
            if rows is None:
                with contextlib.suppress(OSError):
                    self.index_file.unlink()
                files = [item for item in os.scandir(self._places[folder]) if item.name.lower().endswith(SUFFIXES)]
                rows = {item.name: [[item.stat().st_size], *scan.read_row(item.path)] for item in files}
            self._parsed[folder] = {saved.package.lower(): saved for saved in self._saved(folder, rows)}
        return self._parsed[folder]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {name.lower(): name for name in self._folders}

    def get(self, package: str) -> Saved | None:
        package = package.lower()
        folder = self._spellings.get(package.rpartition("/")[0])
        return self._in(folder).get(package) if folder else None

    def marks_in(self, folder: str) -> dict[str, tuple[int, int, int]]:
        """The size and times of each package directly in a folder, by its file, as the walk saw them."""
        name = self._spellings.get(folder.lower(), "")
        place = self.place_of(name)
        return {f"{place}/{file}": mark for file, mark in zip(*self._listings.get(name, ()))}

    def under(self, folder: str) -> list[Saved]:
        inside = f"{folder.lower()}/"
        folders = sorted(name for name in self._folders if f"{name.lower()}/".startswith(inside))
        return [saved for name in folders for saved in self._in(name).values()]

    @cached_property
    def notable(self) -> list[Saved]:
        """Caches, packages that hold stage actors, and packages that cannot be read."""
        folders = self._folders.items()
        return sorted(
            saved for name, folder in folders if folder.notable for saved in self._saved(name, folder.notable)
        )

    def referred_in(self, folder: str) -> dict[str, list[str]]:
        """Who refers to each package directly in a folder, there or not, by its name in lower case."""
        folder = folder.lower()
        if folder not in self._referred:
            found = self._referred[folder] = {}
            start, mark = f"{folder}/", f"\n{folder}\n"
            for name in sorted(name for name, each in self._folders.items() if mark in each.uses):
                for own, saved in sorted(self._in(name).items()):
                    for used in map(str.lower, saved.references):
                        if used.startswith(start) and used != own:
                            found.setdefault(used, []).append(saved.package)
        return self._referred[folder]

    def referencers(self, package: str) -> list[str]:
        return self.referred_in(package.rpartition("/")[0]).get(package.lower(), [])


def _list(place: str) -> tuple[Listing, list[os.DirEntry[str]]]:
    """Also returns the folders below. Every command does this for every package, so it is kept lean."""
    with os.scandir(place) as found:
        items = list(found)
    packages, below = [item for item in items if item.name.endswith(SUFFIXES)], []
    for item in [item for item in items if not item.name.endswith(SUFFIXES)] if len(packages) < len(items) else ():
        if item.name.lower().endswith(SUFFIXES):
            packages.append(item)
        elif item.is_dir() and not (item.is_symlink() and _leads_back(item.path)):
            below.append(item)
    try:
        marks = tuple(map(_MARK, map(os.DirEntry.stat, packages)))
    except FileNotFoundError:
        packages = [item for item in packages if os.path.exists(item.path)]
        marks = tuple(map(_MARK, map(os.DirEntry.stat, packages)))
    return Listing([item.name for item in packages], marks), below


def _settled(mark: tuple[int, int, int], now: int) -> bool:
    return abs(now - max(mark[1:])) >= (FINE_STEP_NS if mark[1] % 1_000_000_000 else COARSE_STEP_NS)


def _leads_back(link: str) -> bool:
    target, above = os.path.realpath(link), link
    while (parent := os.path.dirname(above)) != above:
        above = parent
        if os.path.realpath(above) == target:
            return True
    return False
