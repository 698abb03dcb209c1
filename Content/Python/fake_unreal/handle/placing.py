"""Controls that put assets to use: in maps, in Blueprints and in foliage."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.levels import foliage
from fake_unreal.core.levels.actors import root_of
from fake_unreal.core.levels.world import World
from fake_unreal.core.objects import templates
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.handle.assets import AssetControls

# The name of the one component of a Blueprint that `create_blueprint` makes.
_BLUEPRINT_COMPONENT = "Mesh"


class PlacingControls(AssetControls):
    """What a level artist does. Assets are given by their paths.

    Each `place_` method adds an actor to a map, which it makes if there is none, saves that, and returns the path of
    the new component. An `external` actor gets a World Partition package of its own. A map that was not loaded before
    is not loaded afterwards.
    """

    @contextlib.contextmanager
    def _editing(self, map_path: str) -> Iterator[World]:
        packages = self._session.packages
        was_loaded = packages.find_asset(map_path) is not None
        asset = packages.load(map_path)
        if asset is None:
            asset = packages.create(map_path, class_paths.WORLD)
            asset.modify()
        was_partitioned = asset.state.is_partitioned
        yield asset.state
        if asset.package.dirty or asset.state.is_partitioned != was_partitioned:
            to_save = [asset.package]
        else:
            to_save = asset.state.packages_saved_with_it()
        for package in to_save:
            if not packages.save_package(package):
                raise OSError(f"{package.name} could not be saved. The editor's log says why.")
        if not was_loaded:
            packages.discard(asset.package)

    def _add_actor(self, world: World, klass: Klass | str, name: str, external: bool) -> Obj:
        if isinstance(klass, str):
            klass = self._session.runtime.classes.get(klass)
        actor = self._session.actors.spawn(klass, world.level, name or world.free_actor_name(klass.name))
        if external:
            world.make_external(actor)
        actor.modify()
        return actor

    def _dress(self, component: Obj, mesh: str, materials: Iterable[str | None], overlay: str) -> None:
        """Set what is given, and leave the rest of a component as it is."""
        if mesh:
            for name in component.props.keys() & {"staticmesh", "skinnedasset", "skeletalmesh"}:
                component.props[name] = self._asset(mesh)
        if overrides := self._overrides(materials):
            component.props["overridematerials"] = overrides
        if overlay:
            component.props["overlaymaterial"] = self._asset(overlay)

    def _overrides(self, materials: Iterable[str | None]) -> list[Obj | None]:
        return [self._asset(material) if material else None for material in materials]

    def place_mesh(
        self,
        map_path: str,
        mesh: str,
        *,
        name: str = "",
        materials: Iterable[str | None] = (),
        overlay: str = "",
        instanced: bool = False,
        external: bool = False,
    ) -> str:
        """Place a static or a skeletal mesh. `materials` are its overrides, with None for a slot that has none."""
        with self._editing(map_path) as world:
            if instanced:
                actor = self._add_actor(world, class_paths.ACTOR, name, external)
                component = self._session.runtime.new("/Script/Engine.InstancedStaticMeshComponent", actor, "Instances")
            else:
                actor_class = f"{self._asset(mesh).klass.path}Actor"
                component = root_of(self._add_actor(world, actor_class, name, external))
            self._dress(component, mesh, materials, overlay)
            return component.path

    def create_blueprint(
        self,
        path: str,
        mesh: str = "",
        *,
        materials: Iterable[str | None] = (),
        overlay: str = "",
        scripted_mesh: str = "",
        uses: Iterable[str] = (),
    ) -> str:
        """Save an actor Blueprint with one static mesh component, and return the path of that component's template.

        Python can reach neither the `scripted_mesh`, which its construction script gives the component, nor the assets
        that its graph `uses`.
        """
        blueprint = self._session.packages.create(path, class_paths.BLUEPRINT)
        blueprint.props[hidden.PARENT_CLASS] = class_paths.ACTOR
        blueprint.refs = [self._asset(used) for used in uses]
        name = _BLUEPRINT_COMPONENT + templates.SUFFIX
        template = self._session.runtime.new(class_paths.STATIC_MESH_COMPONENT, blueprint.state.declare_class(), name)
        self._dress(template, mesh, materials, overlay)
        if scripted_mesh:
            template.props[hidden.SCRIPTED_MESH] = self._asset(scripted_mesh)
        self._save_new(blueprint)
        return template.path

    def place_blueprint(
        self,
        map_path: str,
        blueprint: str,
        *,
        name: str = "",
        mesh: str = "",
        materials: Iterable[str | None] = (),
        external: bool = False,
    ) -> str:
        """Place an actor of a Blueprint from `create_blueprint`. `mesh` and `materials` override its template's."""
        with self._editing(map_path) as world:
            klass = self._asset(package_of(blueprint)).state.generated_class
            component = self._add_actor(world, klass, name, external).children[_BLUEPRINT_COMPONENT.lower()]
            self._dress(component, mesh, materials, "")
            return component.path

    def create_foliage_type(self, path: str, mesh: str, materials: Iterable[str | None] = ()) -> str:
        """Save a foliage type, and return its object path."""
        foliage_type = self._session.packages.create(path, class_paths.FOLIAGE_TYPE)
        foliage_type.props["mesh"] = self._asset(mesh)
        foliage_type.props["overridematerials"] = self._overrides(materials)
        return self._save_new(foliage_type)

    def place_foliage(self, map_path: str, foliage_type: str, *, external: bool = False) -> str:
        """Paint foliage of a type."""
        with self._editing(map_path) as world:
            actor = self._add_actor(world, "/Script/Foliage.InstancedFoliageActor", "", external)
            component = self._session.runtime.new(class_paths.FOLIAGE_COMPONENT, actor)
            component.props[hidden.FOLIAGE_TYPE] = self._asset(foliage_type)
            foliage.follow_type(component)
            return component.path

    def use_in_level_blueprint(self, map_path: str, *assets: str) -> None:
        """Make a map refer to assets in a way that Python cannot reach, as a pin in its level Blueprint does."""
        with self._editing(map_path) as world:
            world.obj.refs += map(self._asset, assets)
            world.obj.modify()

    def bake_lighting(self, map_path: str) -> str:
        """Give a map baked lighting, and return the package that holds it."""
        with self._editing(map_path) as world:
            built_data = self._session.packages.create(f"{map_path}_BuiltData", class_paths.BUILT_DATA)
            built_data.modify()
            world.level.props["mapbuilddata"] = built_data
            world.level.modify()
            return built_data.package.name
