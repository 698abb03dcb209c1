"""What `Cache.looking()` hands out: the survey's views, under the names that release 0.2 gave their members.

Nothing in the plugin uses this. It only keeps studios' scripts working.
"""

from __future__ import annotations

import functools
import operator
from typing import Any

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.cache.ledger.entry import entries_to_json
from usd_cache_persistence.cache.prune import facts
from usd_cache_persistence.cache.prune.rules import StageFacts
from usd_cache_persistence.cache.survey.project import unreadable_of
from usd_cache_persistence.cache.survey.readiness import not_warm
from usd_cache_persistence.cache.survey.stages import Standing
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.status import CacheRow, cache_rows
from usd_cache_persistence.formats.names import package_of


def _forward(path: str) -> Any:
    """Return a property that is another name for a member of one of the views."""
    return property(operator.attrgetter(f"_survey.{path}"))


class Surroundings:
    """The other caches, the stage actors and the folder."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    others = _forward("folder.other_caches")
    sharing_caches = _forward("folder.sharing_caches")
    untracked = _forward("folder.untracked")
    broken_references = _forward("folder.broken_references")
    is_mismatched = _forward("origins.is_mismatched")
    actors = _forward("levels.actors")
    absent_actors = _forward("levels.absent_actors")
    stage_of = _forward("levels.stage_of")

    def caches(self) -> list[CacheRow]:
        return cache_rows(self._survey)

    @property
    def tracked_elsewhere(self) -> dict[str, str]:
        readable = {cache: saved for cache, saved in self.others.items() if saved}
        return {package_of(path).lower(): cache for cache, saved in readable.items() for path in saved.paths.values()}

    def unreadable(self) -> dict[str, list[str]]:
        by_problem: dict[str, list[str]] = {}
        for saved in unreadable_of(self._survey.content):
            by_problem.setdefault(saved.problem, []).append(saved.package)
        return by_problem


class SurveyFacade:
    """A cache's entries and stages. What the ledger says about an entry is given as its JSON."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.around = Surroundings(survey)

    workspace = _forward("workspace")
    source = _forward("workspace.source")
    in_use = _forward("in_use")
    paths = _forward("entries.paths")
    by_package = _forward("entries.by_package")
    files = _forward("entries.files")
    fileless = _forward("entries.fileless")
    dangling = _forward("entries.dangling")
    usable = _forward("entries.usable")
    holds = _forward("entries.has_all_of")
    is_inside = _forward("entries.is_in_directory")
    producers = _forward("history.producers")
    stored = _forward("assets.stored")
    estimated = _forward("assets.sizes_are_estimated")
    sizes = _forward("assets.sizes")
    registered = _forward("assets.registered_classes")
    class_of = _forward("assets.class_of")
    needs = _forward("assets.needs")
    with_needs = _forward("assets.with_needs")
    pinned = _forward("pins.hashes")
    pinned_stages = _forward("pins.stages")
    pinned_records = _forward("pins.records")
    pinned_assets = _forward("pins.pinned_assets_of")
    asset_pins = _forward("pins.asset_patterns")
    front = _forward("pins.front")
    pins_come_first = _forward("pins.are_at_the_front")
    selection = _forward("stages.named")
    standings = _forward("stages.standings")
    last_used = _forward("stages.last_used")
    origin = _forward("origins.of")
    mismatched = _forward("origins.mismatched")
    mapped_by_hand = _forward("origins.is_mapped_by_hand")
    duplicates = _forward("folder.duplicates")
    maps_using = _forward("levels.maps_using")
    maps_never_warmed = _forward("levels.maps_never_warmed")

    @functools.cached_property
    def recorded(self) -> dict[str, dict[str, Any]]:
        return entries_to_json(self._survey.history.recorded)

    @functools.cached_property
    def loaded(self) -> dict[str, dict[str, Any]]:
        loaded = self._survey.assets.loaded
        return {hash: {"class": asset.class_name, "needs": asset.needs} for hash, asset in loaded.items()}

    def details(self, hash: str) -> dict[str, Any]:
        return self.recorded.get(hash) or self.loaded.get(hash) or {}

    def noted(self, hash: str, detail: str) -> set[str]:
        accounts = (record.entry(hash).to_json() for record in self.producers.get(hash, ()))
        return {account[detail] for account in accounts if detail in account}

    def is_due(self, details: dict[str, Any]) -> bool:
        return not details.get("volatile") and details.get("place") in (None, self.workspace.place)

    def stage_facts(self, standing: Standing) -> StageFacts:
        return facts.stage_facts(self._survey.stages, standing)

    def half_seen(self) -> list[StageFacts]:
        return facts.doubts_from_release_0_1(self._survey)

    def unwarmed_actors(self) -> list[str]:
        return facts.cold_actor_clauses(self._survey)

    def not_warm(self) -> list[Finding]:
        return not_warm(self._survey)
