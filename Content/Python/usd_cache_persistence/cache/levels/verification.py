"""Judging a package's file before an editor rewrites it, and after. The engine's own word is not taken for either."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.formats.usd_exports import stage_actors
from usd_cache_persistence.project.content import Content, Saved

# From Unreal 5.6 a package's metadata is no longer an export, so saving an older file rightly drops it.
_MAY_GO = ("MetaData",)


class Contents(NamedTuple):
    """What a save must not lose."""

    # By class, because the engine may give new names to the components of an actor that it constructs again.
    exports: Counter[str]
    # By name in lower case.
    references: dict[str, str]
    root_layers: Counter[str]

    @classmethod
    def of(cls, file: Path) -> Contents:
        """Raises PackageError or OSError."""
        return read_package(file, _read_contents)


def _read_contents(package: Package) -> Contents:
    exports = Counter(export.class_name for export in package.exports if export.class_name not in _MAY_GO)
    referred = package.references()
    references = {name.lower(): name for name in referred if not name.startswith("/Script/")}
    return Contents(
        exports, references, Counter(actor.root_layer for actor in stage_actors(package) if actor.root_layer)
    )


def missing_imports(content: Content, saved: Saved, replaced: Collection[str]) -> list[str]:
    """Return the project's packages that a package imports in vain, apart from those that are `replaced` anyway.

    Such an import loads as None, and a save would make that permanent. A soft reference survives a save.
    """
    absent = []
    for name in saved.references:
        if name.lower() not in replaced and content.place_of(name.rpartition("/")[0]):
            referred = content.get(name)
            if referred is None or referred.problem:
                absent.append(name)
    if not absent:
        return []
    imported = read_package(saved.file, Package.hard_references)
    return [name for name in absent if name in imported]


def what_was_lost(content: Content, before: Path, after: Path, replaced: Collection[str]) -> str:
    """Return a clause that says what a save has lost, or nothing. The `replaced` packages are in lower case."""
    old = Contents.of(before)
    try:
        new = Contents.of(after)
    except (PackageError, OSError):
        return "the saved file could not be read"
    if layers := old.root_layers - new.root_layers:
        return f"the save lost a stage actor's root layer ({some(sorted(layers))})"
    if exports := old.exports - new.exports:
        classes = [name or "an object of a class that the package defines" for name in sorted(exports)]
        return f"the save lost {count(sum(exports.values()), 'export')} ({some(classes)})"
    dropped = [old.references[name] for name in sorted(old.references.keys() - new.references.keys() - set(replaced))]
    if lost := [name for name in dropped if not _is_redirector(content, name)]:
        return f"the save lost its reference to {some(lost)}"
    return ""


def _is_redirector(content: Content, package: str) -> bool:
    """A save follows a redirector, and refers to the asset that it leads to."""
    saved = content.get(package)
    return saved is not None and saved.class_name == "ObjectRedirector"
