"""What a check works with: a scratch folder, a small stage and a cache of its own."""

from __future__ import annotations

import base64
import uuid
from pathlib import Path
from typing import Generic, TypeVar

import unreal

from usd_cache_persistence.base import storage
from usd_cache_persistence.engine import packages, runtime
from usd_cache_persistence.engine.cache import caches, stage_actors
from usd_cache_persistence.engine.cache.stage_actors import Probe
from usd_cache_persistence.engine.contract.checks import only_if

C = TypeVar("C", bound="unreal.Object")
MESH, MATERIAL = "/Root/Mesh", "/Root/Material"
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
STAGE = """#usda 1.0
def Xform "Root" {
    def Mesh "Mesh" (prepend apiSchemas = ["MaterialBindingAPI"]) {
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        point3f[] points = [(0, 0, 0), (100, 0, 0), (0, 100, 0)]
        rel material:binding = </Root/Material>
    }
    def Material "Material" {
        token outputs:surface.connect = </Root/Material/Surface.outputs:surface>
        def Shader "Surface" {
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </Root/Material/Texture.outputs:rgb>
            token outputs:surface
        }
        def Shader "Texture" {
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @./pixel.png@
            float3 outputs:rgb
        }
    }
}
"""


class Kind(str, Generic[C]):
    """A cache class by its word, which tells mypy what a check is calling."""


BUDGETED: Kind[unreal.UsdAssetCache2] = Kind("budgeted")
DIRECTORY: Kind[unreal.UsdAssetCache] = Kind("directory")
EITHER: Kind[unreal.Object] = Kind()


class Bench:
    def __init__(self) -> None:
        name = f"UcpSelfTest_{uuid.uuid4().hex[:8]}"
        self.folder = f"/Game/{name}"
        self.files = runtime.project().store / name
        self._probes: list[Probe] = []
        self._caches = 0

    def write(self, name: str, text: str) -> Path:
        """A layer, with the texture beside it."""
        file = self.files / name
        if not file.exists():
            storage.write_bytes(file.with_name("pixel.png"), PIXEL)
            storage.write_bytes(file, text.encode())
        return file

    def stage(self) -> Path:
        return self.write("stage.usda", STAGE)

    def cache(self, kind: Kind[C]) -> C:
        """A new cache in a folder of its own."""
        only_if(runtime.has_usd() and runtime.cache_class(), "the USD Importer plugin is off, or too old")
        only_if(kind in ("", runtime.cache_class()), f"this engine has the {runtime.cache_class()} cache")
        self._caches += 1
        tools = unreal.AssetToolsHelpers.get_asset_tools()
        folder = f"{self.folder}/{self._caches}"
        return tools.create_asset("Cache", folder, unreal.UsdAssetCache, unreal.UsdAssetCacheFactory())

    def probe(self, cache: unreal.Object) -> Probe:
        self._probes.append(Probe(cache))
        return self._probes[-1]

    def opened(self, kind: Kind[C]) -> tuple[C, Probe, dict[str, unreal.Object]]:
        """A cache, an actor that has the stage open, and the assets by class."""
        cache = self.cache(kind)
        probe = self.probe(cache)
        made = probe.open(self.stage(), stage_actors.default_options(), [MESH, MATERIAL])
        kinds = {"mesh": unreal.StaticMesh, "material": unreal.MaterialInterface, "texture": unreal.Texture2D}
        assets = {name: asset for name, kind in kinds.items() for _, asset in made if isinstance(asset, kind)}
        return cache, probe, assets

    def saved(self, kind: Kind[C]) -> tuple[C, dict[str, str]]:
        """A saved cache whose stage is closed, and its hashes by class."""
        cache, probe, assets = self.opened(kind)
        hashes = {name: str(caches.wrap(cache).hash_of(asset)) for name, asset in assets.items()}
        if runtime.cache_class() == "directory":
            packages.save(list(assets.values()))
        probe.close()
        packages.save([cache])
        return cache, hashes

    def close_stages(self) -> None:
        while self._probes:
            self._probes.pop().destroy()

    def remove(self) -> None:
        if self._caches:
            unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).delete_directory(self.folder)
            storage.remove_tree(Path(packages.folder_of(self.folder)))
        storage.remove_tree(self.files)
