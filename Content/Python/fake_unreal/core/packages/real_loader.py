"""Loading real packages.

Of a package's exports, these become objects: its assets, the actors of a map or of an actor package, their
components, a Blueprint's component templates, and a material's texture expressions. The rest stay bytes.

As in the engine (LinkerLoad.cpp), all objects are made before any is filled in, so
that packages may refer to each other, and a reference to what cannot be loaded becomes null.
"""

from __future__ import annotations

import functools
import json
from typing import Callable

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.formats import properties, usd_exports
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.paths import package_of, without_class
from fake_unreal.core.formats.properties import Tag
from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.objects import asset_settings, templates
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.core.packages import real_values
from fake_unreal.core.packages.engine_content import engine_asset, is_engine_content
from fake_unreal.core.packages.mounts import Mounts
from fake_unreal.core.packages.real_classes import RealClasses
from fake_unreal.core.packages.real_source import RealSource

# An export in a level that has one of these is an actor. The level's own list of them is in data that is not decoded.
_TAGS_OF_AN_ACTOR = ("ActorLabel", "ActorGuid", "RootComponent")
# The class of the imports that an asset of each class is taken to use, if its tags name none.
_USED_CLASSES = {
    class_paths.STATIC_MESH: class_paths.MATERIAL_INTERFACE,
    class_paths.MATERIAL_INSTANCE: class_paths.TEXTURE,
}


