"""The prune table, from plain data."""

from datetime import datetime, timedelta, timezone

import pytest

from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.prune.rules import Facts, Limits, Role, Rule, StageFacts, Verdict
from usd_cache_persistence.cache.survey.keepers import Users
from usd_cache_persistence.cache.survey.kinds import Kind

NOW = datetime(2026, 6, 30, 12, tzinfo=timezone.utc)
MONTH = timedelta(days=30)


def stage(entries, earlier="", role=Role.LIVE, days=0, **more):
    """Each letter is an entry. `days` is how long ago the stage was used."""
    used = None if days is None else NOW.date() - timedelta(days)
    return StageFacts(entries, list(entries), list(earlier), role, used=used, **more)


def plan(entries, *stages, size=None, age=None, also=(), only=None, needs=(), outside="", origins=(), days=(), **facts):
    """`needs` has pairs such as "ab", where a needs b. Every entry is 10 bytes."""
    ages = dict(days)
    facts = Facts(
        {hash: f"/Game/{hash}" for hash in entries},
        dict.fromkeys(entries, 10),
        stages,
        users=lambda hash: Users(
            [pair[0] for pair in needs if pair[1] == hash],
            "/Game/Mine" if hash in outside else "",
        ),
        origin=dict(origins).get,
        modified=lambda hash: (NOW - timedelta(ages[hash])).timestamp() if hash in ages else None,
        **facts,
    )
    return Plan(facts, Limits(size, age, also), NOW, only)


def removed(made):
    return {hash: cause.value for hash, cause in made.removals.items()}


def test_each_entry_has_one_kind_and_the_most_alive_stage_decides():
    stages = stage("ab", "cd"), stage("be", "af", Role.REPLACED), stage("bdg", "ch", Role.GONE), stage("z", "y")
    made = plan("abcdefghijk", *stages, dangling="j")
    kinds = made.kinds({"k": Kind.EDITED})
    by_kind = {kind.value: "".join(h for h, its in kinds.items() if its is kind) for kind in Kind}
    assert {kind: hashes for kind, hashes in by_kind.items() if hashes} == {
        "current": "ab",
        "superseded": "cef",
        "orphaned": "dgh",
        "unknown": "i",
        "dangling": "j",
        "edited": "k",
    }
    assert removed(made) == {"c": "superseded", "e": "superseded", "f": "superseded", "j": "dangling"}
    assert (made.size_before, made.size_after, made.excess) == (110, 70, 0)


def test_what_is_always_kept_outranks_all_and_a_pin_that_is_not_there_adds_nothing():
    made = plan("abc", stage("a", "b"), size=0, dangling="c", always_kept=dict.fromkeys("abcz", "pinned"))
    assert (removed(made), made.kept(), made.excess) == ({}, {Verdict(Rule.ALWAYS, "pinned"): [*"abc"]}, 30)


def test_a_doubtful_stage_keeps_its_entries_old_and_new_even_from_another_stages_limits():
    made = plan(
        "abcd", stage("a", "b", doubt="a has changed"), stage("ac", "b", days=99), size=0, age=MONTH, dangling="d"
    )
    assert removed(made) == {"c": "expired", "d": "dangling"}
    assert (made.why("b").summary, made.kinds({})["b"]) == ("a has changed", Kind.CURRENT)


@pytest.mark.parametrize(("named", "gone"), [(True, ""), (False, "ab")])
def test_a_doubtful_stage_expires_whole_unless_the_policy_names_it(named, gone):
    made = plan("ab", stage("a", "b", doubt="a has changed", named=named, days=99), age=MONTH)
    assert removed(made) == dict.fromkeys(gone, "expired")


def test_a_doubtful_ledger_keeps_everything():
    made = plan("abcd", stage("a", "b"), size=0, also=[Kind.UNKNOWN], dangling="c", doubt="damaged")
    assert (removed(made), made.why("c")) == ({}, Verdict(Rule.DOUBT, "damaged"))


