"""Forecasts, publishes, renames, studio paths and the upgrade."""

import json

import pytest

import usd_cache_persistence as ucp
from studio import CACHE, both_caches, budgeted, directory, outcomes, reasons, tree


def codes(findings):
    return sorted((finding.severity, finding.code) for finding in findings.findings)


@both_caches
def test_files_say_what_a_publish_invalidates_and_which_stage_costs_most(studio):
    studio.policy("+Stages=USD/*.usda")
    studio.warm("a", "b", look="wood")
    studio.warm("c", size=90_000)
    rows = studio.files.stages().stages
    assert [(row.stage, row.state, row.bytes == row.own_bytes) for row in rows][:2] == [
        ("USD/c.usda", "warm", True),
        (rows[1].stage, "warm", False),
    ]
    told = studio.files.why("USD/tex/wood.png")
    assert ([each.stage for each in told.stages], told.seconds > 0) == (["USD/a.usda", "USD/b.usda"], True)
    studio.stage("a", revision=1, look="wood")
    studio.stage("d")
    before = tree(studio.root)
    dry = studio.files.warm(dry_run=True)
    assert outcomes(dry) == {"a": "would warm", "b": "unchanged", "c": "unchanged", "d": "would warm"}
    assert ([bool(stage.seconds) for stage in dry.stages], tree(studio.root)) == ([True, False, False, False], before)
    assert (dry.stages[0].changed, "an estimate" in str(dry)) == (["USD/a.usda"], True)
    warmed = studio.cache.warm()
    assert (warmed.hit_rate, warmed.seconds_saved > 0, "67% of the" in str(warmed)) == (8 / 12, True, True)


@directory
def test_a_replaced_version_is_not_stale(studio):
    studio.policy("+LatestStages=USD/set_v*.usda")

    def publish(revision):
        studio.stage("prop", revision, file="parts/prop", texture="../tex/none")

    studio.write("USD/tex/none", "image")
    publish(0)
    for version in ("001", "002"):
        studio.write(f"USD/set_v{version}.usda", "#usda 1.0\n(subLayers = [@./parts/prop.usda@])\n")
        studio.cache.warm()
    publish(1)
    assert [finding.subject for finding in studio.cache.check().findings] == ["USD/set_v002.usda"]
    studio.cache.warm()
    assert (studio.cache.check(strict=True).ok, reasons(studio.cache.plan_prune())) == (True, ["superseded"])


@directory
def test_a_scratch_stage_only_warns_and_expires(studio, days_pass):
    studio.policy("MaxAge=30d")
    studio.warm("scratch")
    studio.stage("scratch", revision=1)
    assert (codes(studio.cache.check()), studio.cache.check().ok) == ([("warning", "stale")], True)
    assert not studio.cache.check(strict=True).ok
    assert not studio.cache.plan_prune().remove
    days_pass(31)
    assert reasons(studio.cache.plan_prune().apply()) == ["expired"] * 3
    assert studio.cache.check(strict=True).ok


@directory
def test_a_moved_stage_takes_over_its_record_and_its_pin_says_where_it_went(studio):
    studio.policy("+Stages=*/*.usda", "+PinnedStages=USD/a.usda")
    studio.warm("a")
    (studio.root / "USD").rename(studio.root / "Art")
    for _ in range(2):
        assert "USD/a.usda has moved to Art/a.usda" in str(studio.cache.check())
        assert "It has moved to Art/a.usda" in str(studio.cache.warm())
    assert [row.stage for row in studio.cache.stages().stages if row.entries] == ["Art/a.usda"]
    assert not studio.cache.plan_prune(0).apply().remove
    studio.cache.unpin("USD/a.usda")
    assert (studio.cache.warm().ok, studio.cache.check(strict=True).ok) == (True, True)


@directory
def test_forget_supersedes_a_stages_own_entries_and_still_protects_edits(studio):
    studio.warm("a", "b", "edited", "named", "pinned", look="wood")
    studio.editor.edit_asset(studio.entry("edited").path)
    studio.policy("+Stages=USD/named.usda", "+PinnedStages=USD/pinned.usda")
    for name, message in (("named", "policy names"), ("pinned", "is pinned"), ("none", "No warmed stage")):
        with pytest.raises(ucp.UcpError, match=message):
            studio.cache.forget("USD/a.usda", f"USD/{name}.usda", apply=True)
    assert [row.entries for row in studio.files.forget("USD/a.usda", "USD/edited.usda").stages] == [1, 1]
    assert not studio.cache.plan_prune().remove
    studio.files.forget("USD/a.usda", "USD/edited.usda", apply=True)
    plan = studio.cache.plan_prune().apply()
    assert (reasons(plan), plan.kept["edited"][0], studio.cache.status().stages) == (["superseded"], 1, 3)
    assert studio.cache.warm("USD/a.usda").stages[0].created == 1


