"""The components and the actor that place a mesh in a level."""

from __future__ import annotations

from fake_unreal.api.common.actors import Actor, PrimitiveComponent, SceneComponent
from fake_unreal.api.common.objects import Object, unwrap
from fake_unreal.api.editor.assets import StaticMesh
from fake_unreal.core.base import class_paths
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.values import Array, array_of


class MeshComponent(PrimitiveComponent):
    """Its materials are the object's `refs`."""

    def get_materials(self) -> Array[Object | None]:
        return array_of(map(wrap, self._obj.refs))


class StaticMeshComponent(MeshComponent):
    _properties = {"static_mesh": None}
    _visible = ("static_mesh",)

    def set_static_mesh(self, new_mesh: StaticMesh) -> bool:
        """Return whether it had another mesh. The level is not marked as changed."""
        props = self._obj.props
        is_another = props["staticmesh"] is not unwrap(new_mesh)
        props["staticmesh"] = unwrap(new_mesh)
        return is_another


class StaticMeshActor(Actor):
    """An actor whose root component is a mesh."""

    _root = class_paths.STATIC_MESH_COMPONENT
    _visible = ("static_mesh_component",)

    def _get_staticmeshcomponent(self) -> SceneComponent:
        return self._get_rootcomponent()
