"""The paths of the engine's classes that the headless engine treats in a way of their own."""

OBJECT = "/Script/CoreUObject.Object"
CLASS = "/Script/CoreUObject.Class"
PACKAGE = "/Script/CoreUObject.Package"
REDIRECTOR = "/Script/CoreUObject.ObjectRedirector"

WORLD = "/Script/Engine.World"
LEVEL = "/Script/Engine.Level"
ACTOR = "/Script/Engine.Actor"
ACTOR_COMPONENT = "/Script/Engine.ActorComponent"
SCENE_COMPONENT = "/Script/Engine.SceneComponent"
STATIC_MESH_COMPONENT = "/Script/Engine.StaticMeshComponent"

BLUEPRINT = "/Script/Engine.Blueprint"
STATIC_MESH = "/Script/Engine.StaticMesh"
MATERIAL_INTERFACE = "/Script/Engine.MaterialInterface"
MATERIAL_INSTANCE = "/Script/Engine.MaterialInstanceConstant"
TEXTURE = "/Script/Engine.Texture"

BUDGETED_CACHE = "/Script/USDClasses.UsdAssetCache2"
DIRECTORY_CACHE = "/Script/USDClasses.UsdAssetCache3"
STAGE_ACTOR = "/Script/USDStage.UsdStageActor"
