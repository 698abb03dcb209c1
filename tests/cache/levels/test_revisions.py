"""Which asset replaces which, and when nothing is guessed."""

import pytest

from scene import LEVEL, bare_mesh, package
from studio import directory

pytestmark = directory


def links(scene):
    return [(row.old, row.new) for row in scene.files.relink().relink]


def reasons(scene):
    return " ".join(row.reason for row in scene.files.relink().skipped)


@pytest.fixture
def old(scene):
    """The first mesh, placed in a level."""
    scene.publish()
    mesh = scene.mesh
    scene.editor.place_mesh(LEVEL, mesh)
    return mesh


def test_the_successor_is_the_current_one_however_many_warms_ago_the_asset_was_replaced(scene, old):
    for shape in (2, 3, 4):
        scene.publish(shape=shape)
    assert links(scene) == [(old, scene.mesh)]


def test_check_names_the_package_and_both_assets_without_an_editor(scene, old):
    assert scene.files.check(strict=True).ok
    scene.publish(shape=2)
    (finding,) = scene.files.check().findings
    assert (finding.severity, finding.code, finding.subject) == ("warning", "earlier-revision", LEVEL)
    assert f"uses {package(old)}, an earlier revision of {package(scene.mesh)}" in finding.message


def test_an_asset_that_is_generated_again_is_no_longer_out_of_date(scene, old):
    scene.publish(shape=2)
    scene.publish(shape=1)
    assert scene.codes() == []


def test_an_asset_that_another_stage_still_generates_is_not_out_of_date(scene, old):
    scene.write("USD/other.usda", (scene.root / scene.file).read_text())
    scene.cache.warm("USD/other.usda")
    scene.publish(shape=2)
    assert scene.codes() == []


def test_the_same_prim_path_in_another_stage_is_another_prim(scene, old):
    scene.write("USD/other.usda", "#usda 1.0\n" + bare_mesh("Crate", 77))
    scene.cache.warm("USD/other.usda")
    scene.publish(shape=2)
    assert links(scene) == [(old, scene.mesh)]


def test_a_prim_that_is_gone_has_no_successor_even_if_an_asset_has_its_name(scene, old):
    scene.publish(prim="Box", shape=2, extra='def Scope "Props" {\n' + bare_mesh("Crate", 3) + "}")
    assert links(scene) == []
    assert "its prim is gone" in reasons(scene)
    assert scene.codes() == ["earlier-revision"]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_shared_asset_whose_prims_have_gone_their_own_ways_has_several_successors(scene, at_once):
    scene.publish(extra=bare_mesh("Left", 5) + bare_mesh("Right", 5))
    scene.editor.place_mesh(LEVEL, scene.generated("/Left", "StaticMesh"))
    if not at_once:
        scene.publish(extra=bare_mesh("Left", 6) + bare_mesh("Right", 5))
        assert scene.codes() == []
    scene.publish(extra=bare_mesh("Left", 6) + bare_mesh("Right", 7))
    assert links(scene) == []
    assert "several assets could replace it" in reasons(scene)


def test_the_last_of_many_prims_counts_too(scene):
    def many(last):
        return "".join(bare_mesh(f"Rock{number:02}", 6) for number in range(29)) + bare_mesh("Rock29", last)

    scene.publish(extra=many(6).replace("(6,", "(5,"))
    scene.editor.place_mesh(LEVEL, scene.generated("/Rock00", "StaticMesh"))
    scene.publish(extra=many(7))
    assert "several assets could replace it" in reasons(scene)


def test_each_variant_selection_has_its_own_revisions(scene):
    def variants(small, large):
        sizes = f'"small" {{\n{bare_mesh("Geom", small)}}}\n"large" {{\n{bare_mesh("Geom", large)}}}\n'
        header = 'def Scope "Lamp" (variants = {string size = "small"}; prepend variantSets = "size")'
        return f'{header} {{\nvariantSet "size" = {{\n{sizes}}}\n}}'

    def large():
        return {entry.path for entry in scene.cache.list(class_name="StaticMesh", kind="current")} - {
            scene.mesh,
            scene.generated("/Lamp/Geom", "StaticMesh"),
        }

    scene.policy("+Stages=USD/crate.usda", "+Variants=size")
    scene.publish(extra=variants(10, 20))
    (old,) = large()
    scene.editor.place_mesh(LEVEL, old)
    scene.publish(extra=variants(11, 21))
    assert links(scene) == [(old, *large())]


def test_a_two_sided_twin_follows_the_twin(scene):
    scene.publish(two_sided=1)
    (old,) = scene.cache.list("*TwoSided*")
    scene.editor.place_mesh(LEVEL, scene.editor.create_asset("/Game/Props/SM_Mine"), materials=[old.path])
    scene.publish(roughness=0.9)
    ((_, new),) = links(scene)
    assert new != old.path
    assert scene.cache.why(new).entry.hash.endswith("_TwoSided")


def test_an_instanced_mesh_has_revisions(scene):
    scene.policy(f"+Stages={scene.instanced('rocks')}")
    scene.cache.warm()
    (old,) = scene.cache.list(class_name="StaticMesh")
    scene.editor.place_mesh(LEVEL, old.path)
    scene.instanced("rocks", points=2)
    scene.cache.warm()
    (new,) = scene.cache.list(class_name="StaticMesh", kind="current")
    assert links(scene) == [(old.path, new.path)]


@pytest.mark.parametrize("old_version_is_deleted", [False, True])
def test_the_versions_of_a_family_are_one_stage(scene, old_version_is_deleted):
    scene.policy("+LatestStages=USD/crate_v*.usda")
    scene.publish("USD/crate_v1.usda")
    old = scene.mesh
    scene.editor.place_mesh(LEVEL, old)
    scene.publish("USD/crate_v2.usda", shape=2)
    scene.publish("USD/crate_v10.usda", shape=3)
    if old_version_is_deleted:
        (scene.root / "USD/crate_v1.usda").unlink()
    assert links(scene) == [(old, scene.mesh)]


def test_a_stage_that_has_moved_is_the_same_stage(scene):
    scene.policy("+Stages=**/crate.usda")
    scene.write("USD/Old/crate.usda", "#usda 1.0\n" + bare_mesh("Crate", 1))
    scene.cache.warm()
    (old,) = scene.cache.list(class_name="StaticMesh")
    scene.editor.place_mesh(LEVEL, old.path)
    (scene.root / "USD/Old").rename(scene.root / "USD/New")
    scene.cache.warm()
    scene.write("USD/New/crate.usda", "#usda 1.0\n" + bare_mesh("Crate", 2))
    scene.cache.warm()
    assert [row[0] for row in links(scene)] == [old.path]


def test_a_broken_publish_is_no_guide(scene, old):
    scene.write("USD/parts.usda", "#usda 1.0\n")
    scene.publish(shape=2, extra='def "Lid" (references = @./parts.usda@</Lid>) {}')
    assert scene.codes() == ["composition-error"]


def test_why_shows_the_revisions_in_both_directions(scene, old):
    scene.publish(shape=2)
    new = scene.mesh
    assert scene.files.why(old).to_json()["revisions"] == {"current": new, "earlier": [old], "problem": ""}
    assert f"an earlier revision of {new}" in str(scene.files.why(old))
    assert f"replaces {old}" in str(scene.files.why(new))
