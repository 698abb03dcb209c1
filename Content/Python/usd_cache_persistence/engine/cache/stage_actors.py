"""Stage actors: reading the user's, and driving one of our own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import unreal

from usd_cache_persistence.cache.source.reader import Options, RootLayer, StageUse, names_a_stage
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.project.paths import BY_IDENTIFIER

P = TypeVar("P", bound="Probe")
# These change what is generated. Which of them exist depends on the version.
OPTIONS = """
    fallback_collision_type geometry_cache_import initial_load_set interpolation_type kinds_to_collapse
    material_purpose merge_identical_material_slots metadata_options nanite_triangle_threshold purposes_to_load
    render_context reuse_identical_assets root_motion_handling share_assets_for_identical_prims subdivision_level
    use_prim_kinds_for_collapsing
""".split()


def _read(actor: unreal.Object, name: str) -> Any:
    """Return a property, or None if this version of the engine lacks it."""
    try:
        return actor.get_editor_property(name)
    except Exception:  # The engine raises no narrower type for a property that it lacks.
        return None


def _to_json(value: Any) -> Any:
    if isinstance(value, unreal.EnumBase):
        return value.name
    if isinstance(value, unreal.StructBase):
        return value.export_text()
    return value if isinstance(value, (bool, int, float)) else str(value)


def _from_json(current: Any, plain: Any) -> Any:
    """Turn a stored option back into a value of the type that the property now holds."""
    if isinstance(current, unreal.EnumBase):
        return getattr(type(current), plain)
    if isinstance(current, unreal.StructBase):
        struct = type(current)()
        struct.import_text(plain)
        return struct
    return plain


def options_of(actor: unreal.Object) -> Options:
    """Return those of an actor's settings that change what it generates."""
    options = {name: _to_json(value) for name in OPTIONS if (value := _read(actor, name)) is not None}
    # Meshes are converted at the actor's time.
    if time := cast("unreal.UsdStageActor", actor).get_time():
        options["time"] = time
    return options


def default_options() -> Options:
    return options_of(unreal.get_default_object(unreal.UsdStageActor))


def root_layer(actor: unreal.Object) -> str:
    return str(actor.get_editor_property("root_layer").file_path)


def with_a_stage() -> list[unreal.UsdStageActor]:
    """Return the stage actors that have a stage, in any world, transient ones too. get_all_level_actors omits those."""
    actors = unreal.ObjectIterator(unreal.UsdStageActor)
    return [actor for actor in actors if unreal.SystemLibrary.is_valid(actor) and root_layer(actor)]


def in_the_level() -> list[unreal.Actor]:
    """Return those of the open level. Unlike `with_a_stage` this does not walk every object, so it can be polled."""
    world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
    actors = unreal.GameplayStatics.get_all_actors_of_class(world, unreal.UsdStageActor) if world else ()
    return [actor for actor in actors if root_layer(actor)]


def uses_of(actors: Iterable[unreal.Object]) -> list[StageUse]:
    """Return what each stage actor among these actors opens. A stage that exists only in memory is left out."""
    project = runtime.project()
    uses = []
    for actor in actors:
        layer = root_layer(actor) if isinstance(actor, unreal.UsdStageActor) else ""
        if names_a_stage(layer):
            cache: unreal.Object | None = _read(actor, "asset_cache") or _read(actor, "usd_asset_cache")
            package = cache.get_outermost().get_name() if cache else ""
            uses.append(StageUse(project.name_of(layer), options_of(actor), package.replace("/Engine/Transient", "")))
    return uses


def replace_cache(actor: unreal.Object, old: str, new: unreal.Object, is_named: bool) -> None:
    """Give an actor another cache if it has the one at `old`. If that is missing, only `is_named` can say so."""
    name = "asset_cache" if hasattr(new, "get_all_tracked_assets") else "usd_asset_cache"
    cache: unreal.Object | None = _read(actor, name)
    has_the_old = is_named if cache is None else cache.get_outermost().get_name().lower() == old.lower()
    if has_the_old:
        # With a notification, or through the setter, the actor would load its stage or dirty its old cache.
        actor.set_editor_property(name, new, unreal.PropertyAccessChangeNotifyMode.NEVER)


