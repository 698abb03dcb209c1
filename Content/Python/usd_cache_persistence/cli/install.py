"""Put the plugin into a project, and enable it."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
import zipfile
from pathlib import Path

import fake_unreal
from usd_cache_persistence import __version__
from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cli.releases import newer_release, older_release
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag
from usd_cache_persistence.errors import RefusedError, UcpError, UsageError
from usd_cache_persistence.formats.uproject import PLUGIN, UProject
from usd_cache_persistence.project.last_run import Installed
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.plugins import PluginSearch
from usd_cache_persistence.project.working_copy import FileChanges, WorkingCopy, require_replaceable

FORMAT = storage.Format(1)
# Lists what was installed, with digests, so that an upgrade can tell our files from edited ones and from a studio's.
MANIFEST = "Installed.json"
DESCRIPTOR = f"{PLUGIN}.uplugin"
# The plugin's files that belong to no Python package.
LOOSE = (
    DESCRIPTOR,
    "LICENSE",
    "Resources/Icon128.png",
    "Content/Python/init_unreal.py",
    "Content/Python/ucp_commandlet.py",
)
# The engine plugin that each half of ours needs, by the word that `--only` takes.
HALVES = {"usd": "USDImporter", "world": "LevelStreamingPersistence"}


def plugin_files() -> dict[str, Path]:
    """Return where each file of the plugin is now, by its place in the plugin's folder."""
    package = Path(__file__).parents[1]
    beside_in_a_wheel = package.with_name("usd_cache_persistence_plugin")
    above_in_a_checkout = package.parent.parent.parent
    home = beside_in_a_wheel if (beside_in_a_wheel / DESCRIPTOR).is_file() else above_in_a_checkout
    if not (home / DESCRIPTOR).is_file():
        raise UcpError(f"This installation of `ucp` lacks {DESCRIPTOR}. Install its Python package again.")
    files = {name: home / name for name in LOOSE}
    for folder in (package, Path(fake_unreal.__file__).parent):
        for file in sorted(folder.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                files[f"Content/Python/{file.relative_to(folder.parent).as_posix()}"] = file
    return files


def _plugin_contents(only: str | None) -> dict[str, bytes]:
    contents = {name: source.read_bytes() for name, source in plugin_files().items()}
    if only:
        # The editor loads every plugin that ours names, even as optional, so the other half's must not be named.
        unwanted = set(HALVES.values()) - {HALVES[only]}
        descriptor = json.loads(contents[DESCRIPTOR])
        descriptor["Plugins"] = [each for each in descriptor["Plugins"] if each["Name"] not in unwanted]
        contents[DESCRIPTOR] = json.dumps(descriptor, indent="\t").encode() + b"\n"
    return contents


def _is_our_zip(start: bytes) -> bool:
    return start.startswith(b"PK") and PLUGIN.encode() in start[:100]


def write_zip(file: Path, only: str | None = None) -> Message:
    """Write the plugin's folder as a zip file."""
    require_replaceable(file, "a zip of this plugin", _is_our_zip)
    with storage.replacing(file) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, data in _plugin_contents(only).items():
            entry = zipfile.ZipInfo(f"{PLUGIN}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return Message(f"Wrote {file}. Unpack it into a project's Plugins folder.", {"file": str(file)})


def _digest(data: bytes) -> str:
    # Source control may have changed the line endings.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _stays_inside(name: str) -> bool:
    """A manifest is read from disk, and must not make us delete a file elsewhere."""
    return not Path(name).anchor and ".." not in Path(name).parts


class _Update:
    """The difference between the plugin's folder in a project, and what it should hold."""

    def __init__(self, folder: Path, contents: dict[str, bytes], installed: dict[str, str]) -> None:
        """`installed` is the manifest's digest of each file that an earlier install wrote."""
        self._folder = folder
        self._contents = contents
        self._digests = {name: _digest(data) for name, data in contents.items()}
        self._manifest_differs = installed != self._digests
        # Files to write or, if this release no longer has them, to delete.
        self._outdated = []
        self.edited_by_hand = []
        for name in filter(_stays_inside, {**installed, **contents}):
            file = folder / name
            present = _digest(file.read_bytes()) if file.is_file() else None
            if present != self._digests.get(name):
                self._outdated.append(name)
                if present is not None and present != installed.get(name):
                    self.edited_by_hand.append(name)

    def files(self) -> list[Path]:
        """Return the files that `apply` will change."""
        files = [self._folder / name for name in self._outdated]
        if self._manifest_differs:
            files.append(self._folder / MANIFEST)
        return files

    def apply(self, backup: Path) -> None:
        """Bring the folder up to date. Files that were edited by hand are first copied to `backup`."""
        for name in self.edited_by_hand:
            storage.copy(self._folder / name, backup / name)
        for name in self._outdated:
            if name in self._contents:
                storage.write_bytes(self._folder / name, self._contents[name])
            else:
                (self._folder / name).unlink()
        if self._manifest_differs:
            FORMAT.write(self._folder / MANIFEST, {"version": __version__, "files": self._digests})


def _target_folder(project: Project) -> Path:
    """Return the project's own copy, wherever in the project it is. One that other projects share is not ours."""
    folder = Path(PluginSearch(project.root).folder_of(PLUGIN) or project.root / "Plugins" / PLUGIN)
    if newer := newer_release(folder):
        raise RefusedError(
            f"The project has {PLUGIN} {newer}, and this is {__version__}. Upgrade `ucp`, or delete {folder}."
        )
    return folder


def _plugins_to_enable(descriptor: UProject, only: str | None) -> list[str]:
    halves = [only] if only else list(HALVES)
    # An editor does not start if a plugin that its project enables is missing.
    if "world" in halves and re.fullmatch(r"4\.\d+|5\.[012]", descriptor.association):
        if only:
            raise UsageError(
                f"Unreal {descriptor.association} has no Level Streaming Persistence plugin, which came with 5.3. "
                "Nothing was installed. Leave out `--only world`, or upgrade the project."
            )
        halves.remove("world")
    needed = ["PythonScriptPlugin", *(HALVES[half] for half in halves)]
    to_enable = [name for name in needed if not descriptor.enables(name)]
    if not descriptor.enables(PLUGIN) or not descriptor.is_editor_only(PLUGIN):
        to_enable.insert(0, PLUGIN)
    return to_enable


def _notes_on_enabling(project: Project, enabled: list[str]) -> list[str]:
    notes = []
    if enabled:
        notes.append(f"Enabled {', '.join(enabled)} in {project.file.name}. Restart the editor.")
    if PLUGIN in enabled:
        notes.append(f"{PLUGIN} is for the editor only, and also enables the engine's EditorScriptingUtilities plugin.")
    if shipped := [name for name in enabled if name in HALVES.values()]:
        notes.append(
            f"{' and '.join(shipped)} will be in packaged games too, unless you limit that in {project.file.name}."
        )
    return notes


def _notes_on_engines_copy(engine: Installed | None) -> list[str]:
    folder = PluginSearch(Path(engine.folder)).folder_of(PLUGIN) if engine else ""
    older = older_release(folder)
    if not older:
        return []
    return [
        f"The engine has an older copy of the plugin, release {older}, in {folder}. This project uses its own copy, "
        "but projects without one still get the older release. Delete that folder, or unpack the file that "
        "`ucp install --zip FILE` writes in its place."
    ]


def install(project: Project, only: str | None = None, engine: Installed | None = None) -> Message:
    """Copy the plugin into a project and enable what it needs. If a file is read-only, nothing is changed."""
    descriptor = UProject(project.file)
    folder = _target_folder(project)
    to_enable = _plugins_to_enable(descriptor, only)
    is_git_checkout = (folder / ".git").exists()
    if is_git_checkout:
        update = _Update(folder, contents={}, installed={})
    else:
        update = _Update(folder, _plugin_contents(only), FORMAT.read_table(folder / MANIFEST, "files"))

    files = update.files()
    if to_enable:
        files.append(project.file)
    WorkingCopy().claim(files)
    changes = FileChanges()
    changes.note(files)
    backup = project.store / "replaced" / str(time.time_ns())
    update.apply(backup)
    if to_enable:
        storage.write_bytes(project.file, descriptor.with_plugins(to_enable))

    notes = _notes_on_enabling(project, to_enable)
    if edited := update.edited_by_hand:
        notes.append(f"{count(len(edited), 'file')} had been changed by hand ({some(edited)}). Copies are in {backup}.")
    if is_git_checkout:
        notes.append(f"{folder} is a Git checkout, so its files were left alone. Update it with Git.")
    notes += _notes_on_engines_copy(engine)
    state = "Installed" if files else "Already up to date:"
    facts = {"folder": str(folder), "enabled": to_enable}
    return Message(f"{state} {PLUGIN} {__version__} in {folder}.", facts, changes, notes)


class Request(Verb[Message]):
    needs = Needs.TERMINAL
    zip: str | None = flag(
        "--zip", "write the plugin to this zip file, and install nothing", os.path.abspath, metavar="FILE"
    )
    only: str | None = flag(
        "--only",
        "enable only the engine plugin for the USD caches (usd), or only that for world state (world)",
        choices=tuple(HALVES),
    )

    def run(self, context: Context) -> Message:
        if self.zip:
            return write_zip(Path(self.zip), self.only)
        return install(context.project, self.only, context.engine())
