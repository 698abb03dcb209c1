"""Finding the engine that a project belongs to, and saying what can be said of it without starting it."""

from __future__ import annotations

import functools
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from usd_cache_persistence.base import findings
from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.cli import releases
from usd_cache_persistence.errors import EngineError, UsageError
from usd_cache_persistence.formats.ini import read_ini
from usd_cache_persistence.formats.text import read_text
from usd_cache_persistence.formats.uproject import PLUGIN, UProject
from usd_cache_persistence.project.last_run import Installed, stamp_of
from usd_cache_persistence.project.paths import Project, is_before_5_5
from usd_cache_persistence.project.plugins import PluginSearch

VARIABLE = "UCP_ENGINE"
OLDEST = (5, 2)
# Below Engine/Binaries, by `sys.platform`.
BINARIES = {
    "win32": ("Win64/UnrealEditor-Cmd.exe",),
    "darwin": ("Mac/UnrealEditor-Cmd", "Mac/UnrealEditor.app/Contents/MacOS/UnrealEditor"),
    "linux": ("Linux/UnrealEditor-Cmd", "Linux/UnrealEditor"),
}
# The engine's files from which a stage actor can get its default options.
_USD_SETTINGS = ("Config/*USDImporter.ini", "Config/*/*USDImporter.ini", "Plugins/Importers/USDImporter/Config/*")


@dataclass(frozen=True)
class Engine:
    """An installed engine."""

    binary: Path
    version: tuple[int, int]

    @property
    def folder(self) -> Path:
        """Its `Engine` folder."""
        return next(parent for parent in self.binary.parents if parent.name == "Binaries").parent

    @property
    def version_name(self) -> str:
        major, minor = self.version
        return f"{major}.{minor}"

    @functools.cached_property
    def own_copy_of_plugin(self) -> str:
        """The folder of our plugin, if it is installed in the engine for all of its projects."""
        return PluginSearch(self.folder).folder_of(PLUGIN)

    def installed(self) -> Installed:
        """Describe it to the layers below, with a stamp that changes whenever its answers could."""
        settings = sorted(file for pattern in _USD_SETTINGS for file in self.folder.glob(pattern))
        files = [self.folder / "Build" / "Build.version", *settings]
        extra_arguments = os.environ.get("UCP_EDITOR_ARGS", "")
        stamp = stamp_of(files, str(self.binary), self.binary.stat().st_mtime_ns, extra_arguments)
        return Installed(self.version_name, stamp, str(self.folder))


def find_engine(project_file: Path, given: str | None, platform: str = sys.platform) -> Engine:
    """Return the engine that is given, or that UCP_ENGINE names, or else the project's own. Raises EngineError."""
    association = UProject(project_file).association
    advice = (
        f"Name the folder that contains Unreal's Engine folder, with --engine or the variable {VARIABLE}. Or try "
        "things out with --headless 5.8."
    )
    if named := given or os.environ.get(VARIABLE):
        engine = _first_engine([Path(os.path.abspath(named))], platform)
        if engine is None:
            raise EngineError(f"{named} holds no Unreal Editor. {advice}")
    else:
        engine = _first_engine(_candidates(project_file, association, platform), platform)
        if engine is None:
            wanted = f" (EngineAssociation {association})" if association else ""
            raise EngineError(f"No engine was found for {project_file.name}{wanted}. {advice}")
    _require_suitable(engine, project_file, association)
    return engine


def _require_suitable(engine: Engine, project_file: Path, association: str) -> None:
    version = engine.version_name
    if engine.version < OLDEST:
        raise EngineError(f"{engine.binary} is Unreal {version}, which is unsupported. Use 5.2 or later.")
    if re.fullmatch(r"\d+\.\d+", association) and association != version:
        raise EngineError(
            f"{project_file.name} is for Unreal {association}, but {engine.binary} is {version}. One version may not "
            "open what another saves. Use the project's engine, or change its EngineAssociation."
        )


def _candidates(project_file: Path, association: str, platform: str) -> Iterator[Path]:
    """Yield the folders that an EngineAssociation may stand for. It is a version, a GUID, a path, or empty."""
    if not association:
        # The project lies inside a source build.
        yield from project_file.parents
        return
    settings = _epic_settings_folder(platform)
    for name, place in (*_listed_by_launcher(settings), *_listed_in_install_ini(settings)):
        if _comparable(name) == _comparable(association):
            yield Path(place)
    if platform == "win32":
        yield from map(Path, _listed_in_registry(association))
    yield project_file.parent / association


def _comparable(identifier: str) -> str:
    """The lists write `UE_5.6` for `5.6`, and a GUID with or without its braces."""
    return re.sub(r"^ue_|[{}-]", "", identifier.lower())


