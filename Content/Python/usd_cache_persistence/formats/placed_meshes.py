"""The meshes that a package places: its mesh components, their templates in a Blueprint, and foliage types."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from usd_cache_persistence.formats.archive import UnreadableError
from usd_cache_persistence.formats.package import Export, Package
from usd_cache_persistence.formats.tags import Tag

_MESH_TAGS = ("StaticMesh", "SkinnedAsset", "SkeletalMesh", "Mesh")
_OVERRIDES_TAG = "OverrideMaterials"


class PlacedMesh(NamedTuple):
    """One object that shows a mesh. Assets are named by their packages."""

    # The name of the object that holds it, such as its actor, and then its own, with a dot between them.
    name: str
    # Empty if it takes the mesh of its template.
    mesh: str
    # A material for each slot. It is empty where the mesh's own is shown.
    overrides: Sequence[str]


def placed_meshes(package: Package) -> list[PlacedMesh]:
    """Return the objects of a package that name a mesh, or override a mesh's materials."""
    return [placed for export in package.exports if _may_show_a_mesh(export) for placed in _read(package, export)]


def _may_show_a_mesh(export: Export) -> bool:
    # A component of a Blueprint class can have any name.
    return "Component" in export.class_name or export.class_name.startswith("FoliageType") or _is_blueprint(export)


def _is_blueprint(export: Export) -> bool:
    return export.class_name.endswith("_C")


def _read(package: Package, export: Export) -> Iterator[PlacedMesh]:
    # In older files, a class that we do not know may write anything before its tags.
    with contextlib.suppress(UnreadableError, IndexError):
        tags, _ = package.properties(export)
        meshes = (_referred_package(package, tags[name]) for name in _MESH_TAGS if name in tags)
        mesh = next(filter(None, meshes), "")
        overrides = _referred_packages(package, tags[_OVERRIDES_TAG]) if _OVERRIDES_TAG in tags else []
        if mesh or overrides:
            owner = package.exports[export.outer - 1].name if export.outer > 0 else ""
            yield PlacedMesh(f"{owner}.{export.name}", mesh, overrides)


def _referred_package(package: Package, tag: Tag) -> str:
    if tag.type.name != "ObjectProperty":
        return ""
    return package.imports.package_of(package.cursor(tag.data).integer())


def _referred_packages(package: Package, array: Tag) -> list[str]:
    cursor = package.cursor(array.data)
    return [package.imports.package_of(cursor.integer()) for _ in cursor.items()]
