"""One load of a stage: getting each planned asset from a cache, and linking it to its prim."""

from __future__ import annotations

import secrets
from dataclasses import replace
from typing import Callable

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages import Packages
from fake_unreal.core.packages.unique_names import unique_package
from fake_unreal.core.usd import derived_materials, naming
from fake_unreal.core.usd.plan import Plan, PlannedMesh, PlannedSkeleton
from fake_unreal.core.usd.recipe import (
    AssetCache,
    MaterialRecipe,
    MaterialXRecipe,
    MeshRecipe,
    Needs,
    Recipe,
    Slot,
    SlotKind,
)

_IMPORT_FOLDER = "/Engine/USDImporter/Transient"


class Generation:
    """Gets a stage's assets. `actor` is their referencer. Call `run` once, and then read the results."""

    def __init__(self, packages: Packages, cache: AssetCache, actor: Obj) -> None:
        self._packages = packages
        self._version = packages.runtime.launch.version
        self._cache = cache
        self._actor = actor
        # The material of each Material prim, with its recipe.
        self._materials: dict[str, tuple[Obj, MaterialRecipe]] = {}
        # The results, by prim path. A displayColor material is linked to no prim.
        self.links: dict[str, list[Obj]] = {}
        self.components: dict[str, Obj] = {}

    def run(self, plan: Plan) -> None:
        """Materials come first and components last, as in the engine. That decides which asset gets a name first."""
        for prim, material in plan.materials.items():
            self._load_material(prim, material)
        meshes: dict[str, Obj] = {}
        for planned in plan.meshes:
            # Of the instances of one prototype, only the first is converted.
            if not planned.has_component or planned.linked_to not in meshes:
                meshes[planned.linked_to] = self._load_mesh(planned)
        for skeleton in plan.skeletons:
            self._load_skeleton(skeleton)
        for prim, texture in plan.dome_textures.items():
            self._link(prim, self._provide(texture))
        for planned in plan.meshes:
            materials = self._resolve_slots(planned.recipe)
            if planned.has_component:
                self.components[planned.prim] = self._new_component(meshes[planned.linked_to], materials)

    def _provide(self, recipe: Recipe, make_needs: Callable[[], Needs] = list) -> Obj:
        asset, _ = self._cache.provide(recipe, make_needs, self._actor)
        return asset

    def _link(self, prim: str, asset: Obj, source_prim: str | None = None) -> None:
        """Link an asset to a prim, and note in its `prim_paths` the prim that it came from, which is usually that one.

        That changes what a save would write, but marks nothing as unsaved.
        """
        linked = self.links.setdefault(prim, [])
        if asset not in linked:
            linked.append(asset)
        noted = prim if source_prim is None else source_prim
        prim_paths = asset.props.get(hidden.PRIM_PATHS, [])
        if noted and noted not in prim_paths:
            asset.props[hidden.PRIM_PATHS] = [*prim_paths, noted]

    # Materials (USDShadeMaterialTranslator.cpp).

    def _load_material(self, prim: str, planned: MaterialRecipe | MaterialXRecipe) -> None:
        if isinstance(planned, MaterialXRecipe):
            recipe = planned.material
            material = self._load_materialx(prim, planned)
        else:
            recipe = planned
            material = self._provide_material(recipe, self._provide)
        self._materials[prim] = (material, recipe)
        self._link(prim, material)
        # A cached material brings its own textures, which need not be those that its files would give now.
        for texture in asset_settings.used_assets(material):
            if self._cache.use(texture, self._actor):
                self._link(prim, texture)

    def _provide_material(self, recipe: MaterialRecipe, make_texture: Callable[[Recipe], Obj]) -> Obj:
        def parent_and_textures() -> Needs:
            textures = [make_texture(texture) if texture else None for texture in recipe.textures.values()]
            return [self._packages.load(recipe.parent) if recipe.parent else None, *textures]

        return self._provide(recipe, parent_and_textures)

    # MaterialX (MaterialXUSDShadeMaterialTranslator.cpp).

    def _load_materialx(self, prim: str, planned: MaterialXRecipe) -> Obj:
        material = self._cache.get(planned.material.hash)
        if material is None:
            material = self._import_document(planned.document).get(planned.material.hash)
        if material is None:
            message = f"Failed to find the MaterialX material of '{prim}'. The prim itself is translated instead."
            self._packages.runtime.log.write("LogUsd", "Warning", message)
            return self._provide_material(planned.fallback, self._provide)
        return material

    def _import_document(self, materials: tuple[MaterialRecipe, ...]) -> dict[str, Obj]:
        """Import a document into a temporary folder, and return by hash the materials that moved into the cache.

        Only an asset whose hash is not tracked moves. So a new material may refer to a texture that stays behind.
        """
        folder = f"{_IMPORT_FOLDER}/{secrets.randbelow(2**31 - 1)}"
        textures: dict[str, Obj] = {}
        for material in materials:
            for texture in material.textures.values():
                if texture and texture.hash not in textures:
                    textures[texture.hash] = self._import_texture(texture, folder)
        return {
            material.hash: self._provide_material(material, lambda texture: textures[texture.hash])
            for material in materials
            if not self._cache.blocks_import(material.hash)
        }

    def _import_texture(self, recipe: Recipe, folder: str) -> Obj:
        if not self._cache.blocks_import(recipe.hash):
            return self._provide(recipe)
        package = unique_package(self._packages, f"{folder}/{naming.asset_name(recipe.class_path, recipe.name)}")
        texture = self._packages.create(package, recipe.class_path)
        recipe.fill(texture, [])
        return texture

    # Meshes (USDGeomMeshTranslator.cpp, USDSkelSkeletonTranslator.cpp).

    def _load_mesh(self, planned: PlannedMesh) -> Obj:
        """Only a new mesh is given materials. One that is reused keeps its first ones."""
        mesh, is_new = self._cache.provide(planned.recipe, lambda: self._resolve_slots(planned.recipe), self._actor)
        self._link(planned.linked_to, mesh, planned.prim)
        if not is_new and self._version == "5.5":
            if mesh.props.get(hidden.TUNED_COLLISION):
                mesh.props[hidden.TUNED_COLLISION] = False
            mesh.modify()
        return mesh

    def _new_component(self, mesh: Obj, materials: Needs) -> Obj:
        """Return a component that overrides each slot in which the mesh has another material than the prim."""
        runtime = self._packages.runtime
        component = runtime.new(class_paths.STATIC_MESH_COMPONENT, runtime.transient)
        pairs = zip(materials, asset_settings.slot_materials(mesh))
        overrides = [None if wanted is on_mesh else wanted for wanted, on_mesh in pairs]
        while overrides and overrides[-1] is None:
            overrides.pop()
        component.props["staticmesh"] = mesh
        component.props["overridematerials"] = overrides
        return component

    def _load_skeleton(self, planned: PlannedSkeleton) -> None:
        skeleton = self._provide(planned.skeleton)
        physics_asset = self._provide(planned.physics_asset)
        materials = self._resolve_slots(planned.mesh)
        self._link(planned.prim, physics_asset, source_prim="")
        self._link(planned.prim, self._provide(planned.mesh, lambda: [skeleton, physics_asset, *materials]))
        self._link(planned.prim, skeleton)
        for animation_prim, animation in planned.animations.items():
            self._link(planned.prim, self._provide(animation, lambda: [skeleton]), animation_prim)

    # Material slots (MeshTranslationImpl.cpp).

    def _resolve_slots(self, mesh: MeshRecipe) -> Needs:
        return [self._resolve_slot(slot, mesh) for slot in mesh.slots]

    def _resolve_slot(self, slot: Slot, mesh: MeshRecipe) -> Obj | None:
        if slot.kind is SlotKind.PROJECT_MATERIAL:
            return self._packages.load(slot.source)
        if slot.kind is SlotKind.MATERIAL_PRIM:
            return self._bound_material(slot, mesh)
        recipe = derived_materials.display_color(self._version, slot)
        return self._provide_material(replace(recipe, hash=mesh.hash_prefix + recipe.hash), self._provide)

    def _bound_material(self, slot: Slot, mesh: MeshRecipe) -> Obj:
        """Return a Material prim's material, or the version of it that suits the mesh."""
        material, recipe = self._materials[slot.source]
        hash = self._cache.use(material, self._actor)
        if slot.is_two_sided:
            twin = derived_materials.two_sided(self._version, material, hash)
            material = self._derive(slot.source, twin, material)
            hash = twin.hash
        if tuple(recipe.uv_sets) != mesh.uv_sets[: len(recipe.uv_sets)]:
            original = material
            material = self._derive(slot.source, derived_materials.for_uv_sets(original, hash, recipe, mesh), original)
            # The engine copies the whole user data, so the file of this one names its parent's hash.
            if hidden.ORIGINAL_HASH in original.props:
                material.props[hidden.ORIGINAL_HASH] = original.props[hidden.ORIGINAL_HASH]
        return material

    def _derive(self, prim: str, recipe: MaterialRecipe, original: Obj) -> Obj:
        """Return a version of a material. Unless its recipe names a parent, that is the material."""
        derived = self._provide(recipe, lambda: [self._packages.load(recipe.parent) if recipe.parent else original])
        derived.props[hidden.PRIM_PATHS] = list(original.props[hidden.PRIM_PATHS])
        self._link(prim, derived)
        return derived