def test_a_named_stage_keeps_its_latest_entries_but_not_one_without_a_file():
    made = plan("abc", stage("ac", "b", named=True, days=99), size=0, age=MONTH, dangling="c")
    assert (removed(made), made.why("a").cause) == ({"b": "superseded", "c": "dangling"}, Rule.NAMED)


@pytest.mark.parametrize(("days", "goes"), [(30, False), (31, True), (None, False)])
def test_a_stage_expires_the_day_after_the_limit_and_never_without_a_date(days, goes):
    assert bool(plan("a", stage("a", days=days), age=MONTH).removals) == goes


def test_an_entry_expires_only_with_the_last_stage_that_has_it():
    stages = stage("abc", days=99), stage("b"), stage("bc", role=Role.GONE), stage("ad", role=Role.GONE, days=99)
    made = plan("abcd", *stages, age=MONTH)
    assert removed(made) == {"a": "expired"}
    assert [made.why(hash).cause for hash in "bcd"] == [Kind.CURRENT, Kind.ORPHANED, Kind.ORPHANED]


@pytest.mark.parametrize(
    ("size", "gone"), [(60, ""), (59, "ab"), (40, "ab"), (39, "abcd"), (20, "abcd"), (0, "abcdse")]
)
def test_over_the_size_whole_stages_go_least_recently_used_first_and_shared_entries_with_the_last(size, gone):
    made = plan("abcdes", stage("se", days=None), stage("abs", days=5), stage("cd", days=3), size=size)
    assert removed(made) == dict.fromkeys(gone, "over budget")
    assert made.kept_from == {hash: {"a": 60, "b": 60, "c": 40, "d": 40}.get(hash, 20) for hash in gone}


def test_within_a_day_the_older_file_or_else_the_later_place_in_the_cache_goes_first():
    stages = stage("sa"), stage("sb"), stage("sc")
    assert [*plan("sabc", *stages, size=30, days={"s": 9, "a": 1, "b": 3, "c": 2}).removals] == ["b"]
    assert [*plan("sbca", *stages, size=30).removals] == ["a"]
    assert [*plan("sacb", *stages, size=30).removals] == ["b"]


def test_the_size_limit_never_takes_what_no_live_stage_made():
    assert removed(plan("abc", stage("a"), stage("b", role=Role.GONE), size=0)) == {"a": "over budget"}


@pytest.mark.parametrize("kind", [Kind.EDITED, Kind.ADOPTED])
def test_what_may_hold_work_goes_only_when_its_kind_is_asked_for(kind):
    other = Kind.ADOPTED if kind is Kind.EDITED else Kind.EDITED
    held = plan("ab", stage("a", "b"), origins={"a": kind, "b": kind}, also=[other])
    assert (removed(held), held.why("b").summary) == ({}, kind.value)
    assert (held.why("a").cause, held.why("a", thorough=True).cause) == (Kind.CURRENT, kind)
    assert removed(plan("ab", stage("a", "b"), origins={"b": kind}, also=[kind])) == {"b": "superseded"}


@pytest.mark.parametrize(
    ("limits", "gone"),
    [
        ({}, "abcd"),
        ({"age": MONTH}, "bd"),
        ({"size": 40}, "c"),
        ({"size": 30}, "cd"),
        ({"size": 20, "age": MONTH}, "bcd"),
        ({"size": 50}, ""),
    ],
)
def test_unknown_entries_go_oldest_first_as_far_as_the_limits_ask(limits, gone):
    made = plan("abcde", stage("e", role=Role.GONE), also=[Kind.UNKNOWN], days={"a": 30, "b": 40, "d": 50}, **limits)
    assert removed(made) == dict.fromkeys(gone, "unknown")
    assert made.why("e").summary == "orphaned"


def test_without_files_the_last_in_the_cache_is_the_oldest():
    assert [*plan("abc", also=[Kind.UNKNOWN], size=20).removals] == ["c"]


