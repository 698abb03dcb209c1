"""The parents of the engine's commonest classes. A project's packages name these classes, but do not describe them."""

_ENGINE = "/Script/Engine."
OBJECT = "/Script/CoreUObject.Object"
ACTOR = "/Script/Engine.Actor"
LEVEL = "/Script/Engine.Level"

_CHILDREN = {
    "Object": "Actor ActorComponent DataAsset DataTable Level MaterialInterface SoundBase StreamableRenderAsset World",
    "Actor": "Controller Pawn StaticMeshActor",
    "Controller": "PlayerController",
    "Pawn": "Character",
    "ActorComponent": "SceneComponent",
    "SceneComponent": "PrimitiveComponent",
    "PrimitiveComponent": "MeshComponent ShapeComponent",
    "MeshComponent": "SkinnedMeshComponent StaticMeshComponent",
    "SkinnedMeshComponent": "SkeletalMeshComponent",
    "ShapeComponent": "BoxComponent CapsuleComponent SphereComponent",
    "DataAsset": "PrimaryDataAsset",
    "MaterialInterface": "Material MaterialInstance",
    "MaterialInstance": "MaterialInstanceConstant",
    "SoundBase": "SoundCue SoundWave",
    "StreamableRenderAsset": "SkinnedAsset StaticMesh Texture",
    "SkinnedAsset": "SkeletalMesh",
    "Texture": "Texture2D",
}
# The parent of each class, by their paths.
PARENTS = {
    _ENGINE + child: OBJECT if parent == "Object" else _ENGINE + parent
    for parent, children in _CHILDREN.items()
    for child in children.split()
}


def is_native(path: str) -> bool:
    """Whether a class, a struct or an enum is written in C++."""
    return path.lower().startswith("/script/")


def is_engines_own(path: str) -> bool:
    """Whether a struct or an enum comes with the engine, which keeps the values that it saved loadable."""
    return path.startswith((_ENGINE, "/Script/CoreUObject.", "/Script/GameplayTags."))
