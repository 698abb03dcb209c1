"""Carrying tuned settings to current revisions, and bringing in repainted images."""

import json

import pytest

from scene import LEVEL, bare_mesh, package
from studio import directory, outcomes

pytestmark = directory


@pytest.fixture
def first(scene):
    """The first material."""
    scene.publish()
    return scene.material


def carried(scene):
    result = scene.cache.relink(apply=True)
    assert result.ok, result
    return {row.setting: row.value for row in result.carry}


def differences(scene):
    plan = scene.files.relink()
    assert plan.carry == []
    return " ".join(row.reason for row in plan.skipped)


def test_only_what_the_person_changed_is_carried(scene, first):
    scene.tune(first, Roughness=0.3)
    scene.publish(metallic=1)
    second = scene.material
    assert scene.files.relink().to_json()["carry"] == [
        {"old": first, "new": second, "setting": "Roughness", "value": 0.3}
    ]
    assert scene.codes() == ["tuning-not-carried"]
    assert carried(scene) == {"Roughness": 0.3}
    assert (scene.scalar(second, "Roughness"), scene.scalar(second, "Metallic")) == (0.3, 1)
    assert scene.codes() == []


def test_where_both_changed_a_setting_the_person_wins_and_the_plan_says_so(scene, first):
    scene.tune(first, Roughness=0.3)
    scene.publish(roughness=0.8)
    assert "Conflict: the USD has also changed Roughness of MI_Wood1, to 0.8" in str(scene.files.relink())
    assert carried(scene) == {"Roughness": 0.3}


def test_colours_textures_and_switches_are_carried(scene, first):
    unreal = scene.unreal
    library = unreal.MaterialEditingLibrary
    mine = scene.editor.create_asset("/Game/Props/T_Mine", "Texture2D")
    instance = unreal.load_asset(first)
    library.set_material_instance_vector_parameter_value(
        instance, "EmissiveColor", unreal.LinearColor(0.1, 0.2, 0.3, 1)
    )
    library.set_material_instance_texture_parameter_value(instance, "BaseColorTexture", unreal.load_asset(mine))
    library.set_material_instance_static_switch_parameter_value(instance, "Wet", True)
    scene.save(instance)
    del instance
    scene.publish(metallic=1)
    expected = {"EmissiveColor": [0.1, 0.2, 0.3, 1.0], "BaseColorTexture": package(mine), "Wet": True}
    assert carried(scene) == expected
    assert scene.settings(scene.material) == {**scene.settings(first), "scalar:Metallic": 1.0}


def test_a_meshes_settings_are_carried_and_collision_is_said_to_belong_in_usd(scene, first):
    nanite = scene.unreal.MeshNaniteSettings(enabled=True)
    scene.set(scene.mesh, lod_group="SmallProp", light_map_resolution=256, nanite_settings=nanite)
    scene.publish(shape=2)
    assert "collision or the material slots of SM_Crate are not carried over. Make those edits in the USD" in str(
        scene.files.relink()
    )
    expected = {"lod_group": "SmallProp", "light_map_resolution": 256, "nanite_settings": True}
    assert carried(scene) == expected == scene.settings(scene.mesh)


def test_a_textures_settings_follow_a_repaint(scene, first):
    unreal = scene.unreal
    scene.set(
        scene.texture,
        lod_bias=2,
        compression_settings=unreal.TextureCompressionSettings.TC_MASKS,
        lod_group=unreal.TextureGroup.TEXTUREGROUP_CHARACTER,
    )
    old = scene.texture
    scene.repaint("wood", "second paint")
    scene.publish()
    assert set(carried(scene)) == {"lod_bias", "compression_settings", "srgb", "lod_group"}
    assert scene.texture != old
    assert scene.settings(scene.texture) == scene.settings(old)


def test_a_value_is_carried_once_so_that_resetting_it_holds_in_later_revisions_too(scene, first):
    scene.tune(first, Roughness=0.3)
    scene.publish(metallic=1)
    carried(scene)
    scene.tune(scene.material, Roughness=0.5)
    assert carried(scene) == {}
    scene.publish(metallic=0.75)
    assert carried(scene) == {}
    assert scene.scalar(scene.material, "Roughness") == 0.5


def test_a_value_that_was_tuned_on_the_successor_stays_and_is_the_one_that_follows(scene, first):
    scene.tune(first, Roughness=0.3)
    scene.publish(metallic=1)
    scene.tune(scene.material, Roughness=0.9)
    assert carried(scene) == {}
    scene.publish(metallic=0.75)
    assert carried(scene) == {"Roughness": 0.9}


