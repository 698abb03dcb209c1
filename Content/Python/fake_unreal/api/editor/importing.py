"""Importing a USD file as assets. Unlike the engine, this places no actors."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable

from fake_unreal.api.common.dialogs import ask
from fake_unreal.api.common.objects import Object
from fake_unreal.api.editor.assets import Factory
from fake_unreal.api.editor.usd_stage import stage_properties
from fake_unreal.core.base import class_paths
from fake_unreal.core.base.slate import Dialog
from fake_unreal.core.formats.paths import object_name
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Obj, key
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.core.usd.generation import Generation
from fake_unreal.core.usd.naming import asset_name
from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.recipe import AssetCache, Needs, Recipe
from fake_unreal.values import Array, Name, array_of

_USD_EXTENSIONS = (".usd", ".usda", ".usdc", ".usdz")


@dataclass(frozen=True)
class _Category:
    """Where assets of one class go, and the key of the option that lets them in."""

    folder: str
    option: str


_CATEGORIES = {
    "StaticMesh": _Category("StaticMeshes", "importgeometry"),
    "MaterialInstanceConstant": _Category("Materials", "importmaterials"),
    "Texture2D": _Category("Textures", "importmaterials"),
    "TextureCube": _Category("Textures", "importmaterials"),
    "SkeletalMesh": _Category("SkeletalMeshes", "importgeometry"),
    "Skeleton": _Category("SkeletalMeshes", "importgeometry"),
    "PhysicsAsset": _Category("SkeletalMeshes", "importgeometry"),
    "AnimSequence": _Category("SkeletalMeshes", "importskeletalanimations"),
}


class UsdStageImportFactory(Factory):
    _module = "USDStageImporter"


class UsdStageAssetImportFactory(Factory):
    _module = "USDStageImporter"


class UsdStageImportOptions(Object):
    """The `options` of a task that imports USD."""

    _module = "USDStageImporter"
    _properties = {
        "import_actors": True,
        "import_geometry": True,
        "import_materials": True,
        "import_skeletal_animations": True,
        "import_level_sequences": True,
        "purposes_to_import": 7,
        "nanite_triangle_threshold": 2**31 - 1,
        "kinds_to_collapse": 18,
        "render_context_to_import": Name("unreal"),
    }
    _writable = tuple(_properties)


class AssetImportTask(Object):
    """One file for `AssetTools.import_asset_tasks`. What it has imported are the object's `refs`."""

    _module = "UnrealEd"
    _properties = {
        "filename": "",
        "destination_path": "",
        "destination_name": "",
        "automated": False,
        "save": False,
        "replace_existing": False,
        "replace_existing_settings": False,
        "factory": None,
        "options": None,
        "imported_object_paths": [],
    }
    _writable = tuple(_properties)

    def get_objects(self) -> Array[Object]:
        return array_of(map(wrap, self._obj.refs))


def import_file(task: Obj) -> list[Obj]:
    """Import a task's file under DESTINATION/NAME, and return the assets. It asks the user unless it is automated."""
    from fake_unreal.core.usd.translation import translate

    session = current()
    file = Path(task.props["filename"])
    destination = task.props["destinationpath"].rstrip("/")
    stage = _open_stage(file)
    if not stage or not session.packages.mounts.is_mounted(destination):
        session.runtime.log.write("LogAssetTools", "Warning", f"Failed to import '{file}'.")
        return []
    if not task.props["automated"] and not ask(Dialog("USD Import Options", str(file))):
        return []
    options = (task.props["options"] or UsdStageImportOptions()._obj).props
    importer = _Importer(f"{destination}/{_sanitized(task.props['destinationname'] or file.stem)}", options)
    Generation(session.packages, importer, task).run(translate(stage, _translation_options(options)))
    return [asset for asset in importer.assets.values() if not asset.transient]


def _open_stage(file: Path) -> Any:
    """Return the stage, or None if it does not open or the plugin is off."""
    from pxr import Tf, Usd

    if file.suffix.lower() not in _USD_EXTENSIONS:
        raise NotImplementedError(f"The engine imports other formats, but fake_unreal only USD: {file}")
    if "USDImporter" not in current().launch.plugins:
        return None
    try:
        return Usd.Stage.Open(str(file))
    except Tf.ErrorException:
        return None


def _translation_options(import_options: dict[str, Any]) -> Options:
    """An import translates as a stage actor would, but takes materials that nothing is bound to as well."""
    version = current().launch.version
    props = {key(name): value for name, value in stage_properties(version).items()}
    props.update(import_options)
    props["purposestoload"] = import_options["purposestoimport"]
    props["rendercontext"] = import_options["rendercontexttoimport"]
    return replace(Options.of_actor(props, version), skips_unbound_materials=False)


def _sanitized(name: str) -> str:
    return re.sub(r"\W", "_", name)


class _Importer(AssetCache):
    """Makes the assets of one import. One that is already there is replaced, as the USD importer's default has it."""

    def __init__(self, folder: str, options: dict[str, Any]) -> None:
        self._folder = folder
        self._options = options
        # By hash. Those of a class that the options leave out are transient.
        self.assets: dict[str, Obj] = {}
        self._hashes: dict[Obj, str] = {}

    def provide(self, recipe: Recipe, make_needs: Callable[[], Needs], actor: Obj) -> tuple[Obj, bool]:
        if recipe.hash in self.assets:
            return self.assets[recipe.hash], False
        needs = [None if need is None or need.transient else need for need in make_needs()]
        asset = self._asset_for(recipe)
        if asset.is_a(class_paths.MATERIAL_INSTANCE):
            asset_settings.clear_parameters(asset)
        recipe.fill(asset, needs)
        asset.modify()
        self.assets[recipe.hash] = asset
        self._hashes[asset] = recipe.hash
        return asset, True

    def use(self, asset: Obj, actor: Obj) -> str:
        return self._hashes.get(asset, "")

    def _asset_for(self, recipe: Recipe) -> Obj:
        session = current()
        if not self._options[_CATEGORIES[object_name(recipe.class_path)].option]:
            return session.runtime.new(recipe.class_path, session.runtime.transient)
        package = self._package_for(recipe)
        return session.packages.load(package) or session.packages.create(package, recipe.class_path)

    def _package_for(self, recipe: Recipe) -> str:
        """Only a clash within this import appends a number."""
        class_name = object_name(recipe.class_path)
        plain = f"{self._folder}/{_CATEGORIES[class_name].folder}/{asset_name(recipe.class_path, recipe.name)}"
        taken = {asset.package.name for asset in self.assets.values()}
        candidates = itertools.chain([plain], (f"{plain}_{number}" for number in itertools.count(1)))
        return next(package for package in candidates if package not in taken)
