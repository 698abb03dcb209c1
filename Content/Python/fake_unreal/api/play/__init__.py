"""The names of the `unreal` module for the running game and Level Streaming Persistence."""

from fake_unreal.api.play.events import EditorUtilitySubsystem, MulticastDelegateBase
from fake_unreal.api.play.gameplay import GameplayStatics, LevelStreaming
from fake_unreal.api.play.persistence import LevelStreamingPersistenceManager, LevelStreamingPersistenceSettings
from fake_unreal.values.gameplay import GameplayTag, GameplayTagContainer, LevelStreamingPersistentProperty

__all__ = [
    "EditorUtilitySubsystem",
    "GameplayStatics",
    "GameplayTag",
    "GameplayTagContainer",
    "LevelStreaming",
    "LevelStreamingPersistenceManager",
    "LevelStreamingPersistenceSettings",
    "LevelStreamingPersistentProperty",
    "MulticastDelegateBase",
]
