"""Objects in memory as the exports of an own package: their classes, their outers, their tags and their imports."""

from __future__ import annotations

from collections.abc import Iterator

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.formats import blueprint_exports, own_exports
from fake_unreal.core.formats.binary import int32, string
from fake_unreal.core.formats.layout import Layout
from fake_unreal.core.formats.own_exports import SavedActor
from fake_unreal.core.formats.properties import TypeName
from fake_unreal.core.objects.obj import Klass, Obj, key
from fake_unreal.core.objects.runtime import Runtime
from fake_unreal.core.packages.loader import store_props, stored_reference

_GENERATED_CLASS = "/Script/Engine.BlueprintGeneratedClass"


def saved_objects(asset: Obj) -> list[Obj]:
    """Return the objects that are saved in an asset's package, the asset first."""
    objects = list(_with_inner_objects(asset))
    generated_class = asset.package.children.get(f"{asset.name}_c".lower())
    if generated_class and generated_class.children:
        objects += _with_inner_objects(generated_class)
    return objects


def _with_inner_objects(obj: Obj) -> Iterator[Obj]:
    yield obj
    for child in obj.children.values():
        if not child.transient and not child.external_package:
            yield from _with_inner_objects(child)


def _is_made_by_blueprint(component: Obj) -> bool:
    owners = component.outer.klass.lineage() if component.outer else ()
    return any(component.name in klass.components and not klass.path.startswith("/Script/") for klass in owners)


class ObjectWriter:
    """Adds an asset, and all that is saved with it, to a new layout. It is the `TagWriter` of their properties."""

    def __init__(self, runtime: Runtime, layout: Layout, asset: Obj) -> None:
        self._runtime = runtime
        self._layout = layout
        self._asset = asset
        self._export_references = {obj: number for number, obj in enumerate(saved_objects(asset), start=1)}
        self.version = layout.version

    def name(self, text: str) -> bytes:
        return self._layout.name(text)

    def encode_tag(self, name: str, type_name: TypeName, value: bytes, flags: int = 0) -> bytes:
        return self._layout.encode_tag(name, type_name, value, flags)

    def reference(self, target: Obj | None) -> int:
        """As in the engine, a reference into a transient package is saved as null."""
        if target in self._export_references:
            return self._export_references[target]
        if target is None or target.package.transient:
            return 0
        # This is the package itself, or an object in it that is not saved.
        if target.package is self._asset.package:
            return 0
        self.reference(target.outer)
        return self._layout.imported(target.path, target.klass.path)

    def add_exports(self) -> None:
        """Add every export, and import all that they refer to."""
        for obj in self._export_references:
            class_path = _GENERATED_CLASS if isinstance(obj, Klass) else obj.klass.path
            self._layout.export(class_path, obj.name, self.reference(obj.outer), self._tags(obj))
        if source_file := self._asset.props.get(hidden.SOURCE_FILE):
            source_files = string(own_exports.source_files_json(source_file))
            self._layout.export(class_paths.IMPORT_DATA, "AssetImportData", outer=1, before=source_files)

    def _tags(self, obj: Obj) -> bytes:
        props = obj.props_to_save()
        tags = b""
        for name, saved in obj.klass.saved_properties.items():
            if name in props:
                tags += saved.type.encode_tag(self, saved.tag_name, props[name])
        # These have no tags here, and are only imported.
        for target in (*obj.refs, *obj.references_in(props)):
            self.reference(target)
        if hidden.SOURCE_FILE in props:
            tags += self._object_tag("AssetImportData", len(self._export_references) + 1)
        if obj.is_a(class_paths.STAGE_ACTOR):
            tags += own_exports.stage_actor_tags(self._layout, self._stage_actor(obj))
        if obj.root_component:
            tags += self._object_tag("RootComponent", self.reference(obj.root_component))
        tags += blueprint_exports.variable_tags(self._layout, props.get(hidden.VARIABLES, ()))
        if _is_made_by_blueprint(obj):
            method = self.name("EComponentCreationMethod::SimpleConstructionScript")
            tags += self._layout.tag(
                "CreationMethod", "EnumProperty", method, "EComponentCreationMethod", "ByteProperty"
            )
        if hidden.LABEL in props:
            tags += self._layout.tag("ActorLabel", "StrProperty", string(props[hidden.LABEL]))
        return tags

    def _object_tag(self, name: str, reference: int) -> bytes:
        return self._layout.tag(name, "ObjectProperty", int32(reference))

    def _stage_actor(self, actor: Obj) -> SavedActor:
        """Like the engine, this keeps only the properties that differ from the class default object's."""
        props = store_props(actor)
        defaults = store_props(self._runtime.default_object(actor.klass))
        declared = self._runtime.classes.get(class_paths.STAGE_ACTOR).declared
        changed = {option: props[key(option)] for option in declared if props[key(option)] != defaults[key(option)]}
        layer = changed.pop("root_layer", None)
        root_layer = layer["fields"]["file_path"] if layer else ""
        cache = changed.pop("asset_cache", None) or changed.pop("usd_asset_cache", None)
        return SavedActor(root_layer, stored_reference(cache), changed)
