"""Classes for the objects of real packages, most of which the headless engine does not model."""

from __future__ import annotations

from typing import Callable

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.formats.real_package import RealPackage
from fake_unreal.core.objects.classes import Classes
from fake_unreal.core.objects.obj import Klass

# The nearest modelled ancestor of some classes that matter to a cache.
_ANCESTORS = {
    "/Script/Engine.TextureCube": class_paths.TEXTURE,
    "/Script/Engine.MaterialExpressionTextureObject": class_paths.TEXTURE_EXPRESSION,
    "/Script/Engine.MaterialExpressionTextureObjectParameter": class_paths.TEXTURE_EXPRESSION,
    "/Script/Engine.MaterialExpressionTextureSampleParameter2D": class_paths.TEXTURE_EXPRESSION,
    "/Script/Engine.SplineMeshComponent": class_paths.STATIC_MESH_COMPONENT,
}
# These are modelled. If one is missing, this version of the engine lacks it, or its plugin is off.
_NEVER_STOOD_IN_FOR = (class_paths.BUDGETED_CACHE, class_paths.DIRECTORY_CACHE, class_paths.STAGE_ACTOR)


class RealClasses:
    """Declares a class with no properties of its own for each class that a real package needs."""

    def __init__(self, classes: Classes, read_tables: Callable[[str], RealPackage | None]) -> None:
        self._classes = classes
        self._read_tables = read_tables

    def find(self, path: str) -> Klass | None:
        """Return the class if it is modelled, or is known to descend from one that is, such as a Blueprint's."""
        lineage: list[str] = []
        while path and path not in lineage:
            if klass := self._classes.load(path):
                for descendant in reversed(lineage):
                    klass = self._classes.declare_stand_in(descendant, klass)
                return klass
            lineage.append(path)
            path = _ANCESTORS.get(path) or self._blueprint_parent(path)
        return None

    def find_or_declare(self, path: str, assumed_parent: str) -> Klass | None:
        """Return a class for that path in any case, unless it is one that the running engine lacks on purpose."""
        if klass := self.find(path):
            return klass
        if path in _NEVER_STOOD_IN_FOR or path.count(".") != 1:
            return None
        return self._classes.declare_stand_in(path, self._classes.get(assumed_parent))

    def _blueprint_parent(self, path: str) -> str:
        package = self._read_tables(package_of(path))
        if package is None:
            return ""
        for export in package.exports:
            if not export.outer and f"{package.name}.{export.name}".lower() == path.lower():
                return package.path_of(export.super_reference)
        return ""
