"""The engine contract holds on every shape, and each check reports its behaviour being broken."""

import sys

import pytest
from pxr import Usd

import fake_unreal
from fake_unreal import api
from fake_unreal.core import packages, persistence
from fake_unreal.core.base import hidden
from fake_unreal.core.levels.world import World
from fake_unreal.core.persistence import payload
from fake_unreal.core.persistence.plugin import MANAGER_CLASS
from fake_unreal.core.play import cells, streaming
from fake_unreal.core.play.play_session import PlaySession
from fake_unreal.core.usd import budgeted_cache, derived_materials, directory_cache, generation, opening
from fake_unreal.core.usd.stage_actor import StageActor
from fake_unreal.core.usd.translation import collapsing, materials
from harbour import BARREL, DOCKS, GATE, MAP, YARD, Harbour


def run(editor, monkeypatch=None, only=None):
    from usd_cache_persistence.commands import selftest
    from usd_cache_persistence.commands.runner import Context
    from usd_cache_persistence.engine.contract import suite
    from usd_cache_persistence.engine.editor import LiveEditor

    if only:
        monkeypatch.setattr(suite, "CHECKS", [check for check in suite.CHECKS if check.name == only])
    result = Context.inside(LiveEditor()).run(selftest.Request())
    for _ in range(5000):
        if getattr(result, "done", True):
            break
        editor.tick(seconds=0.25)
    return {row["name"]: (row["outcome"], row["detail"]) for row in result.to_json()["checks"]}


def prepare(editor, commandlet=False):
    harbour = Harbour(editor)
    placed = fake_unreal.Placed
    near = {"MainGrid_L0_X0_Y0": [placed("CellGate", GATE)]}
    editor.create_map(MAP, [placed("Gate", GATE)], [DOCKS, YARD], begin_play=[placed("", BARREL)], cells=near)
    harbour.restart(unattended=True, commandlet=commandlet)


@pytest.mark.parametrize("commandlet", [False, True])
def test_the_contract_holds_and_leaves_nothing_behind(unreal_editor, commandlet):
    prepare(unreal_editor, commandlet)
    before = sorted(unreal_editor.content.rglob("*"))
    rows = run(unreal_editor)
    assert {name: row for name, row in rows.items() if row[0] == "differs"} == {}
    assert sum(outcome == "held" for outcome, _ in rows.values()) >= 17
    assert sorted(unreal_editor.content.rglob("*")) == before
    assert not list(unreal_editor.project.rglob("UcpSelfTest*"))


def always(value):
    return lambda original: lambda *arguments, **keywords: value


def after(change):
    return lambda original: lambda *arguments, **keywords: change(original(*arguments, **keywords), *arguments)


def unshared(original):
    return lambda root_layer, loads_payloads: Usd.Stage.Open(root_layer)


def linking_without_a_note(original):
    def link(self, prim, asset, source_prim=None):
        asset.props.setdefault(hidden.PRIM_PATHS, [])
        original(self, prim, asset, "")

    return link


def dirtying(actor, *_):
    actor._obj.package.dirty = True
    return actor


def also_assets(original):
    def soft_references(world):
        generated = (asset for actor in world.actors() if actor.state for asset in actor.state.references())
        return [asset.package.name for asset in generated]

    return soft_references


def announce_late(original):
    def end(self):
        callbacks, self.on_end = self.on_end, []
        original(self)
        self.on_end = callbacks
        [callback(False) for callback in callbacks]

    return end


def second_manager(_, self):
    self._runtime.new(MANAGER_CLASS, self.game)


def without_prefix(world, *_):
    world.package.name = world.package.name.replace("UEDPIE_", "Play")
    return world


