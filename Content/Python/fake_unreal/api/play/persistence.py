"""The Level Streaming Persistence plugin. Python sees it from 5.8."""

from __future__ import annotations

from collections.abc import Iterable

from fake_unreal.api.common.actors import Actor, Level
from fake_unreal.api.common.objects import Object, unwrap
from fake_unreal.api.common.subsystems import DeveloperSettings
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.persistence import Manager
from fake_unreal.core.session import current
from fake_unreal.values import Array, SoftClassPath, array_of
from fake_unreal.values.gameplay import LevelStreamingPersistentProperty


class LevelStreamingPersistenceManager(Object):
    """A subsystem of the game's world. Python has no getter for those, and finds it with an `ObjectIterator`."""

    _module = "LevelStreamingPersistence"

    @classmethod
    def _make_state(cls, obj: Obj) -> Manager:
        play = current().play
        return Manager(play.persistence, play.visible_levels)

    @property
    def _manager(self) -> Manager:
        return self._obj.state

    def serialize_to(self, force_update: bool = False) -> Array[int] | None:
        return array_of(self._manager.serialize(force_update))

    def initialize_from(self, payload: Iterable[int]) -> bool:
        """This validates almost nothing: another map's payload returns true, and bad bytes may crash the editor."""
        return self._manager.initialize(bytes(payload))

    def eject_placed_actor(self, actor: Actor) -> bool:
        return self._manager.eject(unwrap(actor))

    def recreate_actor_in_level(self, actor: Actor, new_owning_level: Level) -> Actor | None:
        return wrap(self._manager.recreate(unwrap(actor), unwrap(new_owning_level)))

    def recreate_actor_in_persistent_level(self, actor: Actor) -> Actor | None:
        return self.recreate_actor_in_level(actor, wrap(current().play.visible_levels()[0]))


class LevelStreamingPersistenceSettings(DeveloperSettings):
    """The settings as the running editor has them. An edit to the file needs a restart."""

    _module = "LevelStreamingPersistence"

    def _get_bincludepersistentlevel(self) -> bool:
        return current().play.persistence.settings.includes_persistent_level

    def _get_bpersistallactordestruction(self) -> bool:
        return current().play.persistence.settings.persists_all_destruction

    def _get_runtimerespawnedactorclasses(self) -> Array[SoftClassPath]:
        return array_of(map(SoftClassPath, current().play.persistence.settings.respawned_classes))

    def _get_persistedactordestructionallowlist(self) -> Array[SoftClassPath]:
        return array_of(map(SoftClassPath, current().play.persistence.settings.destruction_allow_list))

    def _get_properties(self) -> Array[LevelStreamingPersistentProperty]:
        rules = current().play.persistence.settings.properties
        return array_of(
            LevelStreamingPersistentProperty(
                rule.path,
                rule.is_public,
                object_class_filter=list(map(SoftClassPath, rule.object_classes)),
                outer_class_filter=list(map(SoftClassPath, rule.outer_classes)),
            )
            for rule in rules
        )
