"""Every finding has a remedy that clears it: the commands in its JSON, after whatever it asks a person to do."""

import shutil

import pytest

import usd_cache_persistence as ucp
from manual import text_of
from studio import CACHE, budgeted, directory
from usd_cache_persistence.base.findings import CACHE_CODES
from usd_cache_persistence.base.shell import command_line
from usd_cache_persistence.cli import main as cli
from usd_cache_persistence.commands import parser, verbs
from usd_cache_persistence.commands.runner import Context

NAMED = "+Stages=USD/a.usda"


def named(studio, *lines):
    studio.policy(NAMED, *lines)
    studio.warm("a")


def remove(studio, name):
    (studio.root / name).unlink()
    studio.editor.restart()


def level(studio, stage):
    studio.editor.create_map("/Game/Set", [studio.stage_actor("Set", str(stage), CACHE)])


def swap_meshes(studio):
    named(studio)
    studio.warm("b")
    shutil.copy(studio.file_of(studio.entry("b")), studio.file_of(studio.entry("a")))
    studio.editor.restart()


def untrack(studio):
    named(studio)
    studio.write("Content/UsdAssets/SM_copy.uasset", studio.file_of(studio.entry("a")).read_bytes())
    studio.editor.restart()


def evict(studio, *lines):
    named(studio, *lines)
    studio.cache.assets.reset()
    studio.save_all()


def record(studio):
    return next(studio.root.glob("Saved/USDCachePersistence/ledger/*/*.json"))


def second_cache(studio):
    named(studio, "[Cache /Game/B]", "AssetDirectory=/Game/UsdAssets")
    ucp.open_cache("/Game/B").warm("USD/a.usda")


def level_warmed(studio):
    studio.policy("+Maps=/Game/Set")
    studio.editor.create_map("/Game/Set", [studio.stage_actor("Set", studio.stage("a"), purposes_to_load=1)])
    studio.cache.warm()


def placed(studio, *lines):
    """A level uses a mesh that has been replaced."""
    named(studio, *lines)
    studio.editor.place_mesh("/Game/Set", studio.entry("a").path)
    studio.warm("a", revision=1)


def tuned(studio):
    named(studio)
    mesh = studio.unreal.load_asset(studio.entry("a").path)
    mesh.set_editor_property("light_map_resolution", 256)
    studio.save_all()
    studio.warm("a", revision=1)


def published(studio, text):
    named(studio)
    studio.write("USD/a.usda", f"#usda 1.0\n{text}\n")
    studio.cache.warm()


def cut_short(studio, size):
    named(studio)
    file = studio.file_of(studio.entry("a"))
    studio.write("whole.uasset", file.read_bytes())
    file.write_bytes(file.read_bytes()[:size])
    studio.editor.restart()


def lose_cache(studio):
    second_cache(studio)
    studio.editor.create_map("/Game/Set", [studio.stage_actor("Set", "USD/a.usda", "/Game/B")])
    remove(studio, "Content/B.uasset")


def upgraded(studio, fails=False):
    named(studio)
    studio.editor.restart(version="5.8")
    studio.editor.fail_to_open("USD/a.usda", fails=fails)
    studio.cache.upgrade(apply=True)
    studio.editor.fail_to_open("USD/a.usda", fails=False)


