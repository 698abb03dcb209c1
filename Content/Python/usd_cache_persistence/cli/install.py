"""Put the plugin into a project, and enable it."""

from __future__ import annotations

import hashlib
import os
import re
import time
import zipfile
from pathlib import Path

import fake_unreal
from usd_cache_persistence import __version__
from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cli.releases import newer_release
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag
from usd_cache_persistence.errors import RefusedError, UcpError
from usd_cache_persistence.formats.uproject import PLUGIN, UProject
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.working_copy import WorkingCopy, require_replaceable

FORMAT = storage.Format(1)
MANIFEST = "Installed.json"
_SCRIPTS = ("Content/Python/init_unreal.py", "Content/Python/ucp_commandlet.py")
LOOSE = (f"{PLUGIN}.uplugin", "LICENSE", "Resources/Icon128.png", *_SCRIPTS)


def plugin_files() -> dict[str, Path]:
    """Where each file of the plugin is, by its place in the plugin's folder."""
    package = Path(__file__).parents[1]
    # A wheel has the loose files beside the packages, and a checkout has them above.
    homes = (package.with_name("usd_cache_persistence_plugin"), package.parent.parent.parent)
    home = next((home for home in homes if (home / LOOSE[0]).is_file()), None)
    if home is None:
        raise UcpError(f"This installation lacks {LOOSE[0]}. Install the package again.")
    files = {name: home / name for name in LOOSE}
    for folder in (package, Path(fake_unreal.__file__).parent):
        found = (file for file in sorted(folder.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
        files.update({f"Content/Python/{file.relative_to(folder.parent).as_posix()}": file for file in found})
    return files


def write_zip(file: Path) -> Message:
    require_replaceable(
        file, "a zip of this plugin", lambda start: start[:2] == b"PK" and PLUGIN.encode() in start[:100]
    )
    with storage.replacing(file) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, source in plugin_files().items():
            entry = zipfile.ZipInfo(f"{PLUGIN}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, source.read_bytes(), zipfile.ZIP_DEFLATED)
    return Message(f"Wrote {file}. Unpack it into a project's Plugins folder.", {"file": str(file)})


def _digest(data: bytes) -> str:
    # Source control may have changed the line endings.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _needed_plugins(descriptor: UProject) -> list[str]:
    needed = [PLUGIN, "PythonScriptPlugin", "USDImporter"]
    # An editor does not start if a plugin that its project enables is missing.
    if not re.fullmatch(r"4\.\d+|5\.[012]", descriptor.association):
        needed.append("LevelStreamingPersistence")
    return [
        name
        for name in needed
        if not descriptor.enables(name) or (name == PLUGIN and not descriptor.is_editor_only(name))
    ]


def install(project: Project) -> Message:
    descriptor = UProject(project.file)
    found = sorted((project.root / "Plugins").rglob(f"{PLUGIN}.uplugin"))
    target = found[0].parent if found else project.root / "Plugins" / PLUGIN
    if found and (newer := newer_release(target)):
        raise RefusedError(
            f"The project has {PLUGIN} {newer}, and this is {__version__}. Upgrade `ucp`, or delete {target}."
        )
    checkout = (target / ".git").exists()
    new = {} if checkout else {name: source.read_bytes() for name, source in plugin_files().items()}
    digests = {name: _digest(data) for name, data in new.items()}
    ours = {} if checkout else FORMAT.read_table(target / MANIFEST, "files")
    inside = [name for name in {**ours, **new} if not Path(name).is_absolute() and ".." not in Path(name).parts]
    present = {name: _digest((target / name).read_bytes()) for name in inside if (target / name).is_file()}
    outdated = [name for name in inside if present.get(name) != digests.get(name)]
    edited = [name for name in outdated if name in present and present[name] != ours.get(name)]
    enable = _needed_plugins(descriptor)
    changed = [target / name for name in outdated + [MANIFEST] * (ours != digests)] + [project.file] * bool(enable)
    WorkingCopy().claim(changed)

    backup = project.store / "replaced" / str(time.time_ns())
    for name in edited:
        storage.copy(target / name, backup / name)
    for name in outdated:
        if name in new:
            storage.write_bytes(target / name, new[name])
        else:
            (target / name).unlink()
    if ours != digests:
        FORMAT.write(target / MANIFEST, {"version": __version__, "files": digests})
    if enable:
        storage.write_bytes(project.file, descriptor.with_plugins(enable))

    state = "Installed" if changed else "Already up to date:"
    shipped = [name for name in enable if name in ("USDImporter", "LevelStreamingPersistence")]
    notes = (
        enable and f"Enabled {', '.join(enable)} in {project.file.name}. Restart the editor.",
        PLUGIN in enable and f"{PLUGIN} is for the editor only, and brings in EditorScriptingUtilities.",
        shipped and f"{' and '.join(shipped)} will be in packaged games too, unless you limit that in the same file.",
        edited and f"{count(len(edited), 'file')} had been changed by hand ({some(edited)}). Copies are in {backup}.",
        checkout and "That folder is a Git checkout, so its files were left alone. Update it with Git.",
    )
    facts = {"folder": str(target), "enabled": enable}
    return Message(f"{state} {PLUGIN} {__version__} in {target}.", facts, changed, [str(n) for n in notes if n])


class Request(Verb[Message]):
    needs = Needs.TERMINAL
    zip: str | None = flag("--zip", "write the plugin to this zip file instead", os.path.abspath, metavar="FILE")

    def run(self, context: Context) -> Message:
        return write_zip(Path(self.zip)) if self.zip else install(context.project)