def _epic_settings_folder(platform: str) -> Path:
    if platform == "win32":
        return Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "Epic")
    if platform == "darwin":
        return Path.home() / "Library/Application Support/Epic"
    return Path.home() / ".config/Epic"


def _listed_by_launcher(settings: Path) -> list[tuple[str, str]]:
    try:
        apps = json.loads(read_text(settings / "UnrealEngineLauncher/LauncherInstalled.dat").text)["InstallationList"]
        return [(app["AppName"], app["InstallLocation"]) for app in apps if app["AppName"].startswith("UE_")]
    except (ValueError, KeyError, TypeError, UsageError):
        return []


def _listed_in_install_ini(settings: Path) -> list[tuple[str, str]]:
    lines = read_ini(settings / "UnrealEngine/Install.ini").select("Installations")
    return [(line.key, line.text) for line in lines]


def _listed_in_registry(association: str) -> Iterator[str]:
    import winreg

    source_builds = ("HKEY_CURRENT_USER", r"SOFTWARE\Epic Games\Unreal Engine\Builds", association)
    releases_by_epic = ("HKEY_LOCAL_MACHINE", rf"SOFTWARE\EpicGames\Unreal Engine\{association}", "InstalledDirectory")
    for hive, key, name in (source_builds, releases_by_epic):
        try:
            with winreg.OpenKey(getattr(winreg, hive), key) as opened:  # type: ignore[attr-defined,unused-ignore]
                yield winreg.QueryValueEx(opened, name)[0]  # type: ignore[attr-defined,unused-ignore]
        except OSError:
            continue


def _first_engine(places: Iterable[Path], platform: str) -> Engine | None:
    """Each place may hold an `Engine` folder, or be one."""
    for place in places:
        for folder in (place / "Engine", place):
            for name in BINARIES.get(platform, BINARIES["linux"]):
                binary = folder / "Binaries" / name
                if binary.is_file():
                    return Engine(binary, _read_version(folder / "Build" / "Build.version"))
    return None


def _read_version(file: Path) -> tuple[int, int]:
    try:
        build = json.loads(read_text(file).text)
        return int(build["MajorVersion"]), int(build["MinorVersion"])
    except (ValueError, KeyError, TypeError):
        raise EngineError(f"{file} does not give the engine's version. Repair the installation.") from None


def plugin_folder(project: Project, engine: Engine) -> str:
    """Return the copy of our plugin that this engine would load for this project. Empty if there is none."""
    if PLUGIN in project.plugins:
        return project.plugins[PLUGIN]
    # A plugin in the engine's folder is off unless the project enables it.
    return engine.own_copy_of_plugin if UProject(project.file).enables(PLUGIN) else ""


def require_plugin(project: Project, engine: Engine) -> None:
    """Refuse to start an editor that would not load our plugin, and so would never answer."""
    if not plugin_folder(project, engine):
        raise EngineError(f"{PLUGIN} is not installed in {project.file.name}. Run `ucp install`.")
    if UProject(project.file).enables(PLUGIN) is False:
        raise EngineError(f"{PLUGIN} is disabled in {project.file.name}. Run `ucp install`.")


def examine(project: Project, given: str | None) -> Iterator[Finding]:
    """Yield what `doctor` says of the engine when no editor is running."""
    descriptor = UProject(project.file)
    try:
        engine = find_engine(project.file, given)
    except EngineError as error:
        # Having no engine is a mistake only if one was named.
        finding = findings.error if given or os.environ.get(VARIABLE) else findings.warning
        yield finding("engine", "engine", f"{error} Looking at a cache needs no engine.")
        return
    yield findings.note("engine", "engine", f"Engine {engine.version_name}, at {engine.folder.parent}.")
    try:
        require_plugin(project, engine)
    except EngineError as error:
        yield findings.error("plugin", PLUGIN, str(error), findings.INSTALL)
    if older := releases.older_release(plugin_folder(project, engine)):
        yield findings.warning("plugin", PLUGIN, releases.older_plugin_note(older), findings.INSTALL)
    yield _usd_importer_finding(project, descriptor, engine)
    unchecked = "Only `ucp doctor --live` can check source control, pxr and the persistence manager."
    yield findings.note("engine", "editor", unchecked)


def _usd_importer_finding(project: Project, descriptor: UProject, engine: Engine) -> Finding:
    if descriptor.enables("USDImporter"):
        kind = "budgeted" if is_before_5_5(engine.version_name) else "directory"
        return findings.note("plugin", "USDImporter", f"USD Importer plugin: on, with the {kind} cache.")
    # A project may want only the world half.
    finding = findings.warning if descriptor.enables("LevelStreamingPersistence") else findings.error
    message = f"The USD Importer plugin is off in {project.file.name}. To use the cache commands, run `ucp install`."
    return finding("plugin", "USDImporter", message, findings.INSTALL)