def users_of(actors: Sequence[unreal.UsdStageActor], assets: Iterable[tuple[str, unreal.Object]]) -> dict[str, str]:
    """Return the root layer of an open stage that uses each asset, by the asset's hash."""
    users = {}
    for hash, asset in assets:
        if user := next((actor for actor in actors if actor.get_source_prim_path(asset)), None):
            users[hash] = root_layer(user)
    return users


def _likely_cause(file: RootLayer) -> str:
    # Versions 5.4 and 5.5 are known to fail, and 5.8 is known not to.
    if not str(file).isascii() and runtime.version() in ("5.2", "5.3", "5.4", "5.5", "5.6", "5.7"):
        return (
            f"Its path, {file}, has letters that are not ASCII, and Unreal 5.5 and earlier cannot open such a path. "
            "Rename the file or the folder."
        )
    return "The editor's log may have the cause, under LogUsd."


class Probe:
    """A transient stage actor, spawned when first needed, that leaves the level and the selection as they were."""

    def __init__(self, cache: unreal.Object) -> None:
        self._cache: Any = cache
        self._actor: unreal.UsdStageActor | None = None

    def _spawn(self) -> unreal.UsdStageActor:
        actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
        selection = list(actors.get_selected_level_actors())
        actor = actors.spawn_actor_from_class(unreal.UsdStageActor, unreal.Vector(), unreal.Rotator(), True)
        if not isinstance(actor, unreal.UsdStageActor):
            raise UcpError("the editor could not spawn a stage actor. Open an unlocked level, or use --full-editor.")
        self._actor = actor
        actors.set_selected_level_actors(selection)
        # Before the root layer, or the actor takes the project's default cache. 5.5 has both setters.
        if hasattr(actor, "set_usd_asset_cache"):
            actor.set_usd_asset_cache(self._cache)
        else:
            actor.set_asset_cache(self._cache)
        if _read(actor, "stage_state") is not None:
            actor.set_editor_property("stage_state", unreal.UsdStageState.OPENED_AND_LOADED)
        return actor

    @property
    def actor(self) -> unreal.UsdStageActor:
        return self._actor or self._spawn()

    def open(self, file: RootLayer, options: Options, prims: Sequence[str]) -> list[tuple[str, unreal.Object]]:
        """Open a stage, and return each asset that the engine lists for one of `prims`, with that prim."""
        actor = self.actor
        for name, plain in options.items():
            current = _read(actor, name) if name != "time" else None
            if current is not None and _to_json(current) != plain:
                actor.set_editor_property(name, _from_json(current, plain))
        # The actor keeps the time of its last stage.
        actor.set_time(options.get("time", 0.0))
        actor.set_root_layer(file.as_posix() if isinstance(file, Path) else BY_IDENTIFIER + file)
        # Only from 5.8 does a stage that fails to open empty the root layer. In every version it has no sequence.
        if actor.get_level_sequence() is None:
            raise UcpError(f"the engine could not open it. {_likely_cause(file)}")
        return [(prim, asset) for prim in prims for asset in actor.get_generated_assets(prim) if asset is not None]

    def on_components(self, prims: Sequence[str]) -> Iterator[tuple[str, int | None, unreal.Object | None]]:
        """Yield the meshes and materials that the open stage shows, each after its prim and a material's slot."""
        actor = self.actor
        for prim in prims:
            component = actor.get_generated_component(prim)
            if isinstance(component, unreal.StaticMeshComponent):
                yield prim, None, component.get_editor_property("static_mesh")
            if isinstance(component, unreal.MeshComponent):
                yield from ((prim, slot, material) for slot, material in enumerate(component.get_materials()))

    def close(self) -> None:
        if self._actor is not None:
            self._actor.set_root_layer("")

    def __enter__(self: P) -> P:
        return self

    def __exit__(self, *error: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        if self._actor is not None:
            self.close()
            unreal.get_editor_subsystem(unreal.EditorActorSubsystem).destroy_actor(self._actor)
            self._actor = None
