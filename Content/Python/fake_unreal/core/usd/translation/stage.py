"""Walking a stage as the engine does when it loads one (USDStageActor.cpp, LoadAssets)."""

from __future__ import annotations

from typing import Any

from pxr import Usd, UsdGeom

from fake_unreal.core.usd.plan import Options, Plan, PlannedMesh
from fake_unreal.core.usd.translation import collapsing, prims, skeletons, textures
from fake_unreal.core.usd.translation.bindings import Bindings
from fake_unreal.core.usd.translation.meshes import Meshes, Piece
from fake_unreal.core.usd.translation.prims import Role


def translate(stage: Any, options: Options) -> Plan:
    """Return a recipe for each asset that the engine would generate for a stage."""
    all_prims = list(stage.Traverse(prims.WITH_INSTANCES))
    bindings = Bindings(all_prims, options)
    walk = _Walk(Plan(bindings.recipes), Meshes(stage, bindings, options), options)
    for prim in all_prims:
        if str(prim.GetPath()) not in walk.plan.collapsed_into:
            walk.visit(prim)
    return walk.plan


class _Walk:
    """Adds to a plan what each prim needs, other than materials. A prim must be visited before those under it."""

    def __init__(self, plan: Plan, meshes: Meshes, options: Options) -> None:
        self.plan = plan
        self._meshes = meshes
        self._options = options
        self._collapsing = collapsing.Collapsing(options)

    def visit(self, prim: Any) -> None:
        role = prims.role_of(prim)
        if role in (Role.MESH, Role.SHAPE):
            self._add_gprim(prim)
        elif role is Role.POINT_INSTANCER:
            self._add_point_instancer(prim)
        elif role is Role.SKELETON:
            if skeleton := skeletons.skeleton(prim, self._meshes, self._options):
                self.plan.skeletons.append(skeleton)
        elif role is Role.DOME_LIGHT:
            if texture := textures.dome_texture(prim, self._options):
                self.plan.dome_textures[str(prim.GetPath())] = texture
        elif self._collapsing.collapses_children(prim):
            self._add_collapsed(prim)

    def _add_gprim(self, prim: Any) -> None:
        if skeletons.is_skinned(prim) or not prims.has_loaded_purpose(prim, self._options.purposes):
            return
        if piece := self._meshes.piece_of(prim):
            self._add_mesh(prim, [piece], is_collapsed=False)

    def _add_collapsed(self, root: Any) -> None:
        pieces = self._meshes.pieces_under(root)
        if sum(piece.vertices for piece in pieces) > collapsing.MAX_VERTICES:
            return
        self._absorb_descendants(root)
        if pieces:
            self._add_mesh(root, pieces, is_collapsed=True)

    def _add_mesh(self, prim: Any, pieces: list[Piece], is_collapsed: bool) -> None:
        recipe = self._meshes.recipe(prim, pieces, is_collapsed)
        self.plan.meshes.append(PlannedMesh(recipe, str(prim.GetPath()), self._link_of(prim)))

    def _link_of(self, prim: Any) -> str:
        """From 5.5 an instanced mesh is linked only to its prototype. A simple shape is not."""
        if self._options.version != "5.4" and prims.role_of(prim) is not Role.SHAPE:
            if prim.IsInstance():
                return str(prim.GetPrototype().GetPath())
            if prim.IsInstanceProxy():
                return str(prim.GetPrimInPrototype().GetPath())
        return str(prim.GetPath())

    def _add_point_instancer(self, instancer: Any) -> None:
        """Each prototype is collapsed into a mesh, whatever its kind, and all are linked to the instancer."""
        self._absorb_descendants(instancer)
        for path in UsdGeom.PointInstancer(instancer).GetPrototypesRel().GetTargets():
            prototype = instancer.GetStage().GetPrimAtPath(path)
            if prototype and (pieces := self._meshes.pieces_under(prototype, with_own_transform=True)):
                recipe = self._meshes.recipe(prototype, pieces, is_collapsed=True)
                self.plan.meshes.append(PlannedMesh(recipe, str(path), str(instancer.GetPath()), has_component=False))

    def _absorb_descendants(self, root: Any) -> None:
        root_path, *paths = (str(prim.GetPath()) for prim in Usd.PrimRange(root, prims.WITH_INSTANCES))
        self.plan.collapsed_into.update(dict.fromkeys(paths, root_path))