class RealLoader:
    """Makes the objects of real packages. `load_package` loads any package, and comes back here for a real one."""

    def __init__(
        self, runtime: Runtime, mounts: Mounts, classes: RealClasses, load_package: Callable[[str], object]
    ) -> None:
        self._runtime = runtime
        self._mounts = mounts
        self._classes = classes
        self._load_package = load_package
        # The packages of the load that is under way, whose objects are made but not yet filled in.
        self._unfinished: list[tuple[Obj, RealSource]] = []

    def load(self, package: RealPackage) -> None:
        """Load a package and all that it imports. Raises UnreadablePackageError if its tables make no sense."""
        is_first = not self._unfinished
        try:
            self._create_objects(package)
            if is_first:
                self._finish_all()
        finally:
            if is_first:
                self._unfinished = []

    def _finish_all(self) -> None:
        # The list grows during this loop. Recursion would overflow on the long chains of imports in a real project.
        for _, source in self._unfinished:
            for row in source.package.imports:
                if not row.outer:
                    self._load_package(row.name)
        # A Blueprint comes after the map that imports it, and its templates must be filled in before their instances.
        for package, source in reversed(self._unfinished):
            try:
                self._fill(source)
            except UnreadablePackageError as error:
                self._runtime.log.write("LoadErrors", "Error", f"{package.name} cannot be loaded, because {error}.")
                self._discard(package, source)

    def _discard(self, package: Obj, source: RealSource) -> None:
        for obj in (*source.objects.values(), package):
            self._runtime.objects.destroy(obj)

    # Making the objects.

    def _create_objects(self, tables: RealPackage) -> None:
        runtime = self._runtime
        package = runtime.objects.find(tables.name) or runtime.new(class_paths.PACKAGE, None, tables.name)
        source = package.state = RealSource(tables)
        self._unfinished.append((package, source))
        listed = {asset.path.lower() for asset in tables.assets}
        try:
            for export in tables.exports:
                if export.outer <= 0 and tables.path_of(export.reference).lower() in listed:
                    self._create_asset(package, source, export)
        except UnreadablePackageError:
            self._unfinished.remove((package, source))
            self._discard(package, source)
            raise
        if tables.main_asset:
            source.asset = runtime.objects.find(tables.main_asset.path)

    def _create_asset(self, package: Obj, source: RealSource, export: Export) -> None:
        if export.outer:
            self._create_external_actor(package, source, export)
            return
        # A Blueprint's package lists its class too.
        if export.super_reference:
            if klass := self._classes.find(source.package.path_of(export.reference)):
                self._create_inner(source, export, klass, class_paths.MESH_COMPONENT)
            return
        asset = self._create(source, export, package, class_paths.OBJECT)
        if asset:
            asset.rooted = True
            if asset.is_a(class_paths.WORLD):
                self._create_actors(source, export, asset)
            elif asset.is_a(class_paths.MATERIAL):
                self._create_inner(source, export, asset, class_paths.TEXTURE_EXPRESSION)

    def _create_inner(self, source: RealSource, outer_export: Export, outer: Obj, class_path: str) -> None:
        """Make those of the exports inside another that are of a class."""
        for export in source.package.exports_inside(outer_export):
            klass = self._classes.find(source.package.class_path_of(export))
            if klass and klass.descends(class_path):
                self._create(source, export, outer, class_path)

    def _create(self, source: RealSource, export: Export, outer: Obj, assumed_parent: str) -> Obj | None:
        klass = self._classes.find_or_declare(source.package.class_path_of(export), assumed_parent)
        if klass is None:
            return None
        source.objects[export.reference] = self._runtime.new(klass, outer, export.name)
        return source.objects[export.reference]

    def _create_actors(self, source: RealSource, world_export: Export, world: Obj) -> None:
        package = source.package
        for level_export in package.exports_inside(world_export):
            # A world makes its own persistent level.
            if level := world.children.get(level_export.name.lower()):
                source.objects[level_export.reference] = level
                for export in package.exports_inside(level_export):
                    if self._is_actor(package, export):
                        self._create_actor(source, export, level)

    def _is_actor(self, package: RealPackage, export: Export) -> bool:
        if klass := self._classes.find(package.class_path_of(export)):
            return klass.descends(class_paths.ACTOR)
        tags = _tags_if_readable(package, export)
        return any(name in tags for name in _TAGS_OF_AN_ACTOR)

    def _create_external_actor(self, package: Obj, source: RealSource, export: Export) -> None:
        """An actor with a package of its own lies in its map's level, so the map is loaded first."""
        level_path = source.package.path_of(export.outer)
        self._load_package(package_of(level_path))
        level = self._runtime.objects.find(level_path)
        if level is None or not level.is_a(class_paths.LEVEL) or not self._is_actor(source.package, export):
            return
        if actor := self._create_actor(source, export, level):
            actor.external_package = package

    def _create_actor(self, source: RealSource, export: Export, level: Obj) -> Obj | None:
        package = source.package
        actor = self._create(source, export, level, class_paths.ACTOR)
        if actor is None:
            return None
        actor.placed = True
        root_tag = _tags_if_readable(package, export).get("RootComponent")
        root_reference = int.from_bytes(root_tag.value, "little", signed=True) if root_tag else 0
        for inner in package.exports_inside(export):
            if inner.reference == root_reference:
                self._create(source, inner, actor, class_paths.SCENE_COMPONENT)
            elif package.class_path_of(inner).endswith(("Component", "Component_C")):
                self._create(source, inner, actor, class_paths.ACTOR_COMPONENT)
        root = source.objects.get(root_reference)
        if root is None or not root.is_a(class_paths.SCENE_COMPONENT):
            root = self._runtime.new(actor.klass.root_component_class, actor)
            source.made_up.append(root)
        actor.root_component = root
        return actor

    # Filling them in.

    def _resolve(self, source: RealSource, reference: int) -> Obj | None:
        """Return the object behind a reference. Like the engine's linker, this follows redirectors."""
        if reference >= 0:
            return source.objects.get(reference)
        return self._find_past_redirectors(source.package.path_of(reference))

    def _resolve_property(self, source: RealSource, reference: int) -> Obj | None:
        """Return the object that a property refers to, or a stand-in if it comes with the engine."""
        found = self._resolve(source, reference)
        if found or reference >= 0 or not is_engine_content(source.package.path_of(reference), self._mounts):
            return found
        row = source.package.imports[-reference - 1]
        klass = self._classes.find_or_declare(row.class_path, class_paths.OBJECT)
        return engine_asset(self._runtime, source.package.path_of(reference), klass) if klass else None

    def _missing_imports(self, package: RealPackage) -> set[int]:
        """Return the references into mounted packages that have not loaded."""
        missing = set()
        for reference in range(-len(package.imports), 0):
            name = package_of(package.path_of(reference))
            loaded = self._runtime.objects.find(name)
            # A stand-in for a missing Blueprint's class has a package too, with nothing but classes in it.
            has_content = loaded and (loaded.state or not all(map(_is_class_or_default, loaded.children.values())))
            if self._mounts.is_mounted(name) and not has_content:
                missing.add(reference)
        return missing

    def _find_past_redirectors(self, path: str) -> Obj | None:
        visited: list[Obj] = []
        obj = self._runtime.objects.find(path)
        while obj and obj.is_a(class_paths.REDIRECTOR) and obj not in visited:
            visited.append(obj)
            state = obj.package.state
            # A real redirector of this same load may not have been filled in yet.
            destination = _destination_of(state, obj) if isinstance(state, RealSource) else ""
            obj = next(iter(obj.refs), None) or self._runtime.objects.find(destination)
        return None if obj in visited else obj

    def _fill(self, source: RealSource) -> None:
        package = source.package
        imported = (self._resolve(source, -number) for number, row in enumerate(package.imports, start=1) if row.outer)
        imports = [obj for obj in imported if obj]
        source.missing_imports = self._missing_imports(package)
        if source.asset:
            source.asset.imports = imports
        for reference, obj in source.objects.items():
            export = source.export(reference)
            self._fill_properties(source, export, obj)
            _fill_origin(source, export, obj)
            self._fill_used_assets(source, obj, imports)
            if obj.state:
                obj.state.read_export(package, export)
        source.mark_as_saved(package)

    def _fill_properties(self, source: RealSource, export: Export, obj: Obj) -> None:
        package = source.package
        if obj.is_a(class_paths.STAGE_ACTOR, class_paths.BUDGETED_CACHE, class_paths.DIRECTORY_CACHE):
            tags = properties.read_export_tags(package, export, package.data_of(export)).tags
        else:
            tags = _tags_if_readable(package, export)
        if obj.is_a(class_paths.MESH_COMPONENT):
            templates.inherit_from_template(obj)
        references = real_values.apply_tags(obj, package, tags, functools.partial(self._resolve_property, source))
        for name, used in references.items():
            if not source.missing_imports.isdisjoint(used):
                source.nulled.add((obj, name))

    def _fill_used_assets(self, source: RealSource, obj: Obj, imports: list[Obj]) -> None:
        """Find a redirector's destination. A mesh or material with no tags gets what its package imports."""
        if obj.is_a(class_paths.REDIRECTOR):
            destination = self._find_past_redirectors(_destination_of(source, obj))
            obj.refs = [destination] if destination else []
        elif obj.klass.path in _USED_CLASSES and not obj.props_to_save().keys() & obj.klass.saved_properties.keys():
            asset_settings.set_used_assets(obj, [used for used in imports if used.is_a(_USED_CLASSES[obj.klass.path])])
        elif obj.is_a(class_paths.SKELETAL_MESH):
            obj.refs = [used for used in imports if used.is_a(class_paths.MATERIAL_INTERFACE)]


