"""Importing a USD file as assets. Unlike the engine, this places no actors."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fake_unreal.api.common.dialogs import ask
from fake_unreal.api.common.objects import Object
from fake_unreal.api.editor.assets import Factory
from fake_unreal.api.editor.usd_stage import stage_properties
from fake_unreal.core.base.slate import Dialog
from fake_unreal.core.formats.paths import object_name
from fake_unreal.core.objects.obj import Obj, key
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current
from fake_unreal.core.usd.naming import asset_name
from fake_unreal.core.usd.recipe import Recipe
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
    from fake_unreal.core.usd.translate import Translator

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
    translation = Translator(stage, _as_stage_options(options), session.launch.version).translate()
    for recipes in translation.linked.values():
        importer.make(recipes[0])
    return list(importer.assets.values())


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


def _as_stage_options(import_options: dict[str, Any]) -> dict[str, Any]:
    """Return the `props` of a stage actor that would translate in the same way."""
    options = {key(name): value for name, value in stage_properties(current().launch.version).items()}
    options.update(import_options)
    options["purposestoload"] = import_options["purposestoimport"]
    options["rendercontext"] = import_options["rendercontexttoimport"]
    return options


def _sanitized(name: str) -> str:
    return re.sub(r"\W", "_", name)


class _Importer:
    """Makes the assets of one import. One that is already there is replaced, as the USD importer's default has it."""

    def __init__(self, folder: str, options: dict[str, Any]) -> None:
        self._folder = folder
        self._options = options
        self.assets: dict[str, Obj] = {}

    def make(self, recipe: Recipe) -> Obj | None:
        """Return the asset for a recipe, or None if the options leave its class out. Its needs are made in any case."""
        needs = [asset for asset in map(self.make, recipe.needs) if asset]
        if not self._options[_CATEGORIES[object_name(recipe.class_path)].option]:
            return None
        if recipe.hash not in self.assets:
            packages = current().packages
            package = self._package_for(recipe)
            asset = packages.load(package) or packages.create(package, recipe.class_path)
            recipe.fill(asset, needs)
            asset.modify()
            self.assets[recipe.hash] = asset
        return self.assets[recipe.hash]

    def _package_for(self, recipe: Recipe) -> str:
        """Only a clash within this import appends a number."""
        class_name = object_name(recipe.class_path)
        plain = f"{self._folder}/{_CATEGORIES[class_name].folder}/{asset_name(recipe.class_path, recipe.name)}"
        taken = {asset.package.name for asset in self.assets.values()}
        candidates = itertools.chain([plain], (f"{plain}_{number}" for number in itertools.count(1)))
        return next(package for package in candidates if package not in taken)
