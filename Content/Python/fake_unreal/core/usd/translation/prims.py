"""Which of the engine's translators takes a prim (USDSchemasModule.cpp)."""

from __future__ import annotations

import enum
from typing import Any

from pxr import Usd, UsdGeom, UsdLux, UsdMedia, UsdShade, UsdSkel, UsdVol

WITH_INSTANCES = Usd.TraverseInstanceProxies()
# The bits of `purposes_to_load`. A prim with the default purpose is always loaded.
_PURPOSE_BITS = {"proxy": 1, "render": 2, "guide": 4}


class Role(enum.Enum):
    """What a prim is to the engine."""

    MESH = enum.auto()
    SHAPE = enum.auto()
    POINT_INSTANCER = enum.auto()
    DOME_LIGHT = enum.auto()
    SKELETON = enum.auto()
    # Any other prim that needs a component of its own, such as a camera.
    STANDALONE = enum.auto()
    XFORM = enum.auto()
    # A Scope or a GeomSubset: it has no transform, but can have a material bound to it.
    BINDABLE = enum.auto()
    MATERIAL = enum.auto()
    OTHER = enum.auto()

    @property
    def is_xformable(self) -> bool:
        return self not in (Role.BINDABLE, Role.MATERIAL, Role.OTHER)


_LIGHTS = (UsdLux.BoundableLightBase, UsdLux.NonboundableLightBase)
# The first that fits counts.
_SCHEMAS = {
    Role.MESH: (UsdGeom.Mesh,),
    Role.SHAPE: (UsdGeom.Cube, UsdGeom.Sphere, UsdGeom.Cone, UsdGeom.Cylinder, UsdGeom.Capsule, UsdGeom.Plane),
    Role.POINT_INSTANCER: (UsdGeom.PointInstancer,),
    Role.DOME_LIGHT: (UsdLux.DomeLight,),
    Role.SKELETON: (UsdSkel.Skeleton,),
    Role.STANDALONE: (*_LIGHTS, UsdGeom.Camera, UsdVol.Volume, UsdSkel.Root, UsdMedia.SpatialAudio),
    Role.XFORM: (UsdGeom.Xformable,),
    Role.BINDABLE: (UsdGeom.Imageable, UsdGeom.Subset),
    Role.MATERIAL: (UsdShade.Material,),
}
_roles_by_type: dict[str, Role] = {}


def role_of(prim: Any) -> Role:
    """Return a prim's role. This is asked several times of every prim, so it is worked out once for each type."""
    type_name = prim.GetTypeName()
    if type_name not in _roles_by_type:
        fitting = (role for role, schemas in _SCHEMAS.items() if any(map(prim.IsA, schemas)))
        _roles_by_type[type_name] = next(fitting, Role.OTHER)
    return _roles_by_type[type_name]


def has_api(prim: Any, name: str) -> bool:
    """Return whether an API schema is applied, even one that only the engine's build of USD knows."""
    return name in prim.GetPrimTypeInfo().GetAppliedAPISchemas()


def value_of(prim: Any, attribute_name: str, time: float | None = None) -> Any:
    """Return an attribute's value, or None if the prim has no such attribute."""
    attribute = prim.GetAttribute(attribute_name)
    if not attribute:
        return None
    return attribute.Get() if time is None else attribute.Get(time)


def has_loaded_purpose(prim: Any, purposes: int) -> bool:
    """Return whether a prim's purpose, which it may inherit, is among those to load."""
    bit = _PURPOSE_BITS.get(UsdGeom.Imageable(prim).ComputePurpose())
    return bit is None or bool(bit & purposes)


def has_collision(prim: Any) -> bool:
    """Return whether collision is enabled on a prim."""
    return has_api(prim, "PhysicsCollisionAPI") and value_of(prim, "physics:collisionEnabled") is not False
