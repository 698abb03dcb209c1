"""`cache warm`: from stages, maps and the policy to one list of requests for each cache."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from usd_cache_persistence import collector
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ports import Options
from usd_cache_persistence.cache.selection import select
from usd_cache_persistence.cache.warm import Request, StageOutcome, Warmed, Warmer
from usd_cache_persistence.cache.workspace import Workspace, folder_name
from usd_cache_persistence.commands import boundary
from usd_cache_persistence.commands.views.changes import WarmResult
from usd_cache_persistence.config.asset_paths import parse_package
from usd_cache_persistence.config.policy import Policy
from usd_cache_persistence.engine import caches, maps, packages, registry, runtime, stage_actors
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.progress import Progress
from usd_cache_persistence.stages.patterns import StageFinder
from usd_cache_persistence.wording import count


class Warming:
    """With `exclusive`, only that cache is written, whichever caches a map's actors use."""

    def __init__(self, cache: str, exclusive: bool, progress: Progress) -> None:
        self._project = runtime.project()
        self._policy = Policy(self._project)
        self._cache = cache
        self._exclusive = exclusive
        self._progress = progress
        self._result = Warmed()
        self._changed: list[Path] = []
        self._requests: dict[str, dict[tuple[str, str], Request]] = {cache: {}}
        self._whole_maps: list[str] = []

    @collector.paused()
    def run(self, stages: Sequence[str], map_names: Sequence[str], force: bool) -> WarmResult:
        runtime.require_usd()
        runtime.require_not_playing("Warming")
        by_policy = not stages and not map_names
        # The registry is scanned under the lock, so that it has what the last holder saved.
        with self._project.lock(folder_name(self._cache), self._cache):
            registry.complete()
            self._gather(stages, map_names, by_policy)
            self._warm(self._cache, force, repair_pins=by_policy)
        for cache in list(self._requests)[1:]:
            if not self._result.cancelled:
                with self._project.lock(folder_name(cache), cache):
                    self._warm(cache, force, repair_pins=False)
        result = WarmResult(self._result.stages, self._result.errors, self._result.cancelled)
        result.notes, result.changed_files = list(dict.fromkeys(self._result.notes)), self._changed
        return result

    def _ask(self, cache: str, stage: str, options: Options, named: bool, map_name: str = "") -> None:
        cache = next((known for known in self._requests if known.lower() == cache.lower()), cache)
        identity = (stage, "" if options is self._defaults or options == self._defaults else json.dumps(options))
        request = self._requests.setdefault(cache, {}).setdefault(identity, Request(stage, options))
        request.named |= named
        if map_name and map_name not in request.maps:
            request.maps = [*request.maps, map_name]

    def _fail(self, name: str, error: str) -> None:
        self._result.stages.append(StageOutcome(name, "failed", error=error, cache=self._cache))

    def _gather(self, stages: Sequence[str], map_names: Sequence[str], by_policy: bool) -> None:
        policy, protected = self._policy.for_cache(self._cache), self._policy.protecting(self._cache)
        self._finder = finder = StageFinder(self._project)
        self._defaults = stage_actors.default_options()
        selection = select(finder, policy)
        if by_policy:
            map_names = protected.maps if self._exclusive else policy.maps
            if not policy.names_something and not map_names:
                raise UsageError(
                    f"Nothing to warm: name a stage or a --map, or add +Stages= or +Maps= "
                    f"to {self._project.policy_file}."
                )
        found = {pattern: finder.expand(pattern) for pattern in stages}
        for pattern in selection.unmatched if by_policy else [p for p, names in found.items() if not names]:
            self._fail(pattern, f"no stage matches. Patterns are relative to {self._project.root}.")
        for stage in selection.stages if by_policy else (name for names in found.values() for name in names):
            self._ask(self._cache, stage, self._defaults, stage in selection.stages)
        kept = {name.lower() for name in protected.maps}
        for done, name in enumerate(map(parse_package, map_names)):
            self._progress(done, len(map_names), f"Reading {name}")
            self._gather_map(name, name.lower() in kept)

    @collector.running()
    def _gather_map(self, name: str, named: bool) -> None:
        try:
            contents = maps.read(name)
        except UcpError as error:
            if self._project.sandboxed:
                self._result.notes.append(f"Skipped {name}: the headless engine cannot read a real map.")
            else:
                self._fail(name, str(error))
            return
        saved = maps.is_map(name)
        if contents.unloaded:
            self._result.notes.append(
                f"World Partition keeps {count(contents.unloaded, 'stage actor')} of {name} unloaded, so not warmed. "
                "Load that region, or warm the map while it is not open."
            )
        elif saved and name not in packages.unsaved():
            self._whole_maps.append(name)
        if not contents.uses and not contents.unloaded:
            self._result.notes.append(f"{name} has no stage actor with a stage.")
        for use in contents.uses:
            cache = use.cache or self._policy.default_cache
            if self._exclusive and cache.lower() != self._cache.lower():
                self._result.notes.append(f"{name} also uses {cache}, which this warm leaves alone.")
            else:
                self._ask(cache, self._finder.expand(use.stage)[0], use.options, named, name if saved else "")

    def _ask_for_pins(self, workspace: Workspace) -> None:
        """Pins that were warmed under other options, and the stages that pinned assets come from."""
        inventory = Inventory(workspace)
        for record in workspace.ledger.records:
            if record.engine == workspace.editor.version and (workspace.project.root / record.stage).is_file():
                evicted = set(inventory.pinned_assets(record)) - inventory.usable
                if evicted or (
                    record in inventory.pinned_records and (record.maps or record.options == self._defaults)
                ):
                    self._ask(workspace.path, record.stage, record.options, named=True)

    def _warm(self, cache: str, force: bool, repair_pins: bool) -> None:
        workspace = caches.workspace(self._policy, cache, boundary.now())
        workspace.finder = self._finder
        if repair_pins and (workspace.protected.pinned_stages or workspace.protected.pinned_assets):
            self._ask_for_pins(workspace)
        requests = list(self._requests[cache].values())
        if not workspace.exists:
            if not any((self._project.root / request.stage).is_file() for request in requests):
                for request in requests:
                    self._fail(request.stage, "the file does not exist. Stage paths are relative to the project.")
                return
            caches.create(workspace)
            self._result.notes.append(f"Created the cache {cache}.")
        Warmer(workspace, self._result, self._progress).run(requests, self._whole_maps, force)
        self._changed += workspace.changed
