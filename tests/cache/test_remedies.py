"""Every finding has a remedy that clears it: the commands that its message names, or else what it says to do."""

import re
import shlex
import shutil

import pytest

import usd_cache_persistence as ucp
from studio import CACHE, budgeted, directory
from usd_cache_persistence.base.findings import CACHE_CODES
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


def own_folder(studio):
    studio.unreal.load_asset("/Game/B").set_editor_property("asset_directory", studio.unreal.DirectoryPath("/Game/Own"))
    studio.save_all()


# By code, and a word for each further case: what brings it about, and what the message says to do by hand.
DIRECTORY = {
    "no-match": (lambda s: named(s, "+Stages=Art/*.usda"), lambda s: s.policy(NAMED)),
    "never-warmed": (lambda s: (named(s, "+Stages=USD/*"), s.stage("b")), None),
    "stale": (lambda s: (named(s), s.stage("a", 1)), None),
    "stale scratch": (lambda s: (s.warm("a"), s.stage("a", 1)), None),
    "gone": (lambda s: (named(s), remove(s, "USD/a.usda")), lambda s: s.stage("a")),
    "gone scratch": (lambda s: (s.warm("a"), remove(s, "USD/a.usda")), None),
    "lost-entries": (lambda s: (named(s), remove(s, "Content/UsdAssets/SM_a.uasset")), None),
    "map-not-warm": (lambda s: (named(s), level(s, "USD/a.usda"), s.policy("+Maps=/Game/Set")), None),
    "outdated": (lambda s: (named(s), s.editor.edit_asset(s.entry("a").path), s.repaint("a"), s.cache.warm()), None),
    "missing-file": (
        lambda s: s.warm("a", texture="./x.png"),
        lambda s: (s.write("USD/x.png", "x"), s.cache.warm("USD/a.usda")),
    ),
    "dangling": (lambda s: (s.warm("a"), remove(s, "Content/UsdAssets/SM_a.uasset")), None),
    "mismatched": (swap_meshes, None),
    "mismatched scratch": (lambda s: (swap_meshes(s), s.policy()), None),
    "over-budget": (lambda s: (s.warm("a"), s.policy("MaxSize=1kB")), None),
    "over-budget named": (lambda s: named(s, "MaxSize=1kB"), lambda s: s.policy(NAMED, "MaxSize=1GB")),
    "damaged-record": (lambda s: (named(s), record(s).write_text("{")), lambda s: s.cache.warm("USD/a.usda")),
    "no-cache": (lambda s: s.policy(f"+Stages={s.stage('a')}"), None),
    "other-cache": (
        lambda s: ucp.open_cache("/Game/B").warm(s.stage("a")),
        lambda s: ucp.open_cache("/Game/B", project=s.root),
    ),
    "ledger-not-moved": (
        lambda s: (s.warm("a"), s.policy("LedgerDirectory=Ledger")),
        lambda s: shutil.move(record(s).parents[1], s.root / "Ledger"),
    ),
    "unreadable-package": (
        lambda s: (named(s), s.write("Content/X.uasset", "no")),
        lambda s: remove(s, "Content/X.uasset"),
    ),
    "unwarmed-map": (
        lambda s: (named(s), level(s, "USD/a.usda")),
        lambda s: (s.policy("+Maps=/Game/Set"), s.cache.warm()),
    ),
    "idle-pin": (lambda s: named(s, f"+PinnedStages={s.stage('b')}"), lambda s: s.cache.warm("USD/b.usda")),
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
    "shared-folder": (second_cache, own_folder),
    "broken-reference": (
        lambda s: (named(s), remove(s, "Content/UsdAssets/T_a.uasset")),
        lambda s: s.cache.warm("USD/a.usda", rebuild=True, apply=True),
    ),
}
BUDGETED = {
    "evicted-pin": (lambda s: evict(s, "+PinnedStages=USD/a.usda"), None),
    "pins-over-budget": (
        lambda s: (s.cache.budget("1MB"), s.warm("a", size=2_000_000), s.cache.pin("USD/a.usda"), s.cache.warm()),
        None,
    ),
    "needs-upgrade": (lambda s: (named(s), s.editor.restart(version="5.8")), None),
}


def findings(cache, code):
    return [finding for finding in cache.check().findings if finding.code == code]


def cure(studio, case, bring_about, by_hand):
    from usd_cache_persistence.engine.editor import LiveEditor

    code = case.split()[0]
    bring_about(studio)
    look = (lambda: studio.cache) if code == "needs-upgrade" else (lambda: studio.files)
    (found,) = findings(look(), code)
    assert found.subject
    commands = [] if by_hand else re.findall(r"`(cache [^`]+)`", found.message)
    assert commands or by_hand
    for command in commands:
        words = shlex.split(command) + ["--apply"] * ("prune" in command and "--apply" not in command)
        verb, arguments, _ = parser.parse(words, verbs.load(verbs.MODULES), cli.Options)
        Context.inside(LiveEditor()).run(verb.of(**arguments))
    other = by_hand and by_hand(studio)
    assert findings(other if isinstance(other, ucp.Cache) else look(), code) == []


@directory
@pytest.mark.parametrize("case", DIRECTORY)
def test_the_remedy_clears_the_finding(studio, case):
    cure(studio, case, *DIRECTORY[case])


@budgeted
@pytest.mark.parametrize("case", BUDGETED)
def test_the_remedy_clears_a_budgeted_caches_finding(studio, case):
    cure(studio, case, *BUDGETED[case])


@directory
def test_leaving_headless_out_clears_the_sandbox_finding(studio):
    named(studio)
    studio.editor.close()
    words = ["cache", "check", "--project", str(studio.root)]
    assert ["[sandbox]" in cli.execute(words + more).text for more in (["--headless", "5.6"], [])] == [True, False]


def test_every_code_has_its_case():
    assert {case.split()[0] for case in (*DIRECTORY, *BUDGETED, "sandbox")} == set(CACHE_CODES)
