"""Meshes, from Mesh prims, simple shapes and whole subtrees (USDGeomMeshConversion.cpp, USDGeomMeshTranslator.cpp)."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pxr import Gf, Sdf, UsdGeom, UsdShade

from fake_unreal.core.base import class_paths
from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.recipe import MeshRecipe, Slot
from fake_unreal.core.usd.translation import hashes, prims
from fake_unreal.core.usd.translation.bindings import Bindings
from fake_unreal.core.usd.translation.prims import Role
from fake_unreal.values.assets import MeshNaniteSettings

# The size in bytes of a mesh, before its geometry.
_MESH_SIZE = 3000
_MAX_UV_SETS = 4
_UV_TYPES = (Sdf.ValueTypeNames.TexCoord2fArray, Sdf.ValueTypeNames.Float2Array)
# What the names of the attributes that make up geometry start with. No other attribute changes a mesh's hash.
_GEOMETRY = ("points", "faceVertex", "holeIndices", "normals", "orientation", "primvars:", "axis")
_SUBDIVISION = ("subdivisionScheme", "crease", "corner", "interpolateBoundary", "faceVarying")
# A shape's mesh has the size of one. These scale its component, or its part of a collapsed mesh.
_SHAPE_SIZES = ("size", "radius", "height", "width", "length")
# A cube's. The other shapes have more, which matters here only for the Nanite threshold.
_SHAPE_TRIANGLES = 12


@dataclass(frozen=True)
class Piece:
    """The geometry of one Mesh or shape."""

    digest: bytes
    size: int
    vertices: int
    triangles: int
    slots: tuple[Slot, ...]
    uv_sets: tuple[str, ...]


class Meshes:
    """Reads the geometry of one stage."""

    def __init__(self, stage: Any, bindings: Bindings, options: Options) -> None:
        self._bindings = bindings
        self._options = options
        self._units = f"{UsdGeom.GetStageUpAxis(stage)} {UsdGeom.GetStageMetersPerUnit(stage)}".encode()

    def piece_of(self, gprim: Any) -> Piece | None:
        """Return a prim's geometry, or None for a Mesh with no points. Unlike the engine, it needs no faces."""
        time = self._options.time
        vertices = 0
        face_counts: Sequence[int] = ()
        triangles = _SHAPE_TRIANGLES
        if prims.role_of(gprim) is Role.MESH:
            vertices = len(prims.value_of(gprim, "points", time) or ())
            if not vertices:
                return None
            face_counts = prims.value_of(gprim, "faceVertexCounts", time) or ()
            triangles = len(prims.value_of(gprim, "faceVertexIndices", time) or ()) - 2 * len(face_counts)
        subsets = UsdShade.MaterialBindingAPI(gprim).GetMaterialBindSubsets()
        attributes = gprim.GetAuthoredAttributes()
        parts = self._hashed_geometry(gprim, attributes)
        parts += [hashes.value_bytes(subset.GetIndicesAttr().Get(time)) for subset in subsets]
        slots = self._bindings.slots_of(gprim, subsets, len(face_counts))
        digest = hashlib.sha1(b"\0".join(parts)).digest()
        return Piece(digest, sum(map(len, parts)), vertices, triangles, slots, _uv_sets(attributes))

    def _hashed_geometry(self, gprim: Any, attributes: list[Any]) -> list[bytes]:
        parts = [gprim.GetTypeName().encode()]
        hashed_names: tuple[str, ...] = _GEOMETRY
        if self._options.subdivision_level > 0 and prims.value_of(gprim, "subdivisionScheme") not in (None, "none"):
            parts.append(str(self._options.subdivision_level).encode())
            hashed_names += _SUBDIVISION
        # 5.5 sets up collision again at every load instead.
        if self._options.version not in ("5.4", "5.5") and prims.has_collision(gprim):
            parts.append(b"collision")
            hashed_names += ("physics:approximation",)
        for attribute in attributes:
            name = attribute.GetName()
            if name.startswith(hashed_names):
                parts.append(name.encode() + hashes.value_bytes(attribute.Get(self._options.time)))
        return parts

    def pieces_under(self, root: Any, with_own_transform: bool = False) -> list[Piece]:
        """Return the geometry of a subtree, each piece with its place in it. The root's own place is not hashed."""
        placement = self._local_transform(root) if with_own_transform else Gf.Matrix4d(1)
        return list(self._placed_pieces(root, placement))

    def _placed_pieces(self, prim: Any, placement: Any) -> Iterator[Piece]:
        role = prims.role_of(prim)
        is_imageable = role not in (Role.MATERIAL, Role.OTHER) and not prim.IsA(UsdGeom.Subset)
        if is_imageable and not prims.has_loaded_purpose(prim, self._options.purposes):
            return
        if role in (Role.MESH, Role.SHAPE) and (piece := self.piece_of(prim)):
            yield replace(piece, digest=piece.digest + f"{placement}{_shape_sizes(prim)}".encode())
        for child in prim.GetFilteredChildren(prims.WITH_INSTANCES):
            if prims.role_of(child) is not Role.MATERIAL and prims.value_of(child, "visibility") != "invisible":
                yield from self._placed_pieces(child, self._local_transform(child) * placement)

    def _local_transform(self, prim: Any) -> Any:
        if not prims.role_of(prim).is_xformable:
            return Gf.Matrix4d(1)
        return UsdGeom.Xformable(prim).GetLocalTransformation(self._options.time)

    def recipe(self, prim: Any, pieces: list[Piece], is_collapsed: bool) -> MeshRecipe:
        """Return the recipe of the mesh that is made of these pieces, and is named for the prim."""
        slots = [slot for piece in pieces for slot in piece.slots]
        merged = list(dict.fromkeys(slots)) if is_collapsed and self._options.merges_slots else slots
        # The hash covers which faces share a slot, but not what is in the slot.
        numbers = list(map(merged.index, slots)) if len(merged) < len(slots) else []
        has_nanite = self._has_nanite(prim, sum(piece.triangles for piece in pieces))
        parts = [*(piece.digest for piece in pieces), self._units, f"{numbers} {has_nanite}".encode()]
        return MeshRecipe(
            hashes.of_prim(prim, self._options, parts),
            class_paths.STATIC_MESH,
            prim.GetName(),
            _MESH_SIZE + sum(piece.size for piece in pieces),
            props={"nanitesettings": MeshNaniteSettings(has_nanite)},
            slots=tuple(merged),
            uv_sets=_merged_uv_sets(pieces),
            hash_prefix=hashes.prefix(prim, self._options),
        )

    def _has_nanite(self, prim: Any, triangles: int) -> bool:
        override = prims.value_of(prim, "unrealNanite")
        if override in ("enable", "disable"):
            return override == "enable"
        return triangles >= self._options.nanite_threshold


def _shape_sizes(gprim: Any) -> list[float | None]:
    if prims.role_of(gprim) is not Role.SHAPE:
        return []
    return [prims.value_of(gprim, name) for name in _SHAPE_SIZES]


def _merged_uv_sets(pieces: list[Piece]) -> tuple[str, ...]:
    names = {name for piece in pieces for name in piece.uv_sets}
    return tuple(sorted(names)[:_MAX_UV_SETS])


def _uv_sets(attributes: list[Any]) -> tuple[str, ...]:
    primvars = (attribute for attribute in attributes if attribute.GetName().startswith("primvars:"))
    return tuple(each.GetName().removeprefix("primvars:") for each in primvars if each.GetTypeName() in _UV_TYPES)
