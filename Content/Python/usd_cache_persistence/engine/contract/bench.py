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
# Prims of STAGE.
MESH = "/Root/Mesh"
MATERIAL = "/Root/Material"
# A PNG of one pixel.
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
    """The kind of cache that a check needs, as `runtime.cache_class` names it. Its parameter is for mypy."""


BUDGETED: Kind[unreal.UsdAssetCache2] = Kind("budgeted")
DIRECTORY: Kind[unreal.UsdAssetCache] = Kind("directory")
EITHER: Kind[unreal.Object] = Kind()


class Bench:
    """The scratch space of one self-test: a content folder, and a folder for USD files."""

    def __init__(self) -> None:
        name = f"UcpSelfTest_{uuid.uuid4().hex[:8]}"
        self.folder = f"/Game/{name}"
        self.files = runtime.project().store / name
        self._probes: list[Probe] = []
        self._caches = 0

    def write(self, name: str, text: str) -> Path:
        """Write a layer, with the texture beside it, unless that has been done."""
        file = self.files / name
        if not file.exists():
            storage.write_bytes(file.with_name("pixel.png"), PIXEL)
            storage.write_bytes(file, text.encode())
        return file

    def stage(self) -> Path:
        """Return the standard stage: one mesh, with one material and one texture."""
        return self.write("stage.usda", STAGE)

    def cache(self, kind: Kind[C]) -> C:
        """Create a cache in a folder of its own. The check is skipped if this engine has another kind."""
        only_if(runtime.has_usd() and runtime.cache_class(), "the USD Importer plugin is off, or too old")
        only_if(kind in (EITHER, runtime.cache_class()), f"this engine has the {runtime.cache_class()} cache")
        self._caches += 1
        tools = unreal.AssetToolsHelpers.get_asset_tools()
        folder = f"{self.folder}/{self._caches}"
        return tools.create_asset("Cache", folder, unreal.UsdAssetCache, unreal.UsdAssetCacheFactory())

    def probe(self, cache: unreal.Object) -> Probe:
        """Spawn a transient stage actor on a cache. It is destroyed after the check."""
        self._probes.append(Probe(cache))
        return self._probes[-1]

    def opened(self, kind: Kind[C]) -> tuple[C, Probe, dict[str, unreal.Object]]:
        """Return a new cache, an actor that has the standard stage open, and its "mesh", "material" and "texture"."""
        cache = self.cache(kind)
        probe = self.probe(cache)
        made = probe.open(self.stage(), stage_actors.default_options(), [MESH, MATERIAL])
        classes = {"mesh": unreal.StaticMesh, "material": unreal.MaterialInterface, "texture": unreal.Texture2D}
        assets = {name: asset for name, klass in classes.items() for _, asset in made if isinstance(asset, klass)}
        return cache, probe, assets

    def saved(self, kind: Kind[C]) -> tuple[C, dict[str, str]]:
        """As `opened`, but with all saved and the stage closed. Returns the cache, and the assets' hashes."""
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
        """Delete all that the self-test has made."""
        if self._caches:
            unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).delete_directory(self.folder)
            storage.remove_tree(Path(packages.folder_of(self.folder)))
        storage.remove_tree(self.files)
