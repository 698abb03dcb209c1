"""The small project that `ucp demo` works on."""

import json
import math
import random
import struct
import zlib
from pathlib import Path

import fake_unreal
from usd_cache_persistence.world.settings import SECTION

MAP = "/Game/Maps/Harbour"
DOCKS = "/Game/Maps/Docks"
GATE = "/Game/Props/BP_Gate.BP_Gate_C"
BARREL = "/Game/Props/BP_Barrel.BP_Barrel_C"
# Each prop is a cylinder: its number of sides, and its material.
PROPS = {"Barrel": (24, "Wood"), "Crate": (4, "Wood"), "Buoy": (32, "Paint")}
POLICY = "[Cache]\nMaxSize=20GB\n+Stages=USD/*.usda\n"
SETTINGS = f"""[{SECTION}]
bIncludePersistentLevel=True
+RuntimeRespawnedActorClasses={BARREL}
+PersistedActorDestructionAllowList={BARREL}
+Properties=(Path="{GATE}:IsRaised",bIsPublic=True)
"""
PROP = """#usda 1.0
def Mesh "{name}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
    int[] faceVertexCounts = {counts}
    int[] faceVertexIndices = {indices}
    point3f[] points = {points}
    rel material:binding = </{material}>
}}
def "{material}" (prepend references = @./Materials/{material}.usda@</{material}>) {{
}}
"""
MATERIAL = """#usda 1.0
def Material "{name}" {{
    token outputs:surface.connect = </{name}/Surface.outputs:surface>
    def Shader "Surface" {{
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </{name}/Texture.outputs:rgb>
        token outputs:surface
    }}
    def Shader "Texture" {{
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @./{name}.png@
        float3 outputs:rgb
    }}
}}
"""


def _png(seed: str, side: int = 96) -> bytes:
    """Return a square image of grey noise."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    noise = random.Random(seed)
    pixels = zlib.compress(b"".join(b"\0" + noise.randbytes(side) for _ in range(side)))
    header = struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def write_prop(root: Path, name: str, height: int = 90) -> None:
    """Write one prop's stage. Another height stands for an artist's edit."""
    sides, material = PROPS[name]
    angles = [2 * math.pi * side / sides for side in range(sides)]
    points = [(round(40 * math.cos(a), 2), y, round(40 * math.sin(a), 2)) for a in angles for y in (0, height)]
    indices = [(2 * side + corner) % len(points) for side in range(sides) for corner in (0, 1, 3, 2)]
    text = PROP.format(name=name, material=material, counts=[4] * sides, indices=indices, points=points)
    (root / "USD" / f"{name}.usda").write_text(text, encoding="utf-8")


def write_files(root: Path) -> Path:
    """Write all that needs no engine, and return the `.uproject`."""
    for folder in ("Config", "USD/Materials"):
        (root / folder).mkdir(parents=True)
    descriptor = {"FileVersion": 3, "Plugins": [{"Name": "LevelStreamingPersistence", "Enabled": True}]}
    (root / "Demo.uproject").write_text(json.dumps(descriptor, indent="\t") + "\n", encoding="utf-8")
    (root / "Config/DefaultUSDCachePersistence.ini").write_text(POLICY, encoding="utf-8")
    (root / "Config/DefaultEngine.ini").write_text(SETTINGS, encoding="utf-8")
    for name, (_, material) in PROPS.items():
        write_prop(root, name)
        (root / f"USD/Materials/{material}.usda").write_text(MATERIAL.format(name=material), encoding="utf-8")
        (root / f"USD/Materials/{material}.png").write_bytes(_png(material))
    return root / "Demo.uproject"


def create_maps(editor: fake_unreal.Editor) -> None:
    """Create a map with a gate, which streams in a level with a barrel."""
    editor.define_class(GATE, {"IsRaised": False})
    editor.define_class(BARREL, {})
    editor.create_map(DOCKS, [fake_unreal.Placed("Barrel_1", BARREL)])
    editor.create_map(MAP, [fake_unreal.Placed("Gate", GATE)], streaming=[DOCKS])
