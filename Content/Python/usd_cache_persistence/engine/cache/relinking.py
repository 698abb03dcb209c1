"""Pointing loaded packages at current revisions.

The engine's own tools are of no use here. `consolidate_assets` deletes the old asset and saves whatever it dirtied, and
`rename_referencing_soft_object_paths` leaves a redirect behind that would rewrite the cache's own map.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import unreal

from usd_cache_persistence.cache.source.editing import Repointed, Repointing
from usd_cache_persistence.engine.cache import references
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import package_of


def repoint(repointings: Mapping[str, Repointing]) -> dict[str, Repointed]:
    """Change every reference that Python can reach, in memory."""
    packages = {name: _Package(repointing) for name, repointing in repointings.items()}
    assets = (unreal.MaterialInstanceConstant, unreal.MaterialExpressionTextureBase, unreal.StaticMesh)
    for name, holders in references.objects_in(packages, *assets).items():
        for holder in holders:
            packages[name].repoint_asset(holder)
    # Foliage types come before components, since those of a loaded level follow their type.
    for klass in (unreal.FoliageType_InstancedStaticMesh, unreal.MeshComponent):
        _repoint_meshes(packages, klass)
    for name, blueprints in references.objects_in(packages, unreal.Blueprint).items():
        for blueprint in blueprints:
            if packages[name].changed and isinstance(blueprint, unreal.Blueprint):
                unreal.BlueprintEditorLibrary.compile_blueprint(blueprint)
    return {name: Repointed(package.changed, package.kept_meshes) for name, package in packages.items()}


def _repoint_meshes(packages: Mapping[str, _Package], klass: type[unreal.Object]) -> None:
    found = references.objects_in(packages, klass)
    # They are kept by path, because a change may construct an actor again, with new components of the same names.
    paths = {name: [holder.get_path_name() for holder in holders] for name, holders in found.items()}
    for name, own_paths in paths.items():
        for path in own_paths:
            packages[name].repoint_mesh(path)


def _mesh_property(holder: unreal.Object) -> str:
    if isinstance(holder, unreal.FoliageType_InstancedStaticMesh):
        return "mesh"
    if isinstance(holder, unreal.StaticMeshComponent):
        return "static_mesh"
    return "skeletal_mesh_asset" if isinstance(holder, unreal.SkeletalMeshComponent) else ""


def _package_name(asset: unreal.Object | None) -> str:
    return package_of(asset.get_path_name()).lower() if asset else ""


class _Package:
    """The work on one package."""

    def __init__(self, repointing: Repointing) -> None:
        self._repointing = repointing
        self._in_the_file = {placed.name: placed for placed in repointing.placed}
        self.changed = False
        # The earlier meshes that stay on a component, because its overrides would not suit the successor's slots.
        self.kept_meshes: set[str] = set()

    def _successor(self, package: str) -> unreal.Object | None:
        path = self._repointing.successors.get(package.lower())
        if path is None:
            return None
        asset = unreal.load_asset(path)
        if asset is None:
            raise UcpError(f"The editor could not load {path}, so nothing was relinked to it. Its log has the cause.")
        return asset

    def _substitute(self, old: unreal.Object) -> unreal.Object | None:
        return self._successor(_package_name(old))

    def repoint_asset(self, holder: unreal.Object) -> None:
        if references.substitute_in_asset(holder, self._substitute):
            self.changed = True

    def repoint_mesh(self, path: str) -> None:
        """Work on a mesh component or a foliage type."""
        holder: unreal.Object | None = unreal.find_object(None, path)
        if holder is None:
            return
        mesh_property = _mesh_property(holder)
        mesh = holder.get_editor_property(mesh_property) if mesh_property else None
        overrides = list(holder.get_editor_property("override_materials"))
        mesh_name, override_names = self._names(holder, mesh, overrides)

        new_mesh = self._successor(mesh_name)
        if new_mesh is not None and any(override_names) and self._has_other_slots(mesh_name, mesh, new_mesh):
            self.kept_meshes.add(mesh_name)
            new_mesh = None
        new_overrides = [self._successor(name) or old for name, old in zip(override_names, overrides)]
        new_overrides = self._with_own_materials_overridden(new_mesh or mesh, new_overrides)

        # The mesh comes first, because setting it drops the overrides that it has no slot for.
        if new_mesh is not None:
            self._set(path, mesh_property, new_mesh)
        if new_overrides != overrides:
            self._set(path, "override_materials", new_overrides)
        holder = unreal.find_object(None, path)
        if isinstance(holder, unreal.MeshComponent):
            self.changed |= references.substitute_property(holder, "overlay_material", self._substitute)

    def _names(
        self, holder: unreal.Object, mesh: unreal.Object | None, overrides: Sequence[unreal.Object | None]
    ) -> tuple[str, list[str]]:
        """Return the packages of a holder's mesh and overrides. One that is missing is known only from the file."""
        outer: unreal.Object | None = holder.get_outer()
        owner = "" if outer is None or isinstance(outer, unreal.Package) else outer.get_name()
        saved = self._in_the_file.get(f"{owner}.{holder.get_name()}")
        saved_overrides = dict(enumerate(saved.overrides)) if saved else {}
        names = [_package_name(each) or saved_overrides.get(slot, "") for slot, each in enumerate(overrides)]
        return _package_name(mesh) or (saved.mesh.lower() if saved else ""), names

    def _has_other_slots(self, name: str, old: unreal.Object | None, new: unreal.Object) -> bool:
        if name in self._repointing.rearranged:
            return True
        return old is not None and references.slot_names_of(old) != references.slot_names_of(new)

    def _with_own_materials_overridden(
        self, mesh: unreal.Object | None, overrides: list[unreal.Object | None]
    ) -> list[unreal.Object | None]:
        """A reused mesh keeps its first material. It may be shared, so it is the component that gets the new one."""
        overrides = list(overrides)
        for slot, own in enumerate(references.materials_of(mesh)):
            is_overridden = slot < len(overrides) and overrides[slot] is not None
            successor = None if is_overridden or own is None else self._substitute(own)
            if successor is not None:
                overrides += [None] * (slot + 1 - len(overrides))
                overrides[slot] = successor
        return overrides

    def _set(self, path: str, name: str, value: object) -> None:
        holder: unreal.Object | None = unreal.find_object(None, path)
        if holder is not None:
            holder.set_editor_property(name, value)
            self.changed = True
