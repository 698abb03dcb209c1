"""Saving or submitting a level shows that level's findings."""

import pytest

import usd_cache_persistence as ucp
from scene import LEVEL
from studio import CACHE
from usd_cache_persistence.project import content

pytestmark = pytest.mark.parametrize("unreal_version", ["5.5", "5.8"])


def submitted(scene, package=LEVEL):
    scene.editor.restart()
    scene.start_plugin()
    (said,) = scene.editor.validate_for_submit(package)
    return said


@pytest.mark.parametrize("external", [False, True])
def test_an_earlier_revision_is_a_warning_for_its_own_level_only(scene, external):
    scene.publish()
    scene.editor.place_mesh(LEVEL, scene.mesh, external=external)
    scene.publish(shape=2)
    scene.editor.place_mesh("/Game/Maps/Yard", scene.mesh)
    said = submitted(scene)
    (finding,) = scene.files.check().findings
    assert (said.failed, said.warnings) == (False, [f"{finding.message} (UsdCacheValidator)"])
    assert submitted(scene, "/Game/Maps/Yard").warnings == []


def test_a_missing_cache_fails_the_level_unless_the_policy_ignores_it(scene):
    scene.write_prop()
    ucp.open_cache("/Game/Caches/Other").warm(scene.file)
    scene.editor.create_map(LEVEL, [scene.stage_actor("Set", scene.file, "/Game/Caches/Other")])
    assert not submitted(scene).failed
    scene.package_file("/Game/Caches/Other").unlink()
    assert "/Game/Caches/Other, which does not exist" in submitted(scene).errors[0]
    scene.policy("[Check]", "+Ignore=missing-cache")
    assert not submitted(scene).failed


def test_a_stale_stage_and_a_broken_policy_file_only_warn(scene):
    scene.publish()
    scene.editor.create_map(LEVEL, [scene.stage_actor("Set", scene.file, CACHE)])
    scene.write_prop(shape=2)
    said = submitted(scene)
    assert (said.failed, "has changed since its last warm" in said.warnings[0]) == (False, True)
    scene.policy("MaxSize=much")
    said = submitted(scene)
    assert (said.failed, "could not be checked" in said.warnings[0]) == (False, True)


def test_a_save_is_validated_without_walking_the_project_or_loading_an_asset(scene, mocker):
    scene.publish()
    scene.editor.create_asset("/Game/Elsewhere/SM_Other")
    old = scene.mesh
    scene.publish(shape=2)
    scene.start_plugin()
    scene.editor.create_map(LEVEL)
    scene.editor.open_map(LEVEL)
    scene.editor.tick()
    scene.editor.place_mesh(LEVEL, old)
    listed = mocker.spy(content, "list_folder")
    loads = scene.editor.loads
    scene.editor.tick()
    assert "an earlier revision" in scene.editor.validations[-1].warnings[0]
    assert not [call for call in listed.call_args_list if "Elsewhere" in call.args[0]]
    assert scene.editor.loads == loads
