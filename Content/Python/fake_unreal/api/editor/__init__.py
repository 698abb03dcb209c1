"""The names of the `unreal` module for assets, USD, and the level that is open in the editor."""

from fake_unreal.api.editor.asset_data import ARFilter, AssetData
from fake_unreal.api.editor.asset_library import EditorAssetLibrary, EditorAssetSubsystem
from fake_unreal.api.editor.asset_tools import AssetRenameData, AssetTools, AssetToolsHelpers
from fake_unreal.api.editor.assets import (
    AnimSequence,
    Blueprint,
    Factory,
    MaterialInstanceConstant,
    MaterialInterface,
    PhysicsAsset,
    SkeletalMesh,
    Skeleton,
    StaticMaterial,
    StaticMesh,
    Texture,
    Texture2D,
    TextureParameterValue,
)
from fake_unreal.api.editor.importing import (
    AssetImportTask,
    UsdStageAssetImportFactory,
    UsdStageImportFactory,
    UsdStageImportOptions,
)
from fake_unreal.api.editor.levels import (
    EditorActorSubsystem,
    EditorLevelLibrary,
    EditorLevelUtils,
    LevelEditorSubsystem,
    SelectedActorIterator,
    UnrealEditorSubsystem,
)
from fake_unreal.api.editor.meshes import MeshComponent, StaticMeshActor, StaticMeshComponent
from fake_unreal.api.editor.registry import (
    AssetRegistry,
    AssetRegistryDependencyOptions,
    AssetRegistryHelpers,
    EditorUtilityLibrary,
)
from fake_unreal.api.editor.saving import EditorLoadingAndSavingUtils, PackageTools, ReloadPackagesInteractionMode
from fake_unreal.api.editor.usd_caches import UsdAssetCache, UsdAssetCache2, UsdAssetCacheFactory
from fake_unreal.api.editor.usd_stage import LevelSequence, UsdStageActor
from fake_unreal.values.usd import UsdInitialLoadSet, UsdInterpolationType, UsdMetadataImportOptions, UsdStageState

__all__ = [
    "ARFilter",
    "AnimSequence",
    "AssetData",
    "AssetImportTask",
    "AssetRegistry",
    "AssetRegistryDependencyOptions",
    "AssetRegistryHelpers",
    "AssetRenameData",
    "AssetTools",
    "AssetToolsHelpers",
    "Blueprint",
    "EditorActorSubsystem",
    "EditorAssetLibrary",
    "EditorAssetSubsystem",
    "EditorLevelLibrary",
    "EditorLevelUtils",
    "EditorLoadingAndSavingUtils",
    "EditorUtilityLibrary",
    "Factory",
    "LevelEditorSubsystem",
    "LevelSequence",
    "MaterialInstanceConstant",
    "MaterialInterface",
    "MeshComponent",
    "PackageTools",
    "PhysicsAsset",
    "ReloadPackagesInteractionMode",
    "SelectedActorIterator",
    "SkeletalMesh",
    "Skeleton",
    "StaticMaterial",
    "StaticMesh",
    "StaticMeshActor",
    "StaticMeshComponent",
    "Texture",
    "Texture2D",
    "TextureParameterValue",
    "UnrealEditorSubsystem",
    "UsdAssetCache",
    "UsdAssetCache2",
    "UsdAssetCacheFactory",
    "UsdInitialLoadSet",
    "UsdInterpolationType",
    "UsdMetadataImportOptions",
    "UsdStageActor",
    "UsdStageAssetImportFactory",
    "UsdStageImportFactory",
    "UsdStageImportOptions",
    "UsdStageState",
]
