"""The components and the actors that place a mesh in a level."""

from __future__ import annotations

from typing import Any, ClassVar

from fake_unreal.api.common.actors import Actor, PrimitiveComponent, SceneComponent
from fake_unreal.api.common.objects import unwrap
from fake_unreal.api.common.property_values import from_script
from fake_unreal.api.editor.assets import SkeletalMesh, StaticMesh
from fake_unreal.api.editor.materials import MaterialInterface
from fake_unreal.core.base import class_paths
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Obj, State
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.values import Array, array_of


class MeshComponent(PrimitiveComponent):
    """Its setters mark nothing as unsaved. Editing its mesh or its overrides drops the overrides that have no slot."""

    _properties = {"override_materials": [], "overlay_material": None}
    _visible: ClassVar[tuple[str, ...]] = ("overlay_material",)

    @property
    def _slot_materials(self) -> list[Obj | None]:
        props = self._obj.props
        return asset_settings.slot_materials(props.get("staticmesh") or props.get("skinnedasset"))

    def _edited(self, property_key: str) -> None:
        if property_key in ("staticmesh", "overridematerials"):
            del self._obj.props["overridematerials"][self.get_num_materials() :]
        super()._edited(property_key)

    def get_num_materials(self) -> int:
        return len(self._slot_materials)

    def get_material(self, element_index: int) -> MaterialInterface | None:
        for materials in (self._obj.props["overridematerials"], self._slot_materials):
            if 0 <= element_index < len(materials) and materials[element_index]:
                return wrap(materials[element_index])
        return None

    def get_materials(self) -> Array[MaterialInterface | None]:
        return array_of(map(self.get_material, range(self.get_num_materials())))

    def set_material(self, element_index: int, material: MaterialInterface | None) -> None:
        """Any index that is not negative is taken, whether or not the mesh has such a slot."""
        if element_index < 0:
            return
        overrides = self._obj.props["overridematerials"]
        while len(overrides) <= element_index:
            overrides.append(None)
        overrides[element_index] = unwrap(material)

    def get_overlay_material(self) -> MaterialInterface | None:
        return wrap(self._obj.props["overlaymaterial"])

    def set_overlay_material(self, new_overlay_material: MaterialInterface | None) -> None:
        self._obj.props["overlaymaterial"] = unwrap(new_overlay_material)


class StaticMeshComponent(MeshComponent):
    _properties = {"static_mesh": None}
    _visible = ("static_mesh",)

    def set_static_mesh(self, new_mesh: StaticMesh | None) -> bool:
        """Return whether it had another mesh. The level is not marked as changed, and every override stays."""
        props = self._obj.props
        is_another = props["staticmesh"] is not unwrap(new_mesh)
        props["staticmesh"] = unwrap(new_mesh)
        return is_another


class InstancedStaticMeshComponent(StaticMeshComponent):
    """It has a mesh and materials here, but no instances."""


class HierarchicalInstancedStaticMeshComponent(InstancedStaticMeshComponent):
    """Instances in a tree."""


class FoliageInstancedStaticMeshComponent(HierarchicalInstancedStaticMeshComponent):
    """Its foliage type overwrites its mesh and materials whenever that type is edited."""

    _module = "Foliage"


class SkinnedMeshComponent(MeshComponent):
    """The engine saves its mesh twice, under an older name and a newer one."""

    _properties = {"skeletal_mesh": None, "skinned_asset": None}
    _visible = ("skeletal_mesh", "skinned_asset")


class _MeshAlias(State):
    """`skeletal_mesh_asset` is never saved. Its value reaches the saved properties only through a notification."""

    def __init__(self) -> None:
        # A value that was set without one.
        self.pending: list[Obj | None] = []


class SkeletalMeshComponent(SkinnedMeshComponent):
    _writable = ("skeletal_mesh_asset",)

    @classmethod
    def _make_state(cls, obj: Obj) -> _MeshAlias:
        return _MeshAlias()

    def __setattr__(self, name: str, value: Any) -> None:
        """As an attribute, it goes through its setter."""
        if name == "skeletal_mesh_asset":
            self.set_skeletal_mesh_asset(value)
        else:
            super().__setattr__(name, value)

    def _get_skeletalmeshasset(self) -> SkeletalMesh | None:
        pending = self._obj.state.pending
        return wrap(pending[0]) if pending else self.get_skeletal_mesh_asset()

    def _set_skeletalmeshasset(self, mesh: SkeletalMesh | None) -> None:
        saved = self._obj.klass.saved_properties["skinnedasset"]
        self._obj.state.pending = [from_script(saved.type, mesh, "skeletal_mesh_asset")]

    def _edited(self, property_key: str) -> None:
        if property_key == "skeletalmeshasset":
            self.set_skeletal_mesh_asset(self._get_skeletalmeshasset())
        super()._edited(property_key)

    def get_skeletal_mesh_asset(self) -> SkeletalMesh | None:
        return wrap(self._obj.props["skinnedasset"])

    def set_skeletal_mesh_asset(self, new_mesh: SkeletalMesh | None) -> None:
        obj = self._obj
        obj.state.pending = []
        obj.props["skinnedasset"] = unwrap(new_mesh)
        obj.props["skeletalmesh"] = unwrap(new_mesh)


class StaticMeshActor(Actor):
    """An actor whose root component is a mesh."""

    _root = class_paths.STATIC_MESH_COMPONENT
    _root_name = "StaticMeshComponent0"
    _visible = ("static_mesh_component",)

    def _get_staticmeshcomponent(self) -> SceneComponent:
        return self._get_rootcomponent()


class SkeletalMeshActor(Actor):
    """An actor whose root component is a skeletal mesh."""

    _root = class_paths.SKELETAL_MESH_COMPONENT
    _root_name = "SkeletalMeshComponent0"
    _visible = ("skeletal_mesh_component",)

    def _get_skeletalmeshcomponent(self) -> SceneComponent:
        return self._get_rootcomponent()


class InstancedFoliageActor(Actor):
    """It has one component for each foliage type that was painted in its level."""

    _module = "Foliage"
