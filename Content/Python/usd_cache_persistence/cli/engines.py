"""Finding the engine that a project belongs to."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.cli import releases
from usd_cache_persistence.errors import EngineError, UsageError
from usd_cache_persistence.formats.ini import read_ini
from usd_cache_persistence.formats.text import read_text
from usd_cache_persistence.formats.uproject import PLUGIN, UProject
from usd_cache_persistence.project.last_run import Installed, stamp_of
from usd_cache_persistence.project.paths import Project, is_before_5_5

VARIABLE = "UCP_ENGINE"
OLDEST = (5, 2)
BINARIES = {
    "win32": ("Win64/UnrealEditor-Cmd.exe",),
    "darwin": ("Mac/UnrealEditor-Cmd", "Mac/UnrealEditor.app/Contents/MacOS/UnrealEditor"),
    "linux": ("Linux/UnrealEditor-Cmd", "Linux/UnrealEditor"),
}


@dataclass(frozen=True)
class Engine:
    binary: Path
    version: tuple[int, int]

    @property
    def folder(self) -> Path:
        return next(parent for parent in self.binary.parents if parent.name == "Binaries").parent

    def installed(self) -> Installed:
        settings = ("Config/*USDImporter.ini", "Config/*/*USDImporter.ini", "Plugins/Importers/USDImporter/Config/*")
        files = [
            self.folder / "Build" / "Build.version",
            *sorted(f for each in settings for f in self.folder.glob(each)),
        ]
        built, extra = self.binary.stat().st_mtime_ns, os.environ.get("UCP_EDITOR_ARGS", "")
        return Installed(".".join(map(str, self.version)), stamp_of(files, str(self.binary), built, extra))


def _settings_folder(platform: str) -> Path:
    if platform == "win32":
        return Path(os.environ.get("PROGRAMDATA", "C:/ProgramData"), "Epic")
    return Path.home() / ("Library/Application Support/Epic" if platform == "darwin" else ".config/Epic")


def _from_launcher(folder: Path) -> Iterator[tuple[str, str]]:
    try:
        file = folder / "UnrealEngineLauncher" / "LauncherInstalled.dat"
        installed = json.loads(read_text(file).text)["InstallationList"]
        yield from ((app["AppName"], app["InstallLocation"]) for app in installed if app["AppName"].startswith("UE_"))
    except (ValueError, KeyError, TypeError, UsageError):
        return


def _from_registry(association: str) -> Iterator[str]:
    import winreg

    for hive, key, name in (
        ("HKEY_CURRENT_USER", r"SOFTWARE\Epic Games\Unreal Engine\Builds", association),
        ("HKEY_LOCAL_MACHINE", rf"SOFTWARE\EpicGames\Unreal Engine\{association}", "InstalledDirectory"),
    ):
        try:
            with winreg.OpenKey(getattr(winreg, hive), key) as opened:  # type: ignore[attr-defined,unused-ignore]
                yield winreg.QueryValueEx(opened, name)[0]  # type: ignore[attr-defined,unused-ignore]
        except OSError:
            continue


def _candidates(project_file: Path, association: str, platform: str) -> Iterator[Path]:
    def plain(identifier: str) -> str:
        return re.sub(r"^ue_|[{}-]", "", identifier.lower())

    if not association:
        # The project lies inside a source build.
        yield from project_file.parents
        return
    folder = _settings_folder(platform)
    listed = [(s.key, s.text) for s in read_ini(folder / "UnrealEngine" / "Install.ini").select("Installations")]
    yield from (Path(place) for name, place in (*_from_launcher(folder), *listed) if plain(name) == plain(association))
    if platform == "win32":
        yield from map(Path, _from_registry(association))
    yield project_file.parent / association


def _inspect(folder: Path, platform: str) -> Engine | None:
    for engine in (folder / "Engine", folder):
        for name in BINARIES.get(platform, BINARIES["linux"]):
            if (engine / "Binaries" / name).is_file():
                file = engine / "Build" / "Build.version"
                try:
                    build = json.loads(read_text(file).text)
                    return Engine(engine / "Binaries" / name, (int(build["MajorVersion"]), int(build["MinorVersion"])))
                except (ValueError, KeyError, TypeError):
                    raise EngineError(f"{file} does not give the engine's version. Repair the installation.") from None
    return None


def find_engine(project_file: Path, given: str | None, platform: str = sys.platform) -> Engine:
    association = UProject(project_file).association
    named = given or os.environ.get(VARIABLE)
    places = [Path(os.path.abspath(named))] if named else _candidates(project_file, association, platform)
    engine = next(filter(None, (_inspect(place, platform) for place in places)), None)
    if engine is None:
        problem = f"{named} holds no Unreal Editor" if named else f"No engine was found for {project_file.name}"
        wanted = f" (EngineAssociation {association})" if association and not named else ""
        raise EngineError(
            f"{problem}{wanted}. Give the folder that holds Engine/ with --engine or {VARIABLE}, "
            "or try things out with --headless 5.8."
        )
    version = ".".join(map(str, engine.version))
    if engine.version < OLDEST:
        raise EngineError(f"{engine.binary} is Unreal {version}, which is unsupported. Use 5.2 or later.")
    if re.fullmatch(r"\d+\.\d+", association) and association != version:
        raise EngineError(
            f"{project_file.name} is for Unreal {association}, but {engine.binary} is {version}, and what one saves "
            "the other may not open. Use the project's engine, or change its EngineAssociation."
        )
    return engine


def require_plugin(project: Project, engine: Engine) -> None:
    enabled = UProject(project.file).enables(PLUGIN)
    if PLUGIN not in project.plugins and not (enabled and any((engine.folder / "Plugins").rglob(f"{PLUGIN}.uplugin"))):
        raise EngineError(f"{PLUGIN} is not installed in {project.file.name}. Run `ucp install`.")
    if enabled is False:
        raise EngineError(f"{PLUGIN} is disabled in {project.file.name}. Run `ucp install`.")


def examine(project: Project, given: str | None) -> Iterator[Finding]:
    """Having no engine is a mistake only if one was named."""
    descriptor = UProject(project.file)
    try:
        engine = find_engine(project.file, given)
    except EngineError as error:
        named = given or os.environ.get(VARIABLE)
        yield Finding(
            "error" if named else "warning", f"{error} Looking at a cache needs none.", code="engine", subject="engine"
        )
        return
    version = engine.installed().version
    yield Finding("note", f"Engine {version}, at {engine.folder.parent}.", code="engine", subject="engine")
    try:
        require_plugin(project, engine)
    except EngineError as error:
        yield Finding("error", str(error), code="plugin", subject="USDCachePersistence")
    if older := releases.older_release(project):
        yield Finding("warning", releases.lags(older), code="plugin", subject=PLUGIN)
    if descriptor.enables("USDImporter"):
        yield Finding(
            "note",
            f"USD Importer plugin: on, with the {'budgeted' if is_before_5_5(version) else 'directory'} cache.",
            code="plugin",
            subject="USDImporter",
        )
    else:
        yield Finding(
            "error",
            f"The USD Importer plugin is off in {project.file.name}. Run `ucp install`.",
            code="plugin",
            subject="USDImporter",
        )
    yield Finding(
        "note",
        "Source control, pxr and the persistence manager: only `doctor --live` can check these.",
        code="engine",
        subject="editor",
    )
