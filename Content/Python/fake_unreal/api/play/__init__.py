"""The names of the `unreal` module for the running game and Level Streaming Persistence."""

from fake_unreal.api.play.events import EditorUtilitySubsystem, MulticastDelegateBase
from fake_unreal.api.play.gameplay import GameplayStatics, LevelStreaming, WorldPartitionSubsystem
from fake_unreal.api.play.persistence import LevelStreamingPersistenceManager, LevelStreamingPersistenceSettings
from fake_unreal.api.play.reflection import Enum, FieldPath, ScriptStruct, get_type_from_class
from fake_unreal.values.gameplay import GameplayTag, GameplayTagContainer, LevelStreamingPersistentProperty

__all__ = [
    "EditorUtilitySubsystem",
    "Enum",
    "FieldPath",
    "GameplayStatics",
    "GameplayTag",
    "GameplayTagContainer",
    "LevelStreaming",
    "LevelStreamingPersistenceManager",
    "LevelStreamingPersistenceSettings",
    "LevelStreamingPersistentProperty",
    "MulticastDelegateBase",
    "ScriptStruct",
    "WorldPartitionSubsystem",
    "get_type_from_class",
]
