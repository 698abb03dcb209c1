"""A texture that is repainted in place, and --rebuild."""

import pytest

import usd_cache_persistence as ucp
from fake_unreal.core.usd.stage_actor import StageActor
from studio import both_caches, budgeted, directory, outcomes, reasons, tree


def contents(studio):
    return {name: content for name, (_, content) in tree(studio.editor.content / "UsdAssets").items()}


@directory
def test_a_repainted_texture_reaches_every_stage_that_shares_it_and_undo_swaps_it_back(studio):
    studio.warm("a", "b", look="wood")
    studio.warm("c")
    old, before = studio.paint_of("a", "wood"), contents(studio)
    studio.repaint("wood")
    result = studio.cache.warm("USD/a.usda")
    assert [(stage.outcome, stage.rebuilt) for stage in result.stages] == [("warmed", 2)] * 2
    assert "Rebuilt 3 entries of 2 stages, since USD/tex/wood.png changed" in str(result)
    assert old != studio.paint_of("a", "wood") == studio.paint_of("b", "wood")
    assert set(outcomes(studio.cache.warm("USD/*.usda")).values()) == {"unchanged"}
    assert (studio.cache.check().ok, reasons(studio.cache.plan_prune())) == (True, ["superseded"])
    assert studio.cache.undo().ok
    assert before.items() <= contents(studio).items()
    assert (studio.paint_of("b", "wood"), len(studio.cache.list(kind="edited"))) == (old, 0)
    assert "USD/a.usda is outdated" in str(studio.cache.check())
    assert studio.cache.warm("USD/*.usda").ok
    assert studio.cache.check().ok


@directory
def test_a_tile_that_the_textures_hash_does_not_cover_is_rebuilt_too(studio):
    for tile in (1001, 1002):
        studio.write(f"USD/tex/skin.{tile}.png", str(tile))
    studio.warm("a", texture="./tex/skin.<UDIM>.png")
    studio.write("USD/tex/skin.1002.png", "repainted")
    assert studio.cache.warm("USD/a.usda").stages[0].rebuilt == 3


@directory
@pytest.mark.parametrize("kind", ["edited", "adopted"])
def test_what_may_hold_work_is_outdated_until_the_remedy_is_run(studio, kind):
    if kind == "adopted":
        studio.use_by_hand(studio.stage("a"))
    studio.warm("a")
    if kind == "edited":
        studio.editor.edit_asset(studio.entry("a").path)
    old, before = studio.paint_of("a"), contents(studio)
    studio.repaint("a")
    for _ in range(2):
        result = studio.cache.warm("USD/a.usda")
        assert (result.ok, outcomes(result), contents(studio)) == (False, {"a": "outdated"}, before)
    for told in (result, studio.files.check(), studio.files.status()):
        assert f"is {kind}." in str(told)
        assert "`ucp cache warm USD/a.usda --rebuild --apply`" in str(told)
    plan = studio.files.warm("USD/a.usda", rebuild=True)
    assert (len(plan.rebuild), plan.applied, contents(studio)) == (3, False, before)
    assert studio.cache.warm("USD/a.usda", rebuild=True, apply=True).ok
    assert (studio.paint_of("a") != old, studio.cache.check().ok) == (True, True)
    assert studio.cache.undo().ok
    assert (before.items() <= contents(studio).items(), len(studio.cache.list(kind=kind)) > 0) == (True, True)


@budgeted
def test_a_budgeted_cache_is_rebuilt_only_when_asked(studio):
    studio.warm("a")
    old = studio.paint_of("a")
    studio.repaint("a")
    assert "--rebuild --apply" in studio.cache.warm("USD/a.usda").stages[0].error
    assert studio.cache.warm("USD/a.usda", rebuild=True, apply=True).ok
    assert (studio.paint_of("a") != old, studio.cache.check().ok) == (True, True)
    assert studio.cache.undo().ok
    assert (studio.paint_of("a"), studio.cache.check(strict=True).ok) == (old, False)


@directory
@pytest.mark.parametrize("guard", ["pinned", "used by the open stage", "which may use cached assets"])
def test_no_rebuild_takes_what_a_prune_would_never_take(studio, guard):
    studio.warm("a")
    mesh = studio.entry("a")
    if guard == "pinned":
        studio.cache.pin(mesh.path)
    elif "open" in guard:
        studio.open_stage("USD/a.usda")
    else:
        studio.editor.create_asset("/Game/Mine")
        studio.editor.edit_asset("/Game/Mine", save=False)
    before = contents(studio)
    studio.repaint("a")
    assert guard in studio.cache.warm("USD/a.usda").stages[0].error
    try:
        assert not studio.cache.warm("USD/a.usda", rebuild=True, apply=True).ok
    except ucp.RefusedError as error:
        assert guard in str(error)
    assert contents(studio) == before


@directory
def test_a_rebuild_leaves_what_another_package_refers_to_and_still_cures_the_stage(studio):
    studio.warm("a")
    studio.editor.create_asset("/Game/Mine", uses=[studio.entry("a").path])
    old, before = studio.paint_of("a"), contents(studio)
    studio.repaint("a")
    result = studio.cache.warm("USD/a.usda", rebuild=True, apply=True)
    assert result.ok, result
    assert "referenced by /Game/Mine" in str(result)
    assert before.items() <= contents(studio).items()
    assert studio.paint_of("a") != old


@both_caches
def test_the_originals_come_back_if_a_load_fails(studio, monkeypatch):
    studio.warm("a", "b", look="wood")
    before, hashes, original = contents(studio), studio.hashes(), StageActor.open

    def fails_on_b(self):
        layer = self.obj.props["rootlayer"]
        layer.file_path = layer.file_path.replace("b.usda", "absent.usda")
        original(self)

    studio.repaint("wood")
    with monkeypatch.context() as broken:
        broken.setattr(StageActor, "open", fails_on_b)
        with pytest.raises(ucp.RefusedError, match=r"the originals have been put back\. USD/b\.usda"):
            studio.cache.warm("USD/a.usda", rebuild=True, apply=True)
    studio.editor.restart()
    assert (before.items() <= contents(studio).items(), hashes <= studio.hashes()) == (True, True)
    assert not studio.cache.warm("USD/*.usda").ok if studio.is_budgeted else studio.cache.warm("USD/*.usda").ok


@directory
def test_undo_leaves_a_replacement_that_was_edited(studio):
    studio.warm("a")
    studio.repaint("a")
    studio.cache.warm("USD/a.usda")
    studio.editor.edit_asset(studio.entry("a").path)
    before = contents(studio)
    assert (studio.cache.undo().ok, contents(studio)) == (False, before)


@directory
def test_wrong_uses_of_rebuild_are_named(studio):
    studio.warm("a")
    for given, message in [({"apply": True}, "goes only with --rebuild"), ({"rebuild": True}, "takes the stages")]:
        with pytest.raises(ucp.UsageError, match=message):
            studio.cache.warm(**given)
    with pytest.raises(ucp.UsageError, match="Warm it first"):
        studio.cache.warm(studio.stage("b"), rebuild=True)