def _fill_origin(source: RealSource, export: Export, obj: Obj) -> None:
    """Give an asset what it remembers of its prims, and a texture its source file."""
    if user_data := usd_exports.read_user_data(source.package, export):
        obj.props[hidden.ORIGINAL_HASH] = user_data.original_hash
        obj.props[hidden.PRIM_PATHS] = user_data.prim_paths
    if obj.is_a(class_paths.TEXTURE) and (source_file := _source_file_of(source, obj)):
        asset_settings.set_source_file(obj, source_file)


def _is_class_or_default(obj: Obj) -> bool:
    return isinstance(obj, Klass) or obj is obj.klass.default_object


def _tags_if_readable(package: RealPackage, export: Export) -> dict[str, Tag]:
    """Some classes write data of their own before their tags, so tags that make no sense do not prove damage."""
    try:
        return properties.read_export_tags(package, export, package.data_of(export)).tags
    except UnreadablePackageError:
        return {}


def _registry_tag(source: RealSource, obj: Obj, name: str) -> str:
    for asset in source.package.assets:
        if asset.path.lower() == obj.path.lower():
            return asset.tags.get(name, "")
    return ""


def _destination_of(source: RealSource, redirector: Obj) -> str:
    """Return the path that a real redirector leads to. It tells the asset registry."""
    return without_class(_registry_tag(source, redirector, "DestinationObject")).rpartition(" ")[2]


def _source_file_of(source: RealSource, texture: Obj) -> str:
    """Return the first file that a texture tells the asset registry that it was made from."""
    try:
        return json.loads(_registry_tag(source, texture, "AssetImportData"))[0]["RelativeFilename"]
    except (ValueError, LookupError, TypeError):
        return ""