def test_what_a_kept_entry_needs_is_kept_all_the_way_down():
    made = plan("abcde", stage("e", "abcd"), needs=["ab", "bc", "dc"], outside="a")
    assert removed(made) == {"d": "superseded"}
    assert {verdict.detail: hashes for verdict, hashes in made.kept().items()} == {
        "referenced by /Game/Mine": ["a"],
        "needed by /Game/a": ["b"],
        "needed by /Game/b": ["c"],
        "within the limits": ["e"],
    }
    assert [made.why(hash).summary for hash in "abde"] == [
        "referenced by another package",
        "needed by a kept entry",
        "superseded",
        "within the limits",
    ]


def test_a_thorough_answer_names_an_outsider_unless_the_entry_is_always_kept():
    made = plan("ab", stage("ab"), outside="ab", always_kept={"b": "pinned"})
    assert [made.why(hash, thorough=True).detail for hash in "ab"] == ["referenced by /Game/Mine", "pinned"]


def test_consumers_go_first_and_a_circle_goes_whole():
    made = plan("dcbaxy", stage("", "abcdxy"), needs=["ab", "ac", "bd", "cd", "xy", "yx"])
    order = [*made.removals]
    assert (order[0], sorted(order[1:3]), order[3], sorted(order[4:])) == ("a", ["b", "c"], "d", ["x", "y"])
    assert made.size_after == 0


def test_an_entry_that_waited_for_its_consumer_goes_with_it_for_its_own_reason():
    made = plan("ab", stage("a", "b"), needs=["ab"], size=0)
    assert [*removed(made).items()] == [("a", "over budget"), ("b", "superseded")]


def test_a_plan_that_is_checked_again_takes_nothing_new_nor_what_that_needs():
    made = plan("abc", stage("", "abc"), needs=["ab"], only="bc")
    assert (removed(made), made.why("a").detail) == ({"c": "superseded"}, "not in the plan")


def test_two_kept_branches_both_keep_what_lies_below_them():
    assert removed(plan("kabcd", stage("k", "abcd"), needs=["ka", "kb", "ac", "bd"])) == {}


def test_each_dependency_follows_its_own_consumer_so_that_little_is_loaded_at_once():
    assert "".join(plan("abcxyz", stage("", "abcxyz"), needs=["ax", "by", "cz"]).removals) == "axbycz"


def test_only_what_went_for_the_size_says_which_limit_would_have_kept_it():
    assert plan("abc", stage("", "a"), also=[Kind.UNKNOWN], size=10).kept_from == {"c": 20}


def test_a_mismatched_entry_loses_only_its_mapping_and_only_when_asked():
    given = {"origins": dict.fromkeys("abp", Kind.MISMATCHED), "needs": ["bc"], "always_kept": {"p": "pinned"}}
    stages = (stage("a", "bc", named=True),)
    assert removed(plan("abcp", *stages, also=[Kind.UNKNOWN, Kind.EDITED], size=0, **given)) == {}
    made = plan("abcp", *stages, also=[Kind.MISMATCHED], **given)
    assert (removed(made), made.why("c").detail) == (dict.fromkeys("ab", "mismatched"), "needed by /Game/b")
    assert removed(plan("abcp", *stages, also=[Kind.MISMATCHED], only="a", **given)) == {"a": "mismatched"}
    assert removed(plan("abcp", *stages, also=[Kind.MISMATCHED], doubt="damaged", **given)) == {}


def test_untracked_files_go_when_asked_whatever_the_size_but_not_before_their_age():
    given = {"untracked": "abc", "days": {"a": 40, "b": 1, "c": 40}, "needs": ["kc"]}
    assert removed(plan("abck", also=[Kind.ORPHANED], **given)) == {}
    assert removed(plan("abck", also=[Kind.UNTRACKED], size=999, **given)) == dict.fromkeys("ab", "untracked")
    assert removed(plan("abck", also=[Kind.UNTRACKED], age=MONTH, **given)) == {"a": "untracked"}