def test_tuning_follows_through_later_revisions_and_every_edited_one_stays_protected(scene, first):
    scene.tune(first, Roughness=0.3)
    for number in (2, 3, 4):
        scene.publish(metallic=number / 10, shape=number)
        assert carried(scene) == {"Roughness": 0.3}
        scene.cache.prune(apply=True)
    assert scene.scalar(first, "Roughness") == scene.scalar(scene.material, "Roughness") == 0.3


def test_nothing_is_carried_when_two_predecessors_disagree(scene, first):
    scene.tune(first, Roughness=0.3)
    scene.publish(metallic=1)
    scene.tune(scene.material, Roughness=0.9)
    scene.publish(metallic=0.75)
    listed = differences(scene)
    assert "different values: Roughness is 0.3 in the old revision and 0.5 in the new" in listed
    assert "Roughness is 0.9" in listed


def test_nothing_is_carried_to_an_asset_that_another_prim_shares(scene):
    scene.publish(extra=bare_mesh("Left", 5) + bare_mesh("Right", 6))
    scene.set(scene.generated("/Left", "StaticMesh"), light_map_resolution=256)
    scene.publish(extra=bare_mesh("Left", 6) + bare_mesh("Right", 6))
    assert "another prim also uses the new revision (/Right in USD/crate.usda)" in differences(scene)


def without_recorded_settings(scene):
    """As an earlier release would have left the ledger."""
    for file in scene.root.glob("Saved/USDCachePersistence/ledger/*/*.json"):
        record = json.loads(file.read_text())
        for entry in record["entries"].values():
            entry.pop("settings", None)
        file.write_text(json.dumps(record))


def test_with_no_base_the_differences_are_listed(scene, first):
    scene.tune(first, Roughness=0.3)
    without_recorded_settings(scene)
    scene.publish(metallic=1)
    assert "first generated are not on record" in differences(scene)
    assert (
        "Metallic is 0.25 in the old revision and 1.0 in the new; "
        "Roughness is 0.3 in the old revision and 0.5 in the new"
    ) in differences(scene)


def test_a_later_warm_records_the_base_of_a_file_that_is_still_unedited(scene, first):
    without_recorded_settings(scene)
    scene.publish(shape=2)
    scene.tune(first, Roughness=0.3)
    scene.publish(metallic=1)
    assert carried(scene) == {"Roughness": 0.3}


def test_undo_takes_a_carry_back_and_it_can_be_carried_again(scene, first):
    scene.tune(first, Roughness=0.3)
    scene.publish(metallic=1)
    before = scene.contents()
    carried(scene)
    assert scene.cache.undo().ok
    assert scene.contents() == before
    assert carried(scene) == {"Roughness": 0.3}


@pytest.mark.parametrize("user", ["level", "unknown entry"])
def test_a_repaint_reaches_a_stage_whose_material_is_in_use(scene, first, user):
    texture = scene.texture
    if user == "level":
        scene.editor.place_mesh(LEVEL, scene.mesh)
    else:
        scene.write("USD/other.usda", (scene.root / scene.file).read_text().replace("(1, 0, 0)", "(9, 0, 0)"))
        scene.use_by_hand("USD/other.usda")
    before = scene.contents()
    scene.repaint("wood", "second paint")
    assert "Generated a new revision of MI_Wood, since USD/tex/wood.png changed" in str(scene.publish())
    assert scene.texture != texture
    assert {name for name in before if scene.contents()[name] != before[name]} == {"UsdAssetCache.uasset"}
    assert outcomes(scene.cache.warm()) == {"crate": "unchanged"}
    assert scene.codes() == (["earlier-revision"] if user == "level" else [])


def test_a_tuned_material_that_only_a_stage_uses_gets_the_repaint_from_a_relink(scene, first):
    scene.tune(first, Roughness=0.3)
    texture = scene.texture
    scene.repaint("wood", "second paint")
    assert "cache relink /Game/UsdAssets/MI_Wood --apply" in scene.cache.warm().stages[0].error
    assert carried(scene) == {"Roughness": 0.3}
    assert scene.texture != texture
    assert scene.codes() == []


def test_a_rebuild_that_cannot_cure_a_stage_does_not_report_success(scene, first):
    scene.cache.pin(first)
    scene.repaint("wood", "second paint")
    scene.cache.warm()
    result = scene.cache.warm(scene.file, rebuild=True, apply=True)
    assert (result.ok, outcomes(result)) == (False, {"crate": "outdated"})


@pytest.mark.parametrize("is_repainted", [True, False])
def test_an_image_that_was_repainted_before_the_first_warm_is_noticed(scene, is_repainted):
    scene.write_prop()
    scene.use_by_hand(scene.file)
    before = scene.contents()
    if is_repainted:
        scene.repaint("wood", "second paint")
    assert outcomes(scene.cache.warm()) == {"crate": "outdated" if is_repainted else "warmed"}
    assert scene.contents() == before
    carried(scene)
    assert scene.codes() == []
