import pytest

import usd_cache_persistence as ucp
from studio import both_caches, budgeted, directory, outcomes

BIG = 450_000


def warm_after_restart(studio, names):
    studio.editor.restart()
    present = studio.hashes()
    return {name for name, hashes in names.items() if hashes <= present}


@budgeted
def test_pinned_stage_survives_a_restart_over_budget(studio):
    studio.cache.budget(persistent="1MB", unreferenced="0MB")
    studio.cache.pin(studio.stage("hero", size=BIG))
    studio.cache.warm()
    pinned = studio.hashes("hero")
    result = studio.warm("a", "b", "c", size=BIG)
    assert "no room for 2 stages" in str(result)
    studio.editor.restart()
    assert pinned <= studio.hashes()
    assert outcomes(studio.cache.warm()) == {"hero": "unchanged"}


@budgeted
def test_a_prune_moves_the_pins_to_the_front_before_it_saves(studio):
    studio.warm("hero")
    studio.superseded("a")
    studio.cache.pin("USD/hero.usda")
    assert studio.cache.prune(apply=True).remove
    studio.editor.restart()
    assert [entry.pinned for entry in studio.cache.list()] == [True] * 3 + [False] * 3


@budgeted
def test_a_new_pin_is_moved_to_the_front_without_opening_its_stage(studio):
    studio.warm("hero", "a")
    studio.cache.pin("USD/hero.usda")
    studio.editor.restart()
    assert outcomes(studio.cache.warm()) == {"hero": "unchanged"}
    studio.editor.restart()
    assert [entry.pinned for entry in studio.cache.list()] == [True] * 3 + [False] * 3


@budgeted
def test_pins_over_budget_fail_the_warm_and_name_the_size_that_works(studio):
    studio.cache.budget(persistent="1MB")
    for name in "abc":
        studio.cache.pin(studio.stage(name, size=BIG))
    for _ in range(2):
        result = studio.cache.warm()
        assert not result.ok
        assert "The pins need 2 MB" in result.errors[0]
    studio.cache.budget(persistent="2MB")
    assert studio.cache.warm().ok
    with pytest.raises(ucp.RefusedError, match="pins need 2 MB"):
        studio.cache.budget(persistent="1MB")
    studio.editor.restart()
    assert len(studio.hashes()) == 9


@budgeted
@pytest.mark.parametrize("pin", ["USD/hero.usda", "/Game/UsdAssetCache.UsdAssetCache:hero"])
def test_a_pin_that_a_stage_opened_by_hand_evicts_is_reported_and_repaired(studio, pin):
    studio.cache.budget(persistent="1MB", unreferenced="0MB")
    studio.warm("hero", size=BIG)
    studio.cache.pin(pin)
    pinned = studio.hashes()
    studio.use_by_hand(studio.stage("huge", size=900_000))
    assert "pinned assets are no longer in the cache" in str(studio.cache.check())
    assert studio.cache.warm().ok
    studio.editor.restart()
    assert pinned <= studio.hashes()
    assert studio.cache.check().ok


@budgeted
@pytest.mark.parametrize("step", range(4))
def test_each_advised_budget_keeps_exactly_the_predicted_stages(studio, step):
    for name, size in {"a": 700_000, "b": 1_200_000, "hero": 600_000, "d": 900_000}.items():
        studio.warm(name, size=size)
    studio.warm("twin", look="b")
    studio.cache.pin("USD/hero.usda")
    stages = {f"USD/{name}.usda": studio.hashes(name) for name in ("a", "b", "hero", "d", "twin")}
    advice = studio.cache.budget().advice
    assert (advice.pins, advice.everything, len(advice.steps)) == (1_000_000, 4_000_000, 4)
    assert advice.steps[-1].stages == sorted(stages)
    studio.cache.budget(persistent=advice.steps[step].size)
    assert sorted(warm_after_restart(studio, stages)) == advice.steps[step].stages


@directory
@pytest.mark.parametrize("step", range(4))
def test_each_advised_max_size_keeps_exactly_the_predicted_stages(studio, step, days_pass):
    for name, look in {"a": "a", "b": "wood", "hero": "hero", "d": "wood"}.items():
        studio.warm(name, look=look)
        days_pass(1)
    studio.cache.pin("USD/hero.usda")
    stages = {f"USD/{name}.usda": studio.hashes(name) for name in ("a", "b", "hero", "d")}
    advice = studio.cache.budget().advice
    assert (advice.everything, advice.pins) == (studio.cache.status().bytes, advice.steps[0].size)
    studio.cache.plan_prune(max_size=advice.steps[step].size).apply()
    assert sorted(warm_after_restart(studio, stages)) == advice.steps[step].stages


@budgeted
def test_lowering_a_budget_can_be_undone(studio):
    studio.warm("a", "b", "c", size=BIG)
    everything = studio.hashes()
    assert studio.cache.budget(persistent="1MB").evicted == 3
    studio.editor.restart()
    studio.cache.undo()
    assert (studio.hashes(), studio.cache.assets.budgets().persistent_mb) == (everything, 500)


@directory
def test_a_directory_cache_has_no_budget_to_set(studio):
    studio.warm("a")
    with pytest.raises(ucp.UnsupportedError, match="directory cache, which has no budgets"):
        studio.cache.budget(persistent="1GB")


@both_caches
def test_pins_hold_against_any_limit_with_what_they_need(studio):
    studio.warm("a", "b", "c")
    studio.cache.pin("usd/A.usda")
    studio.cache.pin(studio.entry("b", "Material").path)
    kept = studio.hashes("a") | studio.hashes("b") - {studio.entry("b").hash}
    studio.editor.restart()
    plan = studio.cache.plan_prune(max_size=0).apply()
    assert studio.hashes() == kept
    assert "over the limit (pinned: 4 entries" in str(plan)
    studio.cache.unpin("USD/a.usda")
    assert len(studio.cache.plan_prune(max_size=0).remove) == 3
