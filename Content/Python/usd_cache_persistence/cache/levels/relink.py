"""Relinking: pointing packages at the current revisions of the assets that they use."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.levels.links import FOLIAGE_TYPE, OTHER_SLOTS, Link, Links
from usd_cache_persistence.cache.levels.placements import Unreachable
from usd_cache_persistence.cache.levels.rewriting import Rewriter, import_obstacle
from usd_cache_persistence.cache.levels.verification import Contents
from usd_cache_persistence.cache.source.editing import Editing, Loaded, Repointing
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.placed_meshes import PlacedMesh, placed_meshes
from usd_cache_persistence.project.content import Saved

OUT_OF_REACH = "Python cannot reach the reference, which may be on a graph pin, in a variable or set by a script"


class Relinked(NamedTuple):
    """What a relink did, or would do."""

    done: list[Link]
    # Each has its obstacle.
    skipped: list[Link]
    # Those of the skipped packages that could be relinked, once something else has been put right.
    failed: Collection[str] = ()


def plan(survey: Survey, links: Sequence[Link]) -> Relinked:
    """Sort links into those that can be relinked and those that cannot, as far as the files tell."""
    obstacles = {}
    for package, own in _by_package(links).items():
        saved = survey.content.get(package)
        obstacles[package] = import_obstacle(survey, saved, _old_packages(survey, own)) if saved else "it is gone"
    judged = [link if link.obstacle else link._replace(obstacle=obstacles[link.package]) for link in links]
    failed = {package for package, obstacle in obstacles.items() if obstacle}
    return Relinked([link for link in judged if not link.obstacle], [link for link in judged if link.obstacle], failed)


def _by_package(links: Sequence[Link]) -> dict[str, list[Link]]:
    by_package: dict[str, list[Link]] = {}
    for link in links:
        if not link.obstacle:
            by_package.setdefault(link.package, []).append(link)
    return by_package


def _old_packages(survey: Survey, links: Sequence[Link]) -> set[str]:
    return {package_of(survey.entries.paths[link.old]).lower() for link in links}


class Relinker:
    """Carries out a plan in an editor. Use it once."""

    def __init__(self, survey: Survey, links: Links, planned: Relinked) -> None:
        self._survey = survey
        self._paths = survey.entries.paths
        self._links = links
        self._planned = planned
        self._own_links = _by_package(planned.done)
        self._packages = list(filter(None, map(survey.content.get, self._own_links)))
        # By package, the meshes that were left for their slots.
        self._kept_meshes: dict[str, Collection[str]] = {}
        self._refused: dict[str, str] = {}

    def run(self, transaction: Transaction, editing: Editing, progress: Progress) -> Relinked:
        rewriter = Rewriter(transaction, self._survey, editing, self._replaced_in)
        rewriter.rewrite(self._in_order(), self._edit, progress)
        return self._outcome({**rewriter.failures, **self._refused}, set(rewriter.saved))

    def _replaced_in(self, package: str) -> set[str]:
        return _old_packages(self._survey, self._own_links.get(package, ()))

    def _in_order(self) -> list[Saved]:
        """Assets come before the levels that use them, and a foliage type is loaded along with its levels."""
        content = self._survey.content
        packages = sorted(self._packages, key=lambda saved: (saved.map, saved.package))
        ordered = {saved.package: saved for saved in packages if not saved.map and saved.class_name != FOLIAGE_TYPE}
        for foliage_type in (saved for saved in packages if saved.class_name == FOLIAGE_TYPE):
            users = set(content.referencers(foliage_type.package))
            ordered[foliage_type.package] = foliage_type
            ordered.update({saved.package: saved for saved in packages if saved.package in users})
        ordered.update({saved.package: saved for saved in packages})
        return list(ordered.values())

    def _edit(self, loaded: Loaded, packages: Sequence[Saved]) -> list[str]:
        repointings = {saved.package: self._repointing(saved) for saved in packages}
        changed = []
        for package, result in loaded.repoint(repointings).items():
            repointing = repointings[package]
            self._kept_meshes[package] = result.kept_meshes
            if any(self._survey.content.get(mesh) is None for mesh in result.kept_meshes):
                self._refused[package] = f"{OTHER_SLOTS}. The old mesh is missing, so a save would empty that component"
            elif result.changed or _file_places_any(
                repointing.placed, repointing.successors.keys() - set(result.kept_meshes)
            ):
                # Foliage follows its type, and an actor its Blueprint, so their files may be all that is out of date.
                changed.append(package)
        return changed

    def _repointing(self, saved: Saved) -> Repointing:
        successors = {}
        rearranged = set()
        for link in self._own_links[saved.package]:
            old = package_of(self._paths[link.old]).lower()
            successors[old] = self._paths[link.new]
            if self._links.has_other_slots(link.old, link.new):
                rearranged.add(old)
        return Repointing(successors, rearranged, read_package(saved.file, placed_meshes))

    def _outcome(self, failures: dict[str, str], saved_packages: set[str]) -> Relinked:
        done: list[Link] = []
        skipped = list(self._planned.skipped)
        unreachable = []
        for saved in self._packages:
            own = self._own_links[saved.package]
            if saved.package in failures:
                skipped += [link._replace(obstacle=failures[saved.package]) for link in own]
                continue
            references = Contents.of(Path(saved.file)).references
            for link in own:
                old, new = (package_of(self._paths[hash]).lower() for hash in (link.old, link.new))
                has_the_new = saved.package in saved_packages and new in references
                if has_the_new:
                    done.append(link)
                if old in references or not has_the_new:
                    obstacle = OTHER_SLOTS if old in self._kept_meshes[saved.package] else OUT_OF_REACH
                    unreachable.append((saved, link._replace(obstacle=obstacle)))
        self._remember(unreachable)
        skipped += [link for _, link in unreachable]
        return Relinked(done, sorted(set(skipped)), {*self._planned.failed, *failures})

    def _remember(self, unreachable: Sequence[tuple[Saved, Link]]) -> None:
        reasons = [(saved, self._paths[link.old], self._paths[link.new], link.obstacle) for saved, link in unreachable]
        Unreachable(self._survey.workspace).note(reasons)


def _file_places_any(placed: Sequence[PlacedMesh], packages: Collection[str]) -> bool:
    return any(name.lower() in packages for each in placed for name in (each.mesh, *each.overrides))