# By check: the shape, what is replaced in the headless engine, and a function from the original to its replacement.
BREAKS = {
    "python_version": ("5.8", sys, "version_info", lambda original: (3, 7, 0)),
    "registry_completes": ("5.8", api.AssetRegistry, "is_search_all_assets", always(False)),
    "property_lookup": ("5.8", api.FieldPath, "is_valid", always(False)),
    "stage_generates": ("5.8", api.UsdStageActor, "get_generated_assets", always([])),
    "commandlet_saves": ("5.8", packages.Packages, "write", always(True)),
    "failed_open_has_no_sequence": ("5.5", StageActor, "close", always(None)),
    "failed_open_resets": ("5.8", StageActor, "open", always(None)),
    "source_prims": ("5.8", api.UsdStageActor, "get_source_prim_path", always("")),
    "dependencies_readable": ("5.8", api.StaticMesh, "get_editor_property", always([])),
    "options_round_trip": (
        "5.8",
        StageActor,
        "changed",
        after(
            lambda _, self, name: (
                self.obj.props.update(nanitetrianglethreshold=1) if name.startswith("nanite") else None
            )
        ),
    ),
    "level_stays_clean": ("5.8", api.EditorActorSubsystem, "spawn_actor_from_class", after(dirtying)),
    "level_references": ("5.8", World, "soft_references", also_assets),
    "map_readable": ("5.8", World, "place", always(None)),
    "instances_have_components": ("5.8", api.UsdStageActor, "get_generated_component", always(None)),
    "hits_are_loaded": ("5.8", packages.Packages, "unload", always(False)),
    "references_can_be_asked": ("5.4", api.UsdAssetCache2, "remove_asset_reference", always(True)),
    "materials_hash_paths": ("5.8", materials, "_hashed_input", always(b"")),
    "stages_are_shared": ("5.8", opening, "shared_stage", unshared),
    "state_layer_counts": ("5.8", opening, "shared_stage", unshared),
    "time_counts": ("5.8", api.UsdStageActor, "set_time", always(None)),
    "last_save_lasts": ("5.8", packages.Packages, "save", after(lambda saved, self, asset: asset.modify() or saved)),
    "selections_are_taken": ("5.8", opening, "shared_stage", unshared),
    "copies_reuse": ("5.8", directory_cache.DirectoryCache, "store", always({})),
    "editor_is_known": ("5.8", "unreal", "is_editor", always(False)),
    "levels_can_be_relinked": ("5.8", api.EditorLoadingAndSavingUtils, "save_packages", always(True)),
    "parameters_can_be_carried": (
        "5.8",
        api.MaterialEditingLibrary,
        "set_material_instance_scalar_parameter_value",
        always(False),
    ),
    "kinds_collapse": ("5.8", collapsing.Collapsing, "collapses_children", always(False)),
    "twins_extend_the_hash": ("5.8", derived_materials, "_TWO_SIDED", lambda original: "_Twin"),
    "reused_meshes_keep_materials": ("5.8", api.MeshComponent, "get_materials", always([])),
    "reuse_dirties_only_in_5_5": ("5.5", api.EditorLoadingAndSavingUtils, "get_dirty_content_packages", always([])),
    "loads_add_prim_paths": ("5.8", generation.Generation, "_link", linking_without_a_note),
    "ascii_paths_only_up_to_5_5": ("5.5", opening, "_ASCII_ONLY_VERSIONS", lambda original: ()),
    "materialx_keeps_a_temporary_texture": ("5.8", directory_cache.DirectoryCache, "blocks_import", always(False)),
    "deleted_files_leave_the_registry": ("5.8", api.AssetRegistry, "scan_files_synchronous", always(None)),
    "listing_is_aligned": (
        "5.4",
        api.UsdAssetCache2,
        "get_all_cached_asset_paths",
        after(lambda paths, _: paths[::-1]),
    ),
    "get_touches": ("5.4", budgeted_cache.BudgetedCache, "touch", always(None)),
    "removal_is_guarded": ("5.4", api.UsdAssetCache2, "can_remove_asset", always(True)),
    "refresh_is_logged": ("5.4", api.SystemLibrary, "execute_console_command", always(None)),
    "referencer_does_not_persist": ("5.4", budgeted_cache.BudgetedCache, "_limit", always(10**9)),
    "package_can_be_restored": ("5.4", budgeted_cache.BudgetedCache, "load", always(None)),
    "paths_have_files": ("5.8", api.SoftObjectPath, "export_text", after(lambda text, _: f"(Path={text})")),
    "registry_lists_assets": ("5.8", api.AssetRegistry, "get_assets_by_path", always(None)),
    "cache_is_a_referencer": ("5.8", directory_cache.DirectoryCache, "soft_references", always([])),
    "consumers_are_referencers": ("5.8", api.AssetRegistry, "get_referencers", always(None)),
    "cleanup_skips_saved": (
        "5.8",
        directory_cache.DirectoryCache,
        "delete_unreferenced",
        after(lambda _, self: self.paths.clear()),
    ),
    "rescan_adopts": ("5.8", directory_cache.DirectoryCache, "rescan", always(None)),
    "delete_removes_file": ("5.8", packages.Packages, "force_delete", always(None)),
    "unloaded_stays_clean": ("5.8", packages.Packages, "unload", always(False)),
    "manager_is_found": ("5.8", PlaySession, "_begin", after(second_manager)),
    "pie_prefix": ("5.8", PlaySession, "_duplicate", after(without_prefix)),
    "subsystems_refuse": ("5.8", api.UnrealEditorSubsystem, "get_editor_world", always("a world")),
    "payload_layout": ("5.8", payload.Writer, "_level", after(lambda data, *_: b"\1" + data)),
    "property_bag_layout": ("5.8", payload.Writer, "_descriptor", after(lambda data, *_: data[:-5])),
    "cells_reload": ("5.8", streaming.Streaming, "tick", always(None)),
    "cells_are_logged": ("5.8", cells, "cell_object_name", always("A" * 25)),
    "field_paths_are_exact": ("5.8", api.FieldPath, "is_valid", always(True)),
    "docstrings_have_types": ("5.8", "unreal", "get_type_from_class", always(int)),
    "player_can_be_placed": ("5.8", api.Actor, "set_actor_location_and_rotation", always(None)),
    "settings_are_readable": ("5.8", api.LevelStreamingPersistenceSettings, "_get_properties", always(None)),
    "empty_records_track": (
        "5.8",
        persistence.Manager,
        "_sanitize",
        after(lambda kept, self, record, public: kept and public),
    ),
    "restore_merges": ("5.8", persistence.Manager, "initialize", always(True)),
    "end_event_has_manager": ("5.8", PlaySession, "_end", announce_late),
}


@pytest.mark.parametrize("unreal_version", ["5.8"])
def test_every_check_has_its_break(unreal_editor):
    assert run(unreal_editor).keys() == BREAKS.keys()


@pytest.mark.parametrize(("name", "unreal_version"), [(name, row[0]) for name, row in BREAKS.items()])
def test_a_broken_behaviour_is_reported_by_its_check(unreal_editor, monkeypatch, name):
    _, owner, attribute, replacement = BREAKS[name]
    owner = unreal_editor.unreal if owner == "unreal" else owner
    prepare(unreal_editor, commandlet=name == "commandlet_saves")
    assert run(unreal_editor, monkeypatch, name)[name] == ("held", "")
    with monkeypatch.context() as broken:
        broken.setattr(owner, attribute, replacement(getattr(owner, attribute)))
        assert run(unreal_editor, broken, name)[name][0] == "differs"
