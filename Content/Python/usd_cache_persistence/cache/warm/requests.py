"""From stages, maps and the policy to a list of requests for each cache."""

from __future__ import annotations

import json
from collections.abc import Sequence

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache.ledger.record import with_selection
from usd_cache_persistence.cache.source.notes import remember_map
from usd_cache_persistence.cache.source.reader import MapContents, Options
from usd_cache_persistence.cache.survey.named import named_stages, without_excluded
from usd_cache_persistence.cache.survey.project import has_dropped_budgeted_caches
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import FAILED, StageOutcome, StageRequest
from usd_cache_persistence.cache.workspace import Workspace, maps_like
from usd_cache_persistence.errors import EditorNeededError, UcpError, UsageError
from usd_cache_persistence.formats.usd_exports import BUDGETED
from usd_cache_persistence.project.policy import parse_map
from usd_cache_persistence.stages.patterns import has_wildcard


class Requests:
    """Collects what to warm. A map's stage actors may name other caches than the workspace's.

    With `only_this_cache`, those other caches are left alone. With `may_guess`, what only an editor knows is taken
    from the ledger. An actor that names `former_cache` counts as naming this one.
    """

    def __init__(
        self, workspace: Workspace, only_this_cache: bool, may_guess: bool = False, former_cache: str = ""
    ) -> None:
        if workspace.default_options is None and not may_guess:
            raise EditorNeededError
        self._workspace = workspace
        self._only_this_cache = only_this_cache
        self._may_guess = may_guess
        self._former_cache = former_cache
        self._defaults = workspace.default_options or {}
        self._by_cache: dict[str, dict[tuple[str, str], StageRequest]] = {workspace.path: {}}
        # The maps whose every stage actor has been read, each with the digests that its files had before that.
        self.whole_maps: dict[str, list[str]] = {}
        # One for each pattern or map that gave no request.
        self.failures: list[StageOutcome] = []
        self.notes: list[str] = []

    @property
    def caches(self) -> list[str]:
        """The caches that have requests. The workspace's comes first, even if it has none."""
        return list(self._by_cache)

    def of(self, cache: str) -> list[StageRequest]:
        return list(self._by_cache[cache].values())

    def add_policy(self, progress: Progress) -> None:
        """Ask for the stages, maps and pins that the policy names."""
        workspace = self._workspace
        maps = workspace.protected.maps if self._only_this_cache else workspace.policy.maps
        if not workspace.policy.names_something and not maps:
            file = workspace.project.policy_file
            raise UsageError(f"Nothing to warm: name a stage or a --map, or add +Stages= or +Maps= to {file}.")
        named = named_stages(workspace.finder, workspace.policy)
        for pattern in named.unmatched:
            self._fail_pattern(pattern)
        for stage in named.stages:
            self._add(workspace.path, stage, self._defaults, named=True)
        self.add_maps(maps, progress)
        if workspace.protected.pinned_stages or workspace.protected.pinned_assets:
            self._add_pins()

    def add_stages(self, patterns: Sequence[str]) -> None:
        """Ask for stages by path or by pattern, under the options of a new stage actor."""
        workspace = self._workspace
        named = named_stages(workspace.finder, workspace.policy).stages
        for pattern in dict.fromkeys(patterns):
            stages = workspace.finder.expand(pattern)
            if not stages:
                self._fail_pattern(pattern)
            elif has_wildcard(pattern):
                stages = without_excluded(workspace.finder, workspace.policy, stages)
            for stage in stages:
                self._add(workspace.path, stage, self._defaults, named=stage in named)

    def add_maps(self, patterns: Sequence[str], progress: Progress) -> None:
        """Ask for the stages that these maps open, each under its own actor's options."""
        workspace = self._workspace
        protected = {name.lower() for name in workspace.protected.maps}
        names = [name for pattern in patterns for name in maps_like(workspace.content, parse_map(pattern))]
        for done, name in enumerate(names):
            progress(done, len(names), f"Reading {name}")
            if has_wildcard(name):
                self._fail(name, "no map matches.")
            else:
                self._add_map(name, named=name.lower() in protected)

    def _fail(self, name: str, error: str) -> None:
        self.failures.append(StageOutcome(name, FAILED, error=error, cache=self._workspace.path))

    def _fail_pattern(self, pattern: str) -> None:
        self._fail(pattern, f"no stage matches. Patterns are relative to {self._workspace.project.root}.")

    def _add(self, cache: str, stage: str, options: Options, named: bool, map_name: str = "") -> None:
        cache = next((known for known in self._by_cache if known.lower() == cache.lower()), cache)
        if not options and (likeliest := self._workspace.default_record(stage)):
            options = likeliest.options
        key = (stage, "" if options == self._defaults else json.dumps(options))
        request = self._by_cache.setdefault(cache, {}).setdefault(key, StageRequest(stage, options))
        request.named = request.named or named
        if map_name and map_name not in request.maps:
            request.maps = [*request.maps, map_name]

    @collector.running()
    def _add_map(self, name: str, named: bool) -> None:
        workspace = self._workspace
        try:
            contents = self._read_map(name)
        except EditorNeededError:
            if not self._may_guess:
                raise
            self._guess_map(name, named)
            return
        except UcpError as error:
            if workspace.project.sandboxed:
                self.notes.append(f"Skipped {name}: the headless engine cannot read a real map.")
            else:
                self._fail(name, str(error))
            return
        for use in contents.uses:
            cache = self._cache_used(use.cache)
            if self._only_this_cache and cache.lower() != workspace.path.lower():
                self.notes.append(f"{name} also uses {cache}, which this warm leaves alone.")
            else:
                stage = workspace.finder.expand(use.stage)[0]
                self._add(cache, stage, use.options, named, name if contents.has_file else "")

    def _read_map(self, name: str) -> MapContents:
        workspace = self._workspace
        digests = workspace.map_digests(name)
        contents = workspace.source.read_map(name, digests)
        if contents.unloaded:
            self.notes.append(
                f"World Partition keeps {count(contents.unloaded, 'stage actor')} of {name} unloaded, and an "
                "unloaded actor is not warmed. Load that region, or warm the map while it is not open."
            )
            return contents
        if not contents.uses:
            self.notes.append(f"{name} has no stage actor with a Root Layer, so there is nothing to warm in it.")
        if contents.has_file and not contents.unsaved:
            self.whole_maps[name] = digests
            if not self._may_guess:
                remember_map(workspace.project, name, digests, self._defaults, contents.uses)
        return contents

    def _cache_used(self, named_by_actor: str) -> str:
        """Return the cache that an actor really fills."""
        workspace = self._workspace
        default = workspace.policy_file.default_cache
        cache = named_by_actor or default
        if cache.lower() == self._former_cache.lower():
            return workspace.path
        if cache.lower() != default.lower() and has_dropped_budgeted_caches(workspace.source.engine):
            saved = workspace.content.get(cache)
            if saved and saved.class_name == BUDGETED:
                # From 5.5 an actor passes over a budgeted cache, and takes the default.
                return default
        return cache

    def _guess_map(self, name: str, named: bool) -> None:
        workspace = self._workspace
        records = [record for record in workspace.ledger.records if name.lower() in map(str.lower, record.maps)]
        for record in records:
            self._add(workspace.path, record.stage, record.options, named, name)
        levels = Survey(workspace).levels
        stages = [levels.stage_of(actor) for actor in levels.actors if actor.map.lower() == name.lower()]
        for stage in stages:
            if all(record.stage != stage for record in records):
                self._add(workspace.path, stage, self._defaults, named, name)
        self.notes.append(
            f"Only an editor can read the options of the stage actors in {name}, so this assumes that they have "
            "not changed since the last warm."
        )

    def _add_pins(self) -> None:
        """Ask for pinned stages that a map opens under other options, and for the stages of missing pinned assets."""
        workspace = self._workspace
        survey = Survey(workspace)
        for record in workspace.ledger.records:
            if record.engine != workspace.source.engine or not workspace.project.has_stage(record.stage):
                continue
            is_pinned = record in survey.pins.records and (record.maps or record.options == self._defaults)
            lacks_a_pinned_asset = not survey.entries.usable.issuperset(survey.pins.pinned_assets_of(record))
            if is_pinned or lacks_a_pinned_asset:
                self._add(workspace.path, record.stage, with_selection(record.options, ""), named=True)
