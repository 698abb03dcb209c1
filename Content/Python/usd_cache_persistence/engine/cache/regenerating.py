"""Making the engine generate an asset again under the name that it had, so that references to it work again."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator

import unreal

from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.formats.names import package_of

_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})")
# No more names than this are reserved for one asset.
_MOST_RESERVED = 200
_HIDDEN = "_Hidden"


@contextlib.contextmanager
def regenerating(assets: DirectoryAssets, paths: Collection[str], materials: Collection[str]) -> Iterator[None]:
    """The cache is not saved meanwhile, so a crash leaves its file as it was."""
    before = assets.paths()
    wanted = {package_of(path) for path in paths}
    reserved = sorted({name for package in wanted for name in _free_names_before(package)} - wanted)
    try:
        for package in reserved:
            folder, _, name = package.rpartition("/")
            unreal.AssetToolsHelpers.get_asset_tools().create_asset(name, folder, unreal.MaterialInstanceConstant, None)
        # They stay tracked under another hash, or the engine's rescan would adopt them again.
        assets.assign({hash + _HIDDEN if hash in materials else hash: path for hash, path in before.items()})
        yield
    finally:
        known = set(before.values())
        new = {hash: path for hash, path in assets.paths().items() if path not in known}
        saved = {hash: path for hash, path in new.items() if packages.file_of(package_of(path)).exists()}
        assets.assign({**saved, **before})
        _discard([package_of(path) for hash, path in new.items() if hash not in saved], reserved)


def _free_names_before(package: str) -> list[str]:
    """The engine takes the first free name of SM_Rock, SM_Rock1, SM_Rock2 and so on."""
    numbered = _NUMBERED.fullmatch(package)
    if not numbered:
        return []
    stem, digits = numbered.groups()
    numbers = range(max(1, int(digits) - _MOST_RESERVED), int(digits))
    widths = {1, len(digits)}
    names = {stem, *(f"{stem}{number:0{width}}" for number in numbers for width in widths)}
    return [name for name in names if not registry.class_of(name) and not packages.file_of(name).exists()]


def _discard(generated: Collection[str], placeholders: Collection[str]) -> None:
    """Take assets out of memory that we have only just made, and that have no file."""
    packages.unload(generated)
    # Deleting what something still refers to can crash a commandlet, and nothing refers to a placeholder.
    names = placeholders if runtime.is_commandlet() else [*generated, *placeholders]
    found = (unreal.find_object(None, f"{name}.{name.rpartition('/')[2]}") for name in names)
    if doomed := [asset for asset in found if asset]:
        unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).delete_loaded_assets(doomed)
