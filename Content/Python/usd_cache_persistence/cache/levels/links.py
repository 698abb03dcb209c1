"""Which packages refer to earlier revisions, and which of those references can be relinked? No editor is needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from usd_cache_persistence.cache.levels.placements import Placements, Unreachable
from usd_cache_persistence.cache.levels.revisions import Revisions
from usd_cache_persistence.cache.survey.project import is_cache
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import AssetPatterns, package_of, short_name
from usd_cache_persistence.formats.placed_meshes import PlacedMesh
from usd_cache_persistence.project.content import EXTERNAL_ACTORS, Saved

FOLIAGE_TYPE = "FoliageType_InstancedStaticMesh"
PINNED = "it is pinned"
OTHER_SLOTS = "a component overrides its materials, and the new mesh has different material slots"
# Besides actors, these are the classes in which `engine.cache.relinking` can reach a reference.
_REWRITABLE = (
    "World",
    "Blueprint",
    FOLIAGE_TYPE,
    "MaterialInstanceConstant",
    "Material",
    "MaterialFunction",
    "StaticMesh",
)


class Link(NamedTuple):
    """A package's use of an earlier revision. Both assets are named by their hashes."""

    package: str
    old: str
    # Empty if it is not known.
    new: str
    # Why it cannot be relinked, as a clause. Empty if it can.
    obstacle: str = ""