# By code, and a word for each further case: what brings it about, and what a person has to do first, if anything.
DIRECTORY = {
    "no-match": (lambda s: named(s, "+Stages=Art/*.usda"), lambda s: s.policy(NAMED)),
    "never-warmed": (lambda s: (named(s, "+Stages=USD/*"), s.stage("b")), None),
    "warm-failed": (
        lambda s: (named(s), s.stage("a", 1), s.editor.fail_to_open("USD/a.usda"), s.cache.warm()),
        lambda s: s.editor.fail_to_open("USD/a.usda", fails=False),
    ),
    "stale": (lambda s: (named(s), s.stage("a", 1)), None),
    "stale scratch": (lambda s: (s.warm("a"), s.stage("a", 1)), None),
    "stale in a map": (
        lambda s: (level_warmed(s), s.stage("a", 1)),
        None,
    ),
    "gone": (lambda s: (named(s), remove(s, "USD/a.usda")), lambda s: s.stage("a")),
    "gone scratch": (lambda s: (s.warm("a"), remove(s, "USD/a.usda")), None),
    "gone moved": (lambda s: (s.warm("a"), (s.root / "USD").rename(s.root / "Art")), None),
    "lost-entries": (lambda s: (named(s), remove(s, "Content/UsdAssets/SM_a.uasset")), None),
    "map-not-warm": (lambda s: (named(s), level(s, "USD/a.usda"), s.policy("+Maps=/Game/Set")), None),
    "outdated": (lambda s: (named(s), s.editor.edit_asset(s.entry("a").path), s.repaint("a"), s.cache.warm()), None),
    "missing-file": (lambda s: s.warm("a", texture="./x.png"), lambda s: s.write("USD/x.png", "x")),
    "composition-error": (lambda s: published(s, 'def "A" (references = </Gone>) {}'), lambda s: s.stage("a")),
    "unchecked-uri": (lambda s: (s.policy(NAMED), s.warm("a", texture="ayon://show/crate")), lambda s: s.stage("a")),
    "emptied-stage": (lambda s: published(s, ""), None),
    "dangling": (lambda s: (s.warm("a"), remove(s, "Content/UsdAssets/SM_a.uasset")), None),
    "dangling unknown": (lambda s: (s.use_by_hand(s.stage("a")), remove(s, "Content/UsdAssets/T_a.uasset")), None),
    "damaged-entry": (lambda s: cut_short(s, 0), None),
    "damaged-entry cut": (
        lambda s: cut_short(s, 60),
        lambda s: shutil.copy(s.root / "whole.uasset", s.root / "Content/UsdAssets/SM_a.uasset"),
    ),
    "mismatched": (swap_meshes, None),
    "mismatched scratch": (lambda s: (swap_meshes(s), s.policy()), None),
    "over-budget": (lambda s: (s.warm("a"), s.policy("MaxSize=1kB")), None),
    "over-budget named": (lambda s: named(s, "MaxSize=1kB"), lambda s: s.policy(NAMED, "MaxSize=1GB")),
    "damaged-record": (lambda s: (named(s), record(s).write_text("{")), lambda s: s.cache.warm("USD/a.usda")),
    "no-cache": (lambda s: s.policy(f"+Stages={s.stage('a')}"), None),
    "missing-cache": (lose_cache, None),
    "ledger-not-moved": (lambda s: (s.warm("a"), s.policy("LedgerDirectory=Ledger")), None),
    "unreadable-package": (
        lambda s: (named(s), s.write("Content/X.uasset", "no")),
        lambda s: remove(s, "Content/X.uasset"),
    ),
    "unwarmed-map": (lambda s: (named(s), level(s, "USD/a.usda")), None),
    "idle-pin": (lambda s: named(s, f"+PinnedStages={s.stage('b')}"), None),
    "idle-pin asset": (lambda s: named(s, "+PinnedAssets=/Game/UsdAssets/SM_none"), None),
    "moved-pin": (
        lambda s: (s.warm("a"), s.cache.pin("USD/a.usda"), (s.root / "USD").rename(s.root / "Art")),
        None,
    ),
    "idle-removal": (lambda s: named(s, "-Stages=USD/b*"), lambda s: s.policy(NAMED, "+ExcludeStages=USD/b*")),
    "absent-layer": (lambda s: (named(s), level(s, "/nowhere/a.usda")), lambda s: level(s, "USD/a.usda")),
    "outside-layer": (
        lambda s: (named(s), level(s, s.write("../out.usda", "#usda 1.0\n").resolve())),
        lambda s: level(s, "USD/a.usda"),
    ),
    "unused-cache": (lambda s: (s.warm("a"), shutil.rmtree(record(s).parent)), None),
    "untracked": (untrack, None),
    "shared-folder": (second_cache, None),
    "broken-reference": (
        lambda s: (named(s), remove(s, "Content/UsdAssets/T_a.uasset")),
        lambda s: s.cache.fix(apply=True),
    ),
    "earlier-revision": (placed, None),
    "earlier-revision unattended": (lambda s: placed(s, "+Relink=/Game/Set"), None),
    "tuning-not-carried": (tuned, None),
}
BUDGETED = {
    "evicted-pin": (lambda s: evict(s, "+PinnedStages=USD/a.usda"), None),
    "pins-over-budget": (
        lambda s: (s.cache.budget("1MB"), s.warm("a", size=2_000_000), s.cache.pin("USD/a.usda"), s.cache.warm()),
        None,
    ),
    "needs-upgrade": (lambda s: (named(s), s.editor.restart(version="5.8")), None),
    "half-upgraded": (lambda s: upgraded(s, fails=True), None),
    "upgraded-cache": (upgraded, None),
}