@directory
def test_variables_map_patterns_exclusions_and_ignores(studio, monkeypatch):
    for name in ("a", "wip_b", "c"):
        studio.stage(name)
    studio.editor.create_map(
        "/Game/Maps/Set1", [studio.stage_actor("Set", studio.stage("m", file="sets/m", texture="x.png"))]
    )
    studio.policy("+Stages=${SHOW}/*.usda", "+ExcludeStages=**/wip_*", "-Stages=USD/c.usda", "+Maps=/Game/Maps/Set*")
    with pytest.raises(ucp.UsageError, match=r"ini:2: Stages: the environment variable SHOW is not set"):
        studio.cache.warm()
    monkeypatch.setenv("SHOW", str(studio.root / "USD"))
    assert list(outcomes(studio.cache.warm())) == ["a", "c", "m"]
    assert codes(studio.files.check()) == [("error", "missing-file"), ("warning", "idle-removal")]
    with (studio.root / "Config/DefaultUSDCachePersistence.ini").open("a") as policy:
        policy.write("[Check]\n+Ignore=missing-file usd/sets/*\n+Ignore=idle-removal USD/other*\n")
    assert codes(studio.files.check()) == [("warning", "idle-removal")]
    assert studio.cache.pin("${SHOW}/a.usda").facts["pin"] == "${SHOW}/a.usda"
    assert studio.cache.unpin("USD/a.usda").facts["changed"]
    studio.policy("[Check]", "+Ignore=missing-files")
    with pytest.raises(ucp.UsageError, match="Did you mean missing-file"):
        studio.cache.check()


@budgeted
def test_an_upgrade_carries_stages_pins_policy_and_the_default(studio):
    studio.warm("a", "scratch")
    studio.use_by_hand(studio.stage("unseen"))
    studio.editor.create_map("/Game/Set", [studio.stage_actor("Set", studio.stage("b"), CACHE)])
    pins = [studio.entry("a").path, studio.cache.why("unseen").entry.path]
    studio.policy(
        "+Stages=USD/a.usda", "+Maps=/Game/Set", f"[Cache {CACHE}]", *(f"+PinnedAssets={pin}" for pin in pins)
    )
    studio.cache.warm()
    with pytest.raises(ucp.RefusedError, match=r"5\.5 or later"):
        studio.cache.upgrade()
    old = (studio.editor.content / "UsdAssetCache.uasset").read_bytes()
    studio.editor.restart(version="5.8")
    with pytest.raises(ucp.UnsupportedError, match="cache upgrade"):
        studio.cache.warm()
    assert [codes(studio.cache.check()), ucp.doctor().ok] == [[("error", "needs-upgrade")], False]
    before = tree(studio.root)
    assert ("Hand edits" in str(studio.cache.upgrade()), tree(studio.root)) == (True, before)
    done = studio.cache.upgrade(apply=True)
    assert (done.ok, done.maps, done.pins_not_carried) == (True, ["/Game/Set"], pins[1:])
    assert (studio.cache.path, (studio.editor.content / "UsdAssetCache.uasset").read_bytes()) == (done.new_cache, old)
    studio.editor.restart()
    assert outcomes(studio.cache.warm()) == {"a": "unchanged", "b": "unchanged"}
    assert [entry.stages for entry in studio.cache.list(pinned=True)] == [["USD/a.usda"]]
    assert (len(studio.hashes()), studio.cache.check().ok, ucp.doctor().ok) == (9, True, True)


@directory
def test_a_warm_that_reuses_nothing_claims_to_have_saved_no_time(studio):
    studio.warm("a")
    record = next(studio.root.glob("Saved/USDCachePersistence/ledger/*/*.json"))
    record.write_text(json.dumps({**json.loads(record.read_text()), "seconds": 100}))
    warmed = studio.warm("a", revision=1, look="iron")
    assert (warmed.hit_rate, warmed.seconds_saved) == (0, 0)
