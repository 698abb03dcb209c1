"""What may reach the engine, from plain data."""

import contextlib

import pytest

import usd_cache_persistence as ucp
from harbour import BARREL, GATE, MAP, SECTION, SETTINGS, WINCH
from usd_cache_persistence.formats.archive import UnreadableError
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, Spawned
from usd_cache_persistence.formats.properties import Property
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import admission
from usd_cache_persistence.world.settings import Settings
from usd_cache_persistence.world.snapshot_file import Header

HOME = "/Game/Maps/UEDPIE_0_Harbour.Harbour:PersistentLevel"
AWAY = "/Game/Maps/UEDPIE_0_Docks.Docks:PersistentLevel"
ROPE, RAISED = (WINCH, "RopeLength", False), (GATE, "IsRaised", True)


class Classes:
    known = {WINCH: ["RopeLength", "Slack"], GATE: ["IsRaised"], BARREL: ["Fill"]}

    def exists(self, class_path):
        return class_path in self.known

    def has_property(self, class_path, name):
        return name in self.known.get(class_path, ())

    def descends(self, class_path, base):
        return class_path == base


def state(class_path, names, public):
    return ObjectState(names, class_path, [Property(name, public) for name in names.split()])


def level(*objects, path=AWAY, removed=(), spawned=()):
    actors = [Spawned(each[0], (), [state(*each)]) for each in spawned]
    return Level(path, {each[1]: state(*each) for each in objects}, list(removed), actors)


def header(**fields):
    return Header("x", MAP, "", **fields)


@pytest.fixture
def judge(project):
    def judge(*levels, without=(), extra="", problem=None, force=False, **fields):
        lines = (line for name, line in SETTINGS.items() if name not in without)
        project.write("Config/DefaultEngine.ini", "\n".join((SECTION, *lines, extra)))
        settings, payload = Settings(Project.at(project.root / "Game.uproject")), Payload(list(levels), problem)
        return admission.check_contents(header(**fields), payload, "5.8", settings, Classes(), force)

    return judge


def test_what_the_settings_cover_passes_without_a_word(judge):
    whole = level(ROPE, RAISED, (WINCH, "RopeLength[2]", False), removed=["B"], spawned=[(BARREL, "Fill", False)])
    assert judge(whole, level(RAISED, path=HOME), engine="5.8") == judge(level(), engine="5.7") == []


@pytest.mark.parametrize(
    ("part", "without", "warning"),
    [
        (level((GATE, "Gone", True)), (), "Gone no longer exists"),
        (level(("/Game/Gone", "A", True)), (), "/Game/Gone:A no longer exists"),
        (level((WINCH, "Slack", False)), (), "no longer a private entry"),
        (level((WINCH, "RopeLength", True)), (), "no longer a public entry"),
        (level(removed=["B"]), ["destroy"], "1 removed actor will be back"),
        (level(spawned=[(GATE, "Gone", True)]), (), "does not respawn"),
        (level(("/Game/Gone", "A", False), path=HOME), ["persistent"], "bIncludePersistentLevel is off"),
    ],
)
def test_what_is_dropped_is_a_warning_and_a_refusal_if_it_is_all(judge, part, without, warning):
    (said,) = judge(level(RAISED), part, without=without)
    assert warning in said
    with pytest.raises(ucp.RefusedError, match="would restore nothing"):
        judge(part, without=without)


def test_what_is_restored_in_part_or_has_no_state_is_not_refused(judge):
    assert (
        len(judge(level((WINCH, "RopeLength Gone", False)))) == len(judge(level(spawned=[(BARREL, "Gone", True)]))) == 1
    )
    assert judge(level(path=HOME), without=["persistent"]) == judge(level(RAISED), without=["persistent"]) == []
    assert judge(level(removed=["B"]), without=["destroy"], extra="bPersistAllActorDestruction=True") == []


@pytest.mark.parametrize(
    ("part", "named"),
    [
        (level(("/Game/Gone", "A", False)), "editor: /Game/Gone no"),
        (level((WINCH, "A B[1]", False)), f"editor: {WINCH}:A, {WINCH}:B no"),
        (level(spawned=[(BARREL, "A", False)]), f"editor: {BARREL}:A no"),
    ],
)
def test_a_private_record_that_does_not_resolve_is_refused_even_by_force(judge, part, named):
    with pytest.raises(ucp.RefusedError, match=named):
        judge(level(ROPE), part, force=True)


def test_an_unreadable_or_empty_or_newer_payload(judge):
    problem = UnreadableError(4, "odd")
    assert len(judge(problem=problem)) == len(judge(problem=problem, origin="raw", force=True)) == 1
    assert judge(level(ROPE), origin="raw") == []
    for message, given in {
        "force it": {"problem": problem, "origin": "raw"},
        "no level": {},
        "5.10": {"engine": "5.10"},
    }.items():
        with pytest.raises(ucp.RefusedError, match=message):
            judge(**given)


@pytest.mark.parametrize(
    ("paths", "fields", "sublevel", "force", "refusal"),
    [
        ([AWAY], {}, "", False, ""),
        ([AWAY.replace("_0_", "_1_")], {"instance": 0}, "", True, "from PIE instance 1"),
        ([AWAY.replace("UEDPIE_0_", "")], {"origin": "raw"}, "", True, "packaged or standalone"),
        ([], {"instance": 0}, "", False, ""),
        ([], {"instance": 1}, "", False, "from PIE instance 1"),
        ([], {"origin": "raw"}, "", False, ""),
        ([AWAY], {"origin": "raw"}, "", False, "holds /Game/Maps/Docks"),
        ([AWAY], {"origin": "raw"}, "", True, ""),
        ([AWAY], {"origin": "raw"}, "/Game/Maps/Docks", False, ""),
        ([AWAY, HOME], {"origin": "raw"}, "", False, ""),
    ],
)
def test_the_levels_must_be_those_of_this_session(paths, fields, sublevel, force, refusal):
    with pytest.raises(ucp.RefusedError, match=refusal) if refusal else contextlib.nullcontext():
        admission.check_session(header(**fields), Payload(list(map(Level, paths))), 0, sublevel.__eq__, force)


def test_the_map_is_compared_in_any_letter_case():
    admission.check_map(header(), MAP.upper())
    with pytest.raises(ucp.RefusedError, match="/Game/Other is open"):
        admission.check_map(header(), "/Game/Other")


def test_a_redirected_property_does_not_resolve_for_the_manager(judge):
    with pytest.raises(ucp.RefusedError, match=r'Snapshot "x" would crash.*RopeLength'):
        judge(level(ROPE), extra=f'[CoreRedirects]\n+PropertyRedirects=(OldName="{WINCH}.RopeLength",NewName="Rope")')
