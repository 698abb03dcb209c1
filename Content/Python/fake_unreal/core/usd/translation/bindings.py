"""Which material each prim is bound to, and so what a mesh's slots ask for (USDGeomMeshConversion.cpp)."""

from __future__ import annotations

from typing import Any

from pxr import UsdShade

from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.recipe import MaterialRecipe, MaterialXRecipe, Slot, SlotKind
from fake_unreal.core.usd.translation import materials, materialx, prims
from fake_unreal.core.usd.translation.prims import Role


class Bindings:
    """The materials of one stage. `all_prims` are all of its prims, those inside instances too."""

    def __init__(self, all_prims: list[Any], options: Options) -> None:
        self._options = options
        # The recipe of each Material prim that gives an asset, and for those that name one of the project's, its path.
        self.recipes: dict[str, MaterialRecipe | MaterialXRecipe] = {}
        self._project_materials: dict[str, str] = {}
        self._materialx: dict[str, MaterialXRecipe] = {}
        if options.render_context == materialx.RENDER_CONTEXT:
            for prim in all_prims:
                self._materialx.update(materialx.materials_under(prim, options))
        self._bound = self._compute_bindings(all_prims)
        self._translate_materials(all_prims)

    def _compute_bindings(self, all_prims: list[Any]) -> dict[Any, str]:
        """Return the path of the material of each prim that has one, whether or not the prim is loaded or visible."""
        bindable = [prim for prim in all_prims if prims.role_of(prim) not in (Role.MATERIAL, Role.OTHER)]
        found, _ = UsdShade.MaterialBindingAPI.ComputeBoundMaterials(bindable, self._options.material_purpose)
        bound = {prim.GetPath(): str(material.GetPath()) for prim, material in zip(bindable, found) if material}
        if self._materialx:
            for prim in bindable:
                target = _nearest_binding(prim)
                if target in self._materialx:
                    bound[prim.GetPath()] = target
        return bound

    def _translate_materials(self, all_prims: list[Any]) -> None:
        material_prims = {str(prim.GetPath()): prim for prim in all_prims if prims.role_of(prim) is Role.MATERIAL}
        in_use = set(self._bound.values())
        for path in {**material_prims, **self._materialx}:
            if self._options.skips_unbound_materials and path not in in_use:
                continue
            if path in self._materialx:
                self.recipes[path] = self._materialx[path]
            elif self._honours_project_materials and (named := materials.project_material(material_prims[path])):
                self._project_materials[path] = named
            elif recipe := materials.material(material_prims[path], self._options):
                self.recipes[path] = recipe

    @property
    def _honours_project_materials(self) -> bool:
        return self._options.render_context == "unreal"

    def slots_of(self, gprim: Any, subsets: list[Any], face_count: int) -> tuple[Slot, ...]:
        """Return a slot for each subset, and one more for the prim's own faces unless the subsets have them all."""
        is_two_sided = bool(prims.value_of(gprim, "doubleSided"))
        # Of a simple shape, only the displayColor material heeds `doubleSided`.
        needs_twins = is_two_sided and prims.role_of(gprim) is Role.MESH
        own_slot = self._bound_slot(gprim, needs_twins) or Slot(self._display_color_kind(gprim), is_two_sided)
        slots = [self._bound_slot(subset.GetPrim(), needs_twins) or own_slot for subset in subsets]
        covered = sum(len(subset.GetIndicesAttr().Get(self._options.time) or ()) for subset in subsets)
        if not subsets or covered != face_count:
            slots.append(own_slot)
        return tuple(slots)

    def _bound_slot(self, prim: Any, is_two_sided: bool) -> Slot | None:
        material = self._bound.get(prim.GetPath(), "")
        if self._honours_project_materials:
            named = self._project_materials.get(material) or prims.value_of(prim, "unrealMaterial")
            if named:
                return Slot(SlotKind.PROJECT_MATERIAL, is_two_sided, named)
        return Slot(SlotKind.MATERIAL_PRIM, is_two_sided, material) if material in self.recipes else None

    def _display_color_kind(self, gprim: Any) -> SlotKind:
        opacities = prims.value_of(gprim, "primvars:displayOpacity", self._options.time) or ()
        is_opaque = all(opacity == 1 for opacity in opacities)
        return SlotKind.DISPLAY_COLOR if is_opaque else SlotKind.TRANSLUCENT_DISPLAY_COLOR


def _nearest_binding(prim: Any) -> str:
    """Return the target of the nearest direct binding, which need not exist."""
    while prim:
        binding = prim.GetRelationship("material:binding")
        if binding and (targets := binding.GetTargets()):
            return str(targets[0])
        prim = prim.GetParent()
    return ""
