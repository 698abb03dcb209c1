"""Every saved package of a project and its plugins: its class, and what it refers to.

Here a *folder* is a content folder such as `/Game/Maps`, and its *place* is where that is on disk.
"""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from usd_cache_persistence.base.change_time import clock_step_ns
from usd_cache_persistence.base.progress import Progress, Watcher, unwatched
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project import index, scan
from usd_cache_persistence.project.index import Folder, Rows
from usd_cache_persistence.project.listing import Listing, Mark, list_folder
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.scan import Cause, NoAccess

EXTERNAL_ACTORS = "/__ExternalActors__/"
# Reading fewer packages than this is over before anyone could watch it.
MANY = 1000
# The listing of an unchanged folder is kept only if it has this many packages, as a large cache's has.
_WORTH_KEEPING_LISTING = 500
# Stands for whatever is in a folder that cannot be listed.
_ANY_FILE = "*.uasset"
_NO_ACCESS = NoAccess.FILE.name


class Saved(NamedTuple):
    """One package file."""

    package: str
    file: str
    size: int
    class_name: str
    # The name of its asset. For an actor in a package of its own, the whole path.
    object: str
    # Read it with `references`. Each name comes after a line end.
    reference_lines: str
    # For a generated asset, the hash that it was generated for.
    original_hash: str
    # For each stage actor in it, the fields of a `SavedActor`.
    actors: list[Any]
    # Why it cannot be read, if it cannot, for a message. Completes "<file> is ...".
    problem: str
    # The same, for code.
    cause: Cause | None = None

    @property
    def references(self) -> list[str]:
        """The packages that it refers to, by a hard or a soft reference."""
        return scan.names_in(self.reference_lines)

    @property
    def path(self) -> str:
        """The object path of its asset."""
        return f"{self.package}.{self.object or self.package.rpartition('/')[2]}"

    @property
    def map(self) -> str:
        """The map that it is, or is an actor of. Empty for any other package."""
        if EXTERNAL_ACTORS in self.package and self.object.startswith("/"):
            return package_of(self.object)
        return self.package if self.class_name == "World" else ""


class _Mount(NamedTuple):
    """A folder on disk whose packages have names that start with `name`."""

    name: str
    place: str
    # False for a plugin that the engine passes over for another of the same name.
    is_loaded: bool = True


class _ChangedFolder:
    """A folder whose listing differs from the index, while its rows are being brought up to date."""

    def __init__(self, place: str, listing: Listing, earlier: Folder | None) -> None:
        self._place = place
        self._signature = listing.signature()
        self._marks = dict(zip(listing.files, listing.marks))
        earlier_rows = (earlier.rows() if earlier else None) or []
        self._unchanged_rows = [row for row in earlier_rows if row[index.MARK] == self._marks.get(row[index.FILE])]
        unchanged = {row[index.FILE] for row in self._unchanged_rows}
        self._unread = [file for file in listing.files if file not in unchanged]

    def files_to_read(self) -> list[str]:
        return [f"{self._place}/{file}" for file in self._unread]

    def completed(self, new_rows: Iterator[scan.Row], walk_started_ns: int) -> Folder:
        """Take a row for each of the `files_to_read` from `new_rows`, and return the whole folder."""
        rows = list(self._unchanged_rows)
        signature = self._signature
        for file, row in zip(self._unread, new_rows):
            mark = self._marks[file]
            # A file that was held open may be readable next time, and one that is very new may be written again
            # without its times changing.
            if row[scan.CAUSE] == _NO_ACCESS or not _is_settled(mark, walk_started_ns):
                rows.append(index.file_row(row, file, index.untrusted_mark(mark[0])))
                signature = ""
            else:
                rows.append(index.file_row(row, file, mark))
        return Folder.of(signature, rows)


def _is_settled(mark: Mark, now_ns: int) -> bool:
    _, modified, changed = mark
    return abs(now_ns - max(modified, changed)) >= clock_step_ns(modified)


