"""Finding a free name for a new asset (AssetTools.cpp, CreateUniqueAssetName)."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from fake_unreal.core.packages import Packages


def unique_package(packages: Packages, wanted: str) -> str:
    """Return the wanted package if it is free, and else the first free one that follows it."""
    return next(package for package in _numbered(wanted) if not _is_taken(packages, package))


def _numbered(name: str) -> Iterator[str]:
    """Yield a name and what follows it. A number at its end counts on: `Rock`, `Rock1`, but `Rock_09`, `Rock_10`."""
    stem = name.rstrip("0123456789")
    digits = name[len(stem) :]
    yield name
    for number in itertools.count(int(digits or 0) + 1):
        yield f"{stem}{number:0{len(digits)}d}"


def _is_taken(packages: Packages, package: str) -> bool:
    """The engine asks the registry, which also knows unsaved assets. A file that it has not scanned is no obstacle."""
    if packages.find_asset(package):
        return True
    if packages.registry.loading:
        return packages.load(package, follow=False) is not None
    return packages.registry.header(package) is not None
