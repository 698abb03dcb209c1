"""From stages, maps and the policy to one list of requests for each cache."""

import json
from collections.abc import Sequence

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ledger import selecting
from usd_cache_persistence.cache.local import remember_map
from usd_cache_persistence.cache.requests import Request
from usd_cache_persistence.cache.selection import select, without_excluded
from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import EditorNeededError, UcpError, UsageError
from usd_cache_persistence.formats.usd_exports import BUDGETED
from usd_cache_persistence.project.paths import is_before_5_5
from usd_cache_persistence.project.policy import parse_map
from usd_cache_persistence.stages.patterns import has_wildcard


class Gathering:
    """With `exclusive`, only the workspace's cache is asked, whichever caches a map's actors use.

    With `guess`, what only an editor knows is taken from the ledger. An actor that names `former` counts as ours.
    """

    def __init__(self, workspace: Workspace, exclusive: bool, guess: bool = False, former: str = "") -> None:
        self._workspace, self._exclusive, self._guess, self._former = workspace, exclusive, guess, former
        if workspace.default_options is None and not guess:
            raise EditorNeededError
        self._defaults = workspace.default_options or {}
        self.requests: dict[str, dict[tuple[str, str], Request]] = {workspace.path: {}}
        self.whole_maps: list[str] = []
        # Each pattern or map that gave no request, with the error.
        self.failures: list[tuple[str, str]] = []
        self.notes: list[str] = []

    def _ask(self, cache: str, stage: str, options: Options, named: bool, map_name: str = "") -> None:
        cache = next((known for known in self.requests if known.lower() == cache.lower()), cache)
        if not options and (likeliest := self._workspace.default_record(stage)):
            options = likeliest.options
        identity = (stage, "" if options is self._defaults or options == self._defaults else json.dumps(options))
        request = self.requests.setdefault(cache, {}).setdefault(identity, Request(stage, options))
        request.named |= named
        if map_name and map_name not in request.maps:
            request.maps = [*request.maps, map_name]

    def gather(self, stages: Sequence[str], map_names: Sequence[str], progress: Progress) -> None:
        """With neither stages nor maps, what the policy names."""
        workspace, by_policy = self._workspace, not stages and not map_names
        policy, protected, project = workspace.policy, workspace.protected, workspace.project
        selection = select(workspace.finder, policy)
        if by_policy:
            map_names = protected.maps if self._exclusive else policy.maps
            if not policy.names_something and not map_names:
                remedy = f"name a stage or a --map, or add +Stages= or +Maps= to {project.policy_file}"
                raise UsageError(f"Nothing to warm: {remedy}.")
        found = {pattern: workspace.finder.expand(pattern) for pattern in stages}
        for pattern in selection.unmatched if by_policy else [p for p, names in found.items() if not names]:
            self.failures.append((pattern, f"no stage matches. Patterns are relative to {project.root}."))
        named = (without_excluded(workspace.finder, policy, n) if has_wildcard(p) else n for p, n in found.items())
        for stage in selection.stages if by_policy else (name for names in named for name in names):
            self._ask(workspace.path, stage, self._defaults, stage in selection.stages)
        kept = {name.lower() for name in protected.maps}
        map_names = [name for pattern in map_names for name in workspace.maps_like(parse_map(pattern))]
        for done, name in enumerate(map_names):
            progress(done, len(map_names), f"Reading {name}")
            if has_wildcard(name):
                self.failures.append((name, "no map matches."))
            else:
                self._gather_map(name, name.lower() in kept)
        if by_policy and (protected.pinned_stages or protected.pinned_assets):
            self._gather_pins()

    @collector.running()
    def _gather_map(self, name: str, named: bool) -> None:
        workspace = self._workspace
        try:
            digests = workspace.map_digests(name)
            contents = workspace.source.read_map(name, digests)
        except EditorNeededError:
            if not self._guess:
                raise
            self._guess_map(name, named)
            return
        except UcpError as error:
            if workspace.project.sandboxed:
                self.notes.append(f"Skipped {name}: the headless engine cannot read a real map.")
            else:
                self.failures.append((name, str(error)))
            return
        if contents.unloaded:
            self.notes.append(
                f"World Partition keeps {count(contents.unloaded, 'stage actor')} of {name} unloaded, so not warmed. "
                "Load that region, or warm the map while it is not open."
            )
        elif contents.has_file and not contents.unsaved:
            self.whole_maps.append(name)
            if not self._guess:
                remember_map(workspace.project, name, digests, self._defaults, contents.uses)
        if not contents.uses and not contents.unloaded:
            self.notes.append(f"{name} has no stage actor with a stage.")
        for use in contents.uses:
            cache = self._cache_of(use.cache)
            if self._exclusive and cache.lower() != workspace.path.lower():
                self.notes.append(f"{name} also uses {cache}, which this warm leaves alone.")
            else:
                self._ask(cache, workspace.finder.expand(use.stage)[0], use.options, named, name * contents.has_file)

    def _cache_of(self, named: str) -> str:
        """From 5.5 an actor passes over a budgeted cache, and takes the default."""
        workspace, default = self._workspace, self._workspace.policy_file.default_cache
        if self._former and (named or default).lower() == self._former.lower():
            return workspace.path
        later = named and named.lower() != default.lower() and not is_before_5_5(workspace.source.engine or "5.4")
        saved = workspace.content.get(named) if later else None
        return default if not named or (saved and saved.class_name == BUDGETED) else named

    def _guess_map(self, name: str, named: bool) -> None:
        workspace, survey = self._workspace, Survey(self._workspace)
        records = [r for r in workspace.ledger.records if name.lower() in map(str.lower, r.maps)]
        for record in records:
            self._ask(workspace.path, record.stage, record.options, named, name)
        for actor in (actor for actor in survey.around.actors if actor.map.lower() == name.lower()):
            if (stage := survey.around.stage_of(actor)) not in [record.stage for record in records]:
                self._ask(workspace.path, stage, self._defaults, named, name)
        self.notes.append(f"Only an editor can read the options in {name}, so they are as the ledger has them.")

    def _gather_pins(self) -> None:
        """Pins that were warmed under other options, and the stages that pinned assets come from."""
        workspace, inventory = self._workspace, Inventory(self._workspace)
        for record in workspace.ledger.records:
            if record.engine == workspace.source.engine and (workspace.project.root / record.stage).is_file():
                pinned = record in inventory.pinned_records and (record.maps or record.options == self._defaults)
                if pinned or set(inventory.pinned_assets(record)) - inventory.usable:
                    self._ask(workspace.path, record.stage, selecting(record.options, ""), named=True)