class Links:
    """The links of one cache."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._content = survey.content
        self._paths = survey.entries.paths
        self.revisions = Revisions(survey)
        self._placements = Placements(survey.workspace)

    @cached_property
    def all(self) -> list[Link]:
        """Every use of an earlier revision. One is listed twice if only some of its components can be relinked."""
        found: set[Link] = set()
        for hash in self.revisions.candidates:
            referrers = self._content.referencers(package_of(self._paths[hash]))
            # Nearly always, only the cache refers to it.
            if len(referrers) > 1 or (referrers and referrers[0] not in self._caches):
                found.update(self._links_to(hash))
        self._placements.remember()
        return sorted(found)

    def has_other_slots(self, old: str, new: str) -> bool:
        """Tell whether an override that suited one mesh would cover other faces of the next."""
        recorded = self._survey.history.recorded
        before = [self.revisions.latest(material) for material in recorded[old].materials]
        after = [self.revisions.latest(material) for material in recorded[new].materials]
        if not before or not after:
            return False
        if len(before) != len(after):
            return True
        left_their_slots = [material for material, now in zip(before, after) if material and material != now]
        return any(material in after for material in left_their_slots)

    def _links_to(self, hash: str) -> Iterator[Link]:
        succession = self.revisions.of(hash)
        if succession is None:
            return
        obstacle = PINNED if self._is_pinned(hash) else succession.problem
        for saved in self._users_of(hash):
            link = Link(saved.package, hash, succession.successor, obstacle)
            yield from [link] if obstacle else self._judged(saved, link)
        for saved in self._showing_through_a_mesh(hash):
            link = Link(saved.package, hash, succession.successor)
            yield link._replace(obstacle=obstacle or self._obstacle_in(saved, link))

    def _is_pinned(self, hash: str) -> bool:
        """Tell whether an asset is pinned by its path. A stage's pin does not count, as it follows the revisions."""
        return self._survey.pins.asset_patterns.match(self._paths[hash])

    @cached_property
    def _caches(self) -> set[str]:
        return {saved.package for saved in self._content.notable if is_cache(saved)}

    def _users_of(self, hash: str) -> Iterator[Saved]:
        """Yield the packages that refer to an entry, apart from caches and what they have generated."""
        for name in self._content.referencers(package_of(self._paths[hash])):
            if name in self._caches or name.lower() in self._survey.entries.by_package:
                continue
            saved = self._content.get(name)
            if saved and not (saved.original_hash and self._survey.entries.is_in_directory(name)):
                yield saved

    def _judged(self, saved: Saved, link: Link) -> Iterator[Link]:
        """Yield a direct link, with its obstacle if it has one."""
        if obstacle := self._obstacle_in(saved, link):
            yield link._replace(obstacle=obstacle)
            return
        placed = self._placed(saved, link.old) if self.has_other_slots(link.old, link.new) else []
        with_overrides = [each for each in placed if any(each.overrides)]
        if not with_overrides:
            yield link
            return
        yield link._replace(obstacle=OTHER_SLOTS)
        if len(with_overrides) < len(placed):
            # The package's other components can still be relinked.
            yield link

    @cached_property
    def _unreachable(self) -> Unreachable:
        return Unreachable(self._survey.workspace)

    def _obstacle_in(self, saved: Saved, link: Link) -> str:
        if EXTERNAL_ACTORS not in saved.package and saved.class_name not in _REWRITABLE:
            return f"Python cannot change the references of a {saved.class_name or 'package of this kind'}"
        return self._unreachable.reason(saved, self._paths[link.old], self._paths[link.new])

    def _placed(self, saved: Saved, mesh: str) -> list[PlacedMesh]:
        package = package_of(self._paths[mesh]).lower()
        return [placed for placed in self._placements.of(saved) if placed.mesh.lower() == package]

    def _showing_through_a_mesh(self, material: str) -> Iterator[Saved]:
        """Yield the packages that show an earlier material without referring to it, by placing a mesh that has it.

        When only a material changes, the engine reuses the mesh, which keeps its first material.
        """
        recorded = self._survey.history.recorded
        if not recorded[material].is_material:
            return
        for name in self._content.referencers(package_of(self._paths[material])):
            mesh = self._survey.entries.by_package.get(name.lower(), "")
            if mesh not in recorded or not recorded[mesh].is_mesh or self.revisions.of(mesh):
                continue
            slots = [slot for slot, hash in enumerate(recorded[mesh].materials) if hash == material]
            # A package that is about to be relinked to this mesh will show the material too.
            relinked_to_it = [each for each in self.revisions.predecessors(mesh) if not self._is_pinned(each)]
            for placed_mesh in (mesh, *relinked_to_it):
                for saved in self._users_of(placed_mesh):
                    if any(_shows_own_material(placed, slots) for placed in self._placed(saved, placed_mesh)):
                        yield saved

    def within(self, patterns: Sequence[str]) -> list[Link]:
        """Return the links of the packages that fit a pattern. A map's pattern covers its actors' packages too."""
        if not patterns:
            return []
        fits = AssetPatterns(patterns).match
        chosen = [link for link in self.all if fits(link.package) or fits(self.map_of(link.package) or link.package)]
        left_out = [link for link in set(self.all).difference(chosen) if self._is_foliage_type(link.package)]
        return [self._with_its_foliage_type(link, left_out) for link in chosen] if left_out else chosen

    def map_of(self, package: str) -> str:
        """Return the map that a package is, or is an actor of. It is empty for any other package."""
        saved = self._content.get(package)
        return saved.map if saved else ""

    def _is_foliage_type(self, package: str) -> bool:
        saved = self._content.get(package)
        return saved is not None and saved.class_name == FOLIAGE_TYPE

    def _with_its_foliage_type(self, link: Link, left_out: Sequence[Link]) -> Link:
        """The engine gives foliage the mesh of its type again at the next load."""
        for other in left_out:
            if other.old == link.old and link.package in self._content.referencers(other.package):
                return link._replace(
                    obstacle=f"its foliage type {short_name(other.package)} has to be relinked with it"
                )
        return link


def _shows_own_material(placed: PlacedMesh, slots: Sequence[int]) -> bool:
    if not slots:
        # An earlier release did not record which slot has which material.
        return not any(placed.overrides)
    return any(slot >= len(placed.overrides) or not placed.overrides[slot] for slot in slots)