def findings(studio, code):
    # Only an editor knows which engine it is, since these projects name none.
    cache = studio.cache if "upgrade" in code else studio.files
    return [finding for finding in cache.check().to_json()["findings"] if finding["code"] == code]


def run(words):
    from usd_cache_persistence.engine.editor import LiveEditor

    verb, arguments, _ = parser.parse(words, verbs.load(verbs.MODULES), cli.Options)
    return Context.inside(LiveEditor()).run(verb.of(**arguments))


def cure(studio, case, bring_about, by_hand):
    code = case.split()[0]
    bring_about(studio)
    (found,) = findings(studio, code)
    remedy = found["remedy"]
    assert found["subject"]
    assert remedy["commands"] or by_hand
    assert not (remedy["automatic"] and by_hand)
    (documented,) = [row for row in text_of("docs/findings.md").splitlines() if row.startswith(f"| `{code}` |")]
    assert "automatic" in documented or not remedy["automatic"]
    # The table of stages gives the severity above its rows.
    assert found["severity"] in documented or documented.count(" | ") == 2
    if by_hand:
        by_hand(studio)
    for words in remedy["commands"]:
        assert f"`{command_line(words)}`" in found["message"]
        assert f"`{' '.join(words[:2])}`" in documented
        # A removal that rests on a guess is advised as a plan, which the person reads and then applies.
        is_a_plan = "prune" in words and "--apply" not in words
        assert not (is_a_plan and remedy["automatic"])
        run([*words, "--apply"] if is_a_plan else words)
    assert findings(studio, code) == []


@directory
@pytest.mark.parametrize("case", DIRECTORY)
def test_a_fix_clears_a_finding_whose_remedy_is_automatic_and_status_never_hides_one(studio, case):
    code = case.split()[0]
    DIRECTORY[case][0](studio)
    (found,) = findings(studio, code)
    assert studio.files.status().next_step
    if found["remedy"]["automatic"]:
        assert any(each.has_work for each in studio.files.fix().caches)
    studio.cache.fix(apply=True)
    assert not (found["remedy"]["automatic"] and findings(studio, code))


@directory
@pytest.mark.parametrize("case", DIRECTORY)
def test_the_remedy_clears_the_finding(studio, case):
    cure(studio, case, *DIRECTORY[case])


@budgeted
@pytest.mark.parametrize("case", BUDGETED)
def test_the_remedy_clears_a_budgeted_caches_finding(studio, case):
    cure(studio, case, *BUDGETED[case])


@directory
def test_a_pin_that_keeps_an_untracked_file_is_not_called_idle(studio):
    untrack(studio)
    (copy,) = studio.cache.plan_prune(also=["untracked"]).remove
    studio.cache.pin(copy.path)
    assert not studio.cache.plan_prune(also=["untracked"]).remove
    assert findings(studio, "idle-pin") == []


@directory
def test_an_untracked_file_that_is_too_new_to_prune_is_accounted_for(studio):
    untrack(studio)
    assert "do not reach them: 1 untracked." in str(studio.cache.plan_prune(also=["untracked"], max_age="1y"))


@directory
def test_a_fix_says_why_it_did_not_relink_a_level(studio):
    placed(studio)
    assert "+Relink=" in str(studio.cache.fix(apply=True))
    studio.policy(NAMED, "+Relink=/Game/Set")
    assert "+Relink=" not in str(studio.cache.fix())


@directory
def test_leaving_headless_out_clears_the_sandbox_finding(studio):
    named(studio)
    studio.editor.close()
    words = ["cache", "check", "--project", str(studio.root)]
    assert ["[sandbox]" in cli.execute(words + more).text for more in (["--headless", "5.6"], [])] == [True, False]


@directory
def test_naming_the_cache_clears_the_caution_that_it_is_not_the_default(studio):
    ucp.open_cache("/Game/B").warm(studio.stage("a"))
    caution = "The default cache, /Game/UsdAssetCache, does not exist"
    assert caution in str(studio.files.status())
    assert caution not in str(ucp.open_cache("/Game/B", project=studio.root).status())


def test_every_code_has_its_case():
    assert {case.split()[0] for case in (*DIRECTORY, *BUDGETED, "sandbox", "other-cache")} == set(CACHE_CODES)


def test_a_remedy_for_the_sandbox_says_that_it_needs_the_headless_flag(project):
    project.policy(f"+Stages={project.stage('a')}")
    words = ["cache", "check", "--project", str(project.root)]
    assert "Add --headless 5.6 to any command suggested" in cli.execute([*words, "--headless", "5.6"]).text
    assert "--headless" not in cli.execute(words).text