class Content:
    """One look at a project's packages. Names may be given in any letter case.

    The folders are walked at the first question, and never again. Only the packages that have changed since the
    index was written are read, and it is written again if there are at least `worth_keeping` of them.
    """

    def __init__(self, project: Project, watch: Watcher = unwatched, cores: int = 1, worth_keeping: int = 1) -> None:
        self._project = project
        self._watch = watch
        self._cores = cores
        self._worth_keeping = worth_keeping
        self.index_file = project.store / "index" / "content.index"
        # If only some folders are looked at: those, with a slash at the end of each whose subfolders count too.
        self._only: Sequence[str] | None = None
        # These are all by folder, and are filled as they are needed.
        self._places: dict[str, str] = {}
        self._listings: dict[str, Listing] = {}
        self._packages: dict[str, dict[str, Saved]] = {}
        self._referencers: dict[str, dict[str, list[str]]] = {}

    def afresh(self) -> Content:
        """Return a new look, for after a change."""
        return Content(self._project, self._watch, self._cores, self._worth_keeping)

    def only(self, folders: Sequence[str]) -> Content:
        """Return a new look at some folders alone. A slash at the end of one takes in all that are below it.

        It cannot tell that nothing refers to an asset, so no removal may rest on it.
        """
        part = Content(self._project, self._watch, worth_keeping=MANY)
        part.index_file = self.index_file.with_name("part.index")
        part._only = folders
        return part

    def place_of(self, folder: str) -> str:
        """Return where a folder is or would be, with forward slashes. Empty if it is not the project's."""
        mount_name, _, below = folder[1:].partition("/")
        if mount_name.lower() == "game":
            root = str(self._project.content)
        elif mount := self._plugin_mounts.get(mount_name.lower()):
            root = mount.place
        else:
            return ""
        return f"{root}/{below}".replace("\\", "/").rstrip("/")

    def get(self, package: str) -> Saved | None:
        package = package.lower()
        folder = self._spellings.get(package.rpartition("/")[0])
        return self._packages_in(folder).get(package) if folder else None

    def under(self, folder: str) -> list[Saved]:
        """Return the packages in a folder and in all that are below it."""
        return [saved for name in self._folders_under(folder) for saved in self._packages_in(name).values()]

    def by_name_under(self, folder: str) -> dict[str, Saved]:
        """Return the packages that `under` returns, by name in lower case."""
        packages: dict[str, Saved] = {}
        for name in self._folders_under(folder):
            packages.update(self._packages_in(name))
        return packages

    def _folders_under(self, folder: str) -> list[str]:
        prefix = f"{folder.lower()}/"
        return sorted(name for name in self._folders if f"{name.lower()}/".startswith(prefix))

    def marks_in(self, folder: str) -> dict[str, Mark]:
        """Return the size and times of each package directly in a folder, by its file, as the walk saw them.

        This only spares the caller a second look at the files, and may be empty for a small folder.
        """
        name = self._spellings.get(folder.lower(), "")
        if name not in self._listings:
            return {}
        place = self.place_of(name)
        listing = self._listings[name]
        return {f"{place}/{file}": mark for file, mark in zip(listing.files, listing.marks)}

    @cached_property
    def notable(self) -> list[Saved]:
        """The caches, the packages that hold stage actors, and whatever cannot be read.

        A folder that cannot be listed stands here as one package, named `*`.
        """
        found = []
        for name, folder in self._folders.items():
            if folder.notable:
                found += self._as_saved(name, folder.notable)
        not_loaded = tuple(f"{mount.name}/" for mount in self._plugin_mounts.values() if not mount.is_loaded)
        # No editor can open a cache or a map in a plugin that is passed over, but its references still count.
        found = [saved for saved in found if saved.cause or not saved.package.startswith(not_loaded)]
        return sorted(found, key=lambda saved: (saved.package, saved.file))

    def referencers(self, package: str) -> list[str]:
        """Return the other packages that refer to a package, by a hard or a soft reference."""
        return self.referred_in(package.rpartition("/")[0]).get(package.lower(), [])

    def referred_in(self, folder: str) -> dict[str, list[str]]:
        """Return the referencers of each package directly in a folder, there or not, by its name in lower case."""
        folder = folder.lower()
        if folder not in self._referencers:
            self._referencers[folder] = self._find_referencers(folder)
        return self._referencers[folder]

    def _find_referencers(self, folder: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        line_in_folder = re.compile(f"\n({re.escape(folder)}/.*)")
        for name in sorted(name for name, each in self._folders.items() if each.refers_into(folder)):
            for own_name, saved in sorted(self._packages_in(name).items()):
                for referred in line_in_folder.findall(saved.reference_lines.lower()):
                    if referred != own_name:
                        found.setdefault(referred, []).append(saved.package)
        return found

    @cached_property
    def _plugin_mounts(self) -> dict[str, _Mount]:
        """By name in lower case. A second plugin named Props is given the name `/Props~2`."""
        if self._project.sandboxed:
            return {}
        mounts = {}
        for namesakes in self._project.plugin_search.by_name():
            # The engine keeps /Game for the project's own content.
            first_number = 2 if namesakes[0].name.lower() == "game" else 1
            for number, plugin in enumerate(namesakes, start=first_number):
                name = plugin.name if number == 1 else f"{plugin.name}~{number}"
                mounts[name.lower()] = _Mount(f"/{name}", plugin.content, is_loaded=number == 1)
        return mounts

    def _first_folders(self) -> list[tuple[str, str]]:
        if self._only is not None:
            folders = {folder.rstrip("/") for folder in self._only}
            return [(folder, self.place_of(folder)) for folder in sorted(folders) if self.place_of(folder)]
        mounts = [(mount.name, mount.place) for mount in self._plugin_mounts.values()]
        return [("/Game", str(self._project.content)), *mounts]

    def _goes_below(self, folder: str) -> bool:
        if self._only is None:
            return True
        return any(each.endswith("/") and f"{folder}/".startswith(each) for each in self._only)

    def _walk(self, unlisted: dict[str, OSError]) -> Iterator[tuple[str, Listing]]:
        """Yield every folder that holds packages. Those that cannot be listed are added to `unlisted`."""
        pending = self._first_folders()
        while pending:
            folder, place = pending.pop()
            self._places[folder] = place
            try:
                listing = list_folder(place)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                unlisted[folder] = error
                continue
            if self._goes_below(folder):
                pending += [(f"{folder}/{name}", f"{place}/{name}") for name in listing.subfolders]
            if listing.files:
                yield folder, listing
        if not self._project.sandboxed:
            for place, refusal in self._project.plugin_search.unlisted.items():
                # Its plugins have no known names, so it goes by its path, as in /Plugins/Locked.
                folder = "/" + self._project.name_of(place).lstrip("/")
                self._places[folder] = place
                unlisted[folder] = refusal

    @cached_property
    def _folders(self) -> dict[str, Folder]:
        """The index, brought up to date."""
        earlier = index.load(self.index_file)
        walk_started_ns = time.time_ns()
        unlisted: dict[str, OSError] = {}
        folders = {}
        changed = {}
        for name, listing in self._walk(unlisted):
            if name in earlier and earlier[name].signature == listing.signature():
                folders[name] = earlier[name]
            else:
                changed[name] = _ChangedFolder(self._places[name], listing, earlier.get(name))
            # Holding on to the marks of every package would make the walk a sixth slower.
            if name in changed or len(listing.files) >= _WORTH_KEEPING_LISTING:
                self._listings[name] = listing
        files = [file for folder in changed.values() for file in folder.files_to_read()]
        with self._reading(files) as new_rows:
            for name, folder in changed.items():
                folders[name] = folder.completed(new_rows, walk_started_ns)
        for name, error in unlisted.items():
            folders[name] = _unlisted_folder(error)

        # A folder that only lost files has none to read, and still makes the index out of date.
        differences = (len(files) or len(changed)) + len(earlier.keys() - folders.keys())
        if differences >= self._worth_keeping:
            return index.save(self.index_file, folders)
        return folders

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {name.lower(): name for name in self._folders}

    @contextlib.contextmanager
    def _reading(self, files: Sequence[str]) -> Iterator[Iterator[scan.Row]]:
        """Give the rows of these files as they are read, so that those of a whole project are never held at once."""
        watch = self._watch if len(files) >= MANY else unwatched
        shares = scan.read_rows(files, self._cores)
        with watch("Reading the project's packages") as progress, contextlib.closing(shares):
            yield _with_progress(shares, progress, len(files))

    def _packages_in(self, folder: str) -> dict[str, Saved]:
        """Return the packages directly in a folder, by name in lower case."""
        if folder not in self._packages:
            rows = self._folders[folder].rows()
            if rows is None:
                rows = self._read_without_index(folder)
            self._packages[folder] = {saved.package.lower(): saved for saved in self._as_saved(folder, rows)}
        return self._packages[folder]

    def _read_without_index(self, folder: str) -> Rows:
        """The index is damaged, so it is deleted for the next command to write again."""
        with contextlib.suppress(OSError):
            self.index_file.unlink()
        place = self._places[folder]
        listing = self._listings.get(folder) or list_folder(place)
        marks = zip(listing.files, listing.marks)
        return [index.file_row(scan.read_row(f"{place}/{file}"), file, mark) for file, mark in marks]

    def _as_saved(self, folder: str, rows: Rows) -> list[Saved]:
        # A cache's folder may have a hundred thousand rows, so this loop calls nothing of ours.
        place = self._places[folder]
        packages = []
        for class_name, name, references, original_hash, actors, cause_name, problem, file, size, _, _ in rows:
            package = f"{folder}/{file.rpartition('.')[0]}"
            path = f"{place}/{file}"
            cause = scan.CAUSES[cause_name] if cause_name else None
            # `tuple.__new__` skips the slower constructor, so every field has to be given, in order.
            fields = (package, path, size, class_name, name, references, original_hash, actors, problem, cause)
            packages.append(tuple.__new__(Saved, fields))
        return packages


def _with_progress(shares: Iterable[list[scan.Row]], progress: Progress, total: int) -> Iterator[scan.Row]:
    done = 0
    progress(done, total, "Reading packages")
    for share in shares:
        done += len(share)
        if done < total:
            progress(done, total, "Reading packages")
        yield from share


def _unlisted_folder(error: OSError) -> Folder:
    row = scan.inaccessible(NoAccess.FOLDER, error)
    return Folder.of("", [index.file_row(row, _ANY_FILE, index.untrusted_mark(size=0))])
