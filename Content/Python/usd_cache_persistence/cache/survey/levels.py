"""Which levels open a stage with this cache, and are those stages warm?"""

from __future__ import annotations

from functools import cached_property

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.project import Actor, actors_of
from usd_cache_persistence.cache.survey.stages import Stages
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import is_stage_uri


class Levels:
    """The stage actors of one cache, from the saved maps."""

    def __init__(self, workspace: Workspace, content: Content, entries: CacheEntries, stages: Stages) -> None:
        self._workspace = workspace
        self._content = content
        self._entries = entries
        self._stages = stages

    @cached_property
    def actors(self) -> list[Actor]:
        """The stage actors that open a stage with this cache."""
        ours = self._workspace.path.lower()
        default = self._workspace.policy_file.default_cache
        with_stage = (actor for actor in actors_of(self._content) if actor.has_stage)
        return [actor for actor in with_stage if (actor.cache or default).lower() == ours]

    def stage_of(self, actor: Actor) -> str:
        """Return the name that the ledger has, or would have, for an actor's root layer."""
        if is_stage_uri(actor.root_layer):
            return self._workspace.project.name_of(actor.root_layer)
        # A root layer is never a pattern, so a wildcard in it must match nothing.
        literal = actor.root_layer.replace("*", "\0").replace("?", "\0")
        return self._workspace.finder.expand(literal)[0]

    @cached_property
    def absent_actors(self) -> list[Actor]:
        """Those whose root layer is not on this machine, so that nobody here can tell what they need."""
        project = self._workspace.project
        return [actor for actor in self.actors if not project.has_stage(self.stage_of(actor))]

    @cached_property
    def present_actors(self) -> list[Actor]:
        """Those whose root layer is on this machine."""
        absent = set(self.absent_actors)
        return [actor for actor in self.actors if actor not in absent]

    def cold_actors(self) -> list[Actor]:
        """Return those whose stage is here, and is not warm under the options that the actor opens it with."""
        standings = self._stages.standings
        warm = {each.record for each in standings if each.is_fresh and self._entries.has_all_of(each.record)}
        return [actor for actor in self.present_actors if not self._is_warm(actor, warm)]

    def _is_warm(self, actor: Actor, warm: set[Record]) -> bool:
        stage = self.stage_of(actor)
        records = warm.intersection(self._workspace.ledger.by_stage.get(stage, ()))
        if not actor.has_options and self._workspace.default_record(stage) in records:
            return True
        return any(self._was_warmed_with(actor, name) for record in records for name in record.maps)

    def _was_warmed_with(self, actor: Actor, map_name: str) -> bool:
        """Tell whether a map's last warm read this actor as it is now."""
        workspace = self._workspace
        files = map(workspace.project.name_of, workspace.source.map_files(map_name))
        return self.is_map_warm(map_name) and workspace.project.name_of(actor.file) in files

    def is_map_warm(self, name: str) -> bool:
        """Tell whether the map has been wholly warmed since its files last changed."""
        workspace = self._workspace
        return workspace.warmed_maps.is_warm(name, workspace.map_digests(name))

    @cached_property
    def recorded_maps(self) -> set[str]:
        """The maps that the ledger knows, in lower case."""
        return {name.lower() for record in self._workspace.ledger.records for name in record.maps}

    @cached_property
    def maps_using(self) -> list[str]:
        """The maps that refer to the cache."""
        source = self._workspace.source
        return source.maps_using() if source.exists else []

    def maps_never_warmed(self) -> list[str]:
        """Return the maps that use the cache, that no warm has read, and that a warm would help."""
        warmed = self.recorded_maps | self._workspace.warmed_maps.names
        never = [name for name in self.maps_using if name.lower() not in warmed]
        if not never:
            return []
        # No warm helps a map whose actors have no stage, or none that is on this machine.
        with_actors = {actor.map for actor in actors_of(self._content)}
        with_a_stage_here = {actor.map for actor in self.present_actors}
        return [name for name in never if name not in with_actors or name in with_a_stage_here]
