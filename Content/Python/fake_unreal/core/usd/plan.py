"""What a stage is translated with, and what translating it gives. Neither needs USD."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from fake_unreal.core.usd.recipe import MaterialRecipe, MaterialXRecipe, MeshRecipe, Recipe, SkeletalMeshRecipe


@dataclass(frozen=True)
class Options:
    """The settings that change what is generated."""

    version: str
    time: float
    # Bits, as in the properties `purposes_to_load` and `kinds_to_collapse`.
    purposes: int
    kinds_to_collapse: int
    collapses_by_kind: bool
    merges_slots: bool
    shares_assets: bool
    nanite_threshold: int
    subdivision_level: int
    render_context: str
    material_purpose: str
    # A stage actor skips the materials that nothing is bound to, and an import does not.
    skips_unbound_materials: bool = True

    @classmethod
    def of_actor(cls, props: dict[str, Any], version: str) -> Options:
        """Return the options of a stage actor, from its `props`."""
        return cls(
            version=version,
            time=props["time"],
            purposes=props["purposestoload"],
            kinds_to_collapse=props["kindstocollapse"],
            collapses_by_kind=props.get("useprimkindsforcollapsing", True),
            merges_slots=props["mergeidenticalmaterialslots"],
            # The option was renamed in 5.5.
            shares_assets=props["reuseidenticalassets" if version == "5.4" else "shareassetsforidenticalprims"],
            nanite_threshold=props["nanitetrianglethreshold"],
            subdivision_level=props["subdivisionlevel"],
            render_context=_token(props["rendercontext"]),
            material_purpose=_token(props["materialpurpose"]),
        )


def _token(name: object) -> str:
    """To USD, the universal render context and the purpose that serves for all are both an empty text."""
    return "" if str(name) == "None" else str(name)


@dataclass(frozen=True)
class PlannedMesh:
    """The static mesh of a Mesh, a shape, a collapsed subtree, or a point instancer's prototype."""

    recipe: MeshRecipe
    prim: str
    # The prim that the actor links it to: `prim`, its twin in a prototype, or the point instancer.
    linked_to: str
    # False for a point instancer's prototypes, whose components Python cannot get by any prim.
    has_component: bool = True


@dataclass(frozen=True)
class PlannedSkeleton:
    """The assets of a Skeleton prim, which are all linked to it."""

    prim: str
    mesh: SkeletalMeshRecipe
    skeleton: Recipe
    physics_asset: Recipe
    # By the path of its SkelAnimation prim. There is at most one.
    animations: dict[str, Recipe]


@dataclass
class Plan:
    """All that a stage needs. The keys are prim paths."""

    materials: dict[str, MaterialRecipe | MaterialXRecipe] = field(default_factory=dict)
    meshes: list[PlannedMesh] = field(default_factory=list)
    skeletons: list[PlannedSkeleton] = field(default_factory=list)
    dome_textures: dict[str, Recipe] = field(default_factory=dict)
    # For each prim that is merged into a prim above it, that prim.
    collapsed_into: dict[str, str] = field(default_factory=dict)
