"""The classes of assets other than materials. They have no asset data, only some settings and references."""

from __future__ import annotations

from fake_unreal.api.common.objects import Class, Object, unwrap
from fake_unreal.api.editor.materials import MaterialInterface
from fake_unreal.core.levels import foliage
from fake_unreal.core.levels.blueprint import BlueprintState
from fake_unreal.core.objects import asset_settings, templates
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.values import Name
from fake_unreal.values.assets import MeshNaniteSettings


class StaticMesh(Object):
    """Setting its `lod_group` overwrites its `light_map_resolution`."""

    _module = "Engine"
    _properties = {
        "light_map_resolution": 4,
        "lod_group": Name(),
        "nanite_settings": MeshNaniteSettings(),
        "static_materials": [],
    }
    _writable = ("static_materials",)

    def _edited(self, property_key: str) -> None:
        asset_settings.mesh_edited(self._obj, property_key)

    def get_material(self, material_index: int) -> MaterialInterface | None:
        materials = asset_settings.slot_materials(self._obj)
        return wrap(materials[material_index]) if 0 <= material_index < len(materials) else None

    def get_material_index(self, material_slot_name: Name | str) -> int:
        names = [slot.material_slot_name for slot in self._obj.props["staticmaterials"]]
        return names.index(material_slot_name) if material_slot_name in names else -1

    def set_material(self, material_index: int, new_material: MaterialInterface | None) -> None:
        """An index that the mesh has no slot for does nothing. A slot with no name takes the material's."""
        slots = self._obj.props["staticmaterials"]
        if not 0 <= material_index < len(slots):
            return
        self.modify()
        slot = slots[material_index]
        slot.material_interface = unwrap(new_material)
        if new_material is not None and slot.material_slot_name == Name():
            slot.material_slot_name = new_material.get_fname()


class SkeletalMesh(Object):
    _module = "Engine"
    _properties = {"skeleton": None, "physics_asset": None, "materials": ()}


class Skeleton(Object):
    _module = "Engine"


class PhysicsAsset(Object):
    _module = "Engine"


class AnimSequence(Object):
    _module = "Engine"


class FoliageType(Object):
    _module = "Foliage"


class FoliageType_InstancedStaticMesh(FoliageType):
    """An edit reaches the foliage of the loaded levels at once, and that of another level when it is next loaded."""

    _properties = {"mesh": None, "override_materials": []}
    _writable = ("mesh", "override_materials")

    def _edited(self, property_key: str) -> None:
        foliage.type_edited(current().runtime.objects, self._obj)


class Blueprint(Object):
    """The asset of a class that a test has made, or of a real one."""

    _module = "Engine"

    @classmethod
    def _make_state(cls, obj: Obj) -> BlueprintState:
        return BlueprintState(obj, current().packages)

    def generated_class(self) -> Class:
        return wrap(current().runtime.classes.load(f"{self._obj.path}_C"))


class BlueprintEditorLibrary(Object):
    _module = "BlueprintEditorLibrary"

    @classmethod
    def generated_class(cls, blueprint_obj: Blueprint) -> Class | None:
        return None if blueprint_obj is None else blueprint_obj.generated_class()

    @classmethod
    def compile_blueprint(cls, blueprint: Blueprint) -> None:
        """This saves nothing. It constructs the loaded actors of the class again, and collects garbage."""
        if blueprint is None:
            return
        runtime = current().runtime
        generated_class = blueprint._obj.state.generated_class
        actors = [obj for obj in runtime.objects.all if obj.valid and generated_class in obj.klass.lineage()]
        for actor in actors:
            templates.rerun_construction_script(runtime, actor)
        runtime.objects.collect()


class Factory(Object):
    """The base of the classes that make or import assets. Here a factory is only passed along."""

    _module = "UnrealEd"
