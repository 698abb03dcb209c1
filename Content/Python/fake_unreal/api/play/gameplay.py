"""The running game: its player, its actors, its clocks and its streaming."""

from __future__ import annotations

from fake_unreal.api.common.actors import Actor, Pawn, PlayerController, actors_of_class, is_game_world
from fake_unreal.api.common.objects import Class, Object
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.values import Array, Name, array_of


class LevelStreaming(Object):
    """Stands for a sublevel of a map. Only whether there is one is modelled."""

    _module = "Engine"


class WorldPartitionSubsystem(Object):
    """A subsystem of the game's world. Python has no getter for those, and finds it with an `ObjectIterator`."""

    _module = "Engine"

    def is_all_streaming_completed(self) -> bool:
        """This goes by the last tick, and so is still true straight after a teleport."""
        return current().play.streaming.is_complete


class GameplayStatics(Object):
    """A `world_context_object` must be a world here. Any but the game's stands for the editor's."""

    _module = "Engine"

    @classmethod
    def get_player_pawn(cls, world_context_object: Object, player_index: int) -> Pawn | None:
        pawn = current().play.pawn
        if not is_game_world(world_context_object) or player_index != 0:
            return None
        return wrap(pawn) if pawn and pawn.valid else None

    @classmethod
    def get_player_controller(cls, world_context_object: Object, player_index: int) -> PlayerController | None:
        if not is_game_world(world_context_object) or player_index != 0:
            return None
        return wrap(current().play.controller)

    @classmethod
    def flush_level_streaming(cls, world_context_object: Object) -> None:
        if is_game_world(world_context_object):
            current().play.flush_streaming()

    @classmethod
    def get_time_seconds(cls, world_context_object: Object) -> float:
        return current().play.time

    @classmethod
    def get_accurate_real_time(cls) -> tuple[int, float]:
        """Return the whole seconds since the editor started, and the fraction. Here only ticks move this clock."""
        whole_seconds, fraction = divmod(current().slate.clock, 1)
        return int(whole_seconds), fraction

    @classmethod
    def get_all_actors_of_class(cls, world_context_object: Object, actor_class: Class | type) -> Array[Actor]:
        """Unlike `get_all_level_actors`, this includes transient actors."""
        return array_of(map(wrap, actors_of_class(world_context_object, actor_class)))

    @classmethod
    def get_streaming_level(cls, world_context_object: Object, package_name: Name | str) -> LevelStreaming | None:
        return LevelStreaming() if str(package_name) in world_context_object._obj.state.streaming else None
