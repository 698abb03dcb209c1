"""The Level Streaming Persistence plugin. Python sees it from 5.8."""

from __future__ import annotations

from collections.abc import Iterable

from fake_unreal.api.actors import Actor, Level
from fake_unreal.api.objects import Object, unwrap, wrap
from fake_unreal.core import ini
from fake_unreal.core.guard import current
from fake_unreal.core.persistence import Manager
from fake_unreal.values import Array, LevelStreamingPersistentProperty, SoftClassPath, array


class LevelStreamingPersistenceManager(Object):
    _module = "LevelStreamingPersistence"
    _state = Manager

    def serialize_to(self, force_update: bool = False) -> Array[int] | None:
        return array(self._obj.state.serialize(force_update))

    def initialize_from(self, payload: Iterable[int]) -> bool:
        return bool(self._obj.state.initialize(bytes(payload)))

    def eject_placed_actor(self, actor: Actor) -> bool:
        return bool(self._obj.state.eject(unwrap(actor)))

    def recreate_actor_in_level(self, actor: Actor, new_owning_level: Level) -> Actor | None:
        return wrap(self._obj.state.recreate(unwrap(actor), unwrap(new_owning_level)))

    def recreate_actor_in_persistent_level(self, actor: Actor) -> Actor | None:
        return self.recreate_actor_in_level(actor, wrap(current().worlds.game_levels()[0]))


class DeveloperSettings(Object):
    _module = "DeveloperSettings"


class LevelStreamingPersistenceSettings(DeveloperSettings):
    _module = "LevelStreamingPersistence"

    def _flag(self, name: str) -> bool:
        return any(map(ini.is_true, current().persistence_settings.get(name, [])[-1:]))

    def _classes(self, name: str) -> Array[SoftClassPath]:
        return array(map(SoftClassPath, current().persistence_settings.get(name, [])))

    def _get_bincludepersistentlevel(self) -> bool:
        return self._flag("bincludepersistentlevel")

    def _get_bpersistallactordestruction(self) -> bool:
        return self._flag("bpersistallactordestruction")

    def _get_runtimerespawnedactorclasses(self) -> Array[SoftClassPath]:
        return self._classes("runtimerespawnedactorclasses")

    def _get_persistedactordestructionallowlist(self) -> Array[SoftClassPath]:
        return self._classes("persistedactordestructionallowlist")

    def _get_properties(self) -> Array[LevelStreamingPersistentProperty]:
        lines = current().persistence_settings.get("properties", [])
        members = (["".join(ini.member(line, name)) for name in ("Path", "bIsPublic")] for line in lines)
        return array(LevelStreamingPersistentProperty(path, ini.is_true(public)) for path, public in members)
