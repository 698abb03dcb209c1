"""Creating, renaming and importing assets."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fake_unreal.api.asset_library import EditorAssetSubsystem, is_free
from fake_unreal.api.assets import Factory
from fake_unreal.api.editor import get_editor_subsystem
from fake_unreal.api.objects import Class, Object, class_of, wrap
from fake_unreal.api.ui import answer
from fake_unreal.api.usd import FROM_5_5, STAGE_PROPERTIES
from fake_unreal.core.directory import PREFIXES
from fake_unreal.core.guard import current
from fake_unreal.core.objects import Obj, key
from fake_unreal.values import Array, Name, StructBase, array

if TYPE_CHECKING:
    from fake_unreal.core.translate import Recipe

# The subfolder of each class, and the option that lets it in.
_KINDS = {
    "StaticMesh": ("StaticMeshes", "importgeometry"),
    "MaterialInstanceConstant": ("Materials", "importmaterials"),
    "Texture2D": ("Textures", "importmaterials"),
    "AnimSequence": ("SkeletalMeshes", "importskeletalanimations"),
}


@dataclass
class AssetRenameData(StructBase):
    asset: Object | None = None
    new_package_path: str = ""
    new_name: str = ""


class UsdStageImportFactory(Factory):
    _module = "USDStageImporter"


class UsdStageAssetImportFactory(Factory):
    _module = "USDStageImporter"


class UsdStageImportOptions(Object):
    _module = "USDStageImporter"
    _properties = {
        **dict.fromkeys(("import_actors", "import_geometry", "import_materials", "import_skeletal_animations"), True),
        "import_level_sequences": True,
        "purposes_to_import": 7,
        "nanite_triangle_threshold": 2**31 - 1,
        "kinds_to_collapse": 18,
        "render_context_to_import": Name("unreal"),
    }
    _writable = tuple(_properties)


class AssetImportTask(Object):
    _module = "UnrealEd"
    _properties = {
        **dict.fromkeys(("filename", "destination_path", "destination_name"), ""),
        **dict.fromkeys(("automated", "save", "replace_existing", "replace_existing_settings"), False),
        **dict.fromkeys(("factory", "options")),
        "imported_object_paths": [],
    }
    _writable = tuple(_properties)

    def get_objects(self) -> Array[Object]:
        return array(map(wrap, self._obj.refs))


def _import(task: Obj) -> list[Obj]:
    """Under DESTINATION/NAME, by class. What is already there is replaced, as the USD importer's default has it."""
    from pxr import Tf, Usd

    from fake_unreal.core.translate import Translator

    session, file = current(), Path(task.props["filename"])
    if not re.fullmatch(r"\.usd[acz]?", file.suffix.lower()):
        raise NotImplementedError(f"The engine imports other formats, but fake_unreal only USD: {file}")
    try:
        stage = Usd.Stage.Open(str(file)) if "USDImporter" in session.launch.plugins else None
    except Tf.ErrorException:
        stage = None
    if not stage or not session.mounts.is_mounted(task.props["destinationpath"]):
        session.log.write("LogAssetTools", "Warning", f"Failed to import '{file}'.")
        return []
    if not task.props["automated"] and not answer("USD Import Options", str(file), asks=True):
        return []
    options = (task.props["options"] or UsdStageImportOptions()._obj).props
    settings = {key(name): value for name, value in {**STAGE_PROPERTIES, **FROM_5_5}.items()}
    settings.update(options, purposestoload=options["purposestoimport"], rendercontext=options["rendercontexttoimport"])
    name = re.sub(r"\W", "_", task.props["destinationname"] or file.stem)
    home, made = f"{task.props['destinationpath'].rstrip('/')}/{name}", dict[str, Obj]()

    def make(recipe: Recipe) -> list[Obj]:
        kind, needs = recipe.class_path.split(".")[1], [asset for need in recipe.needs for asset in make(need)]
        folder, option = _KINDS[kind]
        if options[option] and recipe.hash not in made:
            stem = f"{home}/{folder}/{PREFIXES[kind]}" + re.sub(r"\W", "_", recipe.name)
            taken = {asset.package.name for asset in made.values()}
            package = next(each for n in itertools.count() if (each := f"{stem}_{n}" if n else stem) not in taken)
            made[recipe.hash] = session.packages.load(package) or session.packages.create(package, recipe.class_path)
            recipe.fill(made[recipe.hash], needs)
            made[recipe.hash].modify()
        return [made[recipe.hash]] if options[option] else []

    for recipes in Translator(stage, settings, session.launch.version).translate().linked.values():
        make(recipes[0])
    return list(made.values())


class AssetTools(Object):
    _module = "AssetTools"

    def create_asset(
        self,
        asset_name: str,
        package_path: str,
        asset_class: Class | type,
        factory: Factory | None,
        calling_context: Name | str = "None",
    ) -> Any:
        session, package = current(), f"{package_path.rstrip('/')}/{asset_name}"
        if not is_free(package):
            session.log.write("LogAssetTools", "Error", f"Cannot create an asset at {package}.")
            return None
        asset = session.packages.create(package, class_of(asset_class).path)
        asset.modify()
        return wrap(asset)

    def create_unique_asset_name(self, base_package_name: str, suffix: str) -> tuple[str, str]:
        package, packages = base_package_name + suffix, current().packages
        stem = package.rstrip("0123456789")
        digits = package[len(stem) :]
        names = (f"{stem}{n:0{len(digits)}}" for n in itertools.count(int(digits or 0) + 1))
        free = next(n for n in itertools.chain([package], names) if not (packages.on_disk(n) or packages.find_asset(n)))
        return free, free.rpartition("/")[2]

    def duplicate_asset(self, asset_name: str, package_path: str, original_object: Object) -> Any:
        target = f"{package_path.rstrip('/')}/{asset_name}"
        return get_editor_subsystem(EditorAssetSubsystem).duplicate_loaded_asset(original_object, target)

    def rename_assets(self, assets_and_names: Iterable[AssetRenameData]) -> bool:
        rename = get_editor_subsystem(EditorAssetSubsystem).rename_loaded_asset
        moves = [(each.asset, f"{each.new_package_path.rstrip('/')}/{each.new_name}") for each in assets_and_names]
        return all([*(asset and rename(asset, target) for asset, target in moves)])

    def import_asset_tasks(self, import_tasks: Iterable[AssetImportTask]) -> None:
        for task in (each._obj for each in import_tasks):
            task.refs = _import(task)
            task.props["importedobjectpaths"] = [asset.path for asset in task.refs]
            for asset in task.refs if task.props["save"] else ():
                current().packages.save(asset)


class AssetToolsHelpers(Object):
    _module = "AssetTools"

    @classmethod
    def get_asset_tools(cls) -> AssetTools:
        return wrap(current().default_object(class_of(AssetTools)))
