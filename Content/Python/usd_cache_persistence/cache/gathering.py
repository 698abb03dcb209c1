"""From stages, maps and the policy to one list of requests for each cache."""

import json
from collections.abc import Sequence

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.local import remember_map
from usd_cache_persistence.cache.selection import select
from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.cache.warm import Request
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import EditorNeededError, UcpError, UsageError
from usd_cache_persistence.formats.names import parse_package


class Gathering:
    """With `exclusive`, only the workspace's cache is asked, whichever caches a map's actors use."""

    def __init__(self, workspace: Workspace, exclusive: bool) -> None:
        self._workspace = workspace
        self._exclusive = exclusive
        if workspace.default_options is None:
            raise EditorNeededError
        self._defaults = workspace.default_options
        self.requests: dict[str, dict[tuple[str, str], Request]] = {workspace.path: {}}
        self.whole_maps: list[str] = []
        # Each pattern or map that gave no request, with the error.
        self.failures: list[tuple[str, str]] = []
        self.notes: list[str] = []

    def _ask(self, cache: str, stage: str, options: Options, named: bool, map_name: str = "") -> None:
        cache = next((known for known in self.requests if known.lower() == cache.lower()), cache)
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
        for stage in selection.stages if by_policy else (name for names in found.values() for name in names):
            self._ask(workspace.path, stage, self._defaults, stage in selection.stages)
        kept = {name.lower() for name in protected.maps}
        for done, name in enumerate(map(parse_package, map_names)):
            progress(done, len(map_names), f"Reading {name}")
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
            raise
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
            remember_map(workspace.project, name, digests, self._defaults, contents.uses)
        if not contents.uses and not contents.unloaded:
            self.notes.append(f"{name} has no stage actor with a stage.")
        for use in contents.uses:
            cache = use.cache or workspace.policy_file.default_cache
            if self._exclusive and cache.lower() != workspace.path.lower():
                self.notes.append(f"{name} also uses {cache}, which this warm leaves alone.")
            else:
                self._ask(cache, workspace.finder.expand(use.stage)[0], use.options, named, name * contents.has_file)

    def _gather_pins(self) -> None:
        """Pins that were warmed under other options, and the stages that pinned assets come from."""
        workspace, inventory = self._workspace, Inventory(self._workspace)
        for record in workspace.ledger.records:
            if record.engine == workspace.source.engine and (workspace.project.root / record.stage).is_file():
                pinned = record in inventory.pinned_records and (record.maps or record.options == self._defaults)
                if pinned or set(inventory.pinned_assets(record)) - inventory.usable:
                    self._ask(workspace.path, record.stage, record.options, named=True)
