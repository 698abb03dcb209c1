"""What may reach the engine, from plain data."""

import pytest

import usd_cache_persistence as ucp
from harbour import BARREL, GATE, MAP, SECTION, SETTINGS, WINCH
from payloads import field, number, text
from usd_cache_persistence.formats.archive import UnreadableError
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, SpawnedActor
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.formats.value_types import ValueType
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world.cells.catalogue import CellCatalogue
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.load_check import LoadCheck, require_open_map
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.settings import SettingsFile
from usd_cache_persistence.world.snapshot_file import Header

HOME = "/Game/Maps/UEDPIE_0_Harbour.Harbour:PersistentLevel"
AWAY = "/Game/Maps/UEDPIE_0_Docks.Docks:PersistentLevel"
SUNK = "/Game/Maps/UEDPIE_0_Sunk.Sunk:PersistentLevel"
ROPE, RAISED = (WINCH, "RopeLength", False), (GATE, "IsRaised", True)


class Classes:
    known = {WINCH: ["RopeLength", "Slack"], GATE: ["IsRaised"], BARREL: ["Fill"]}

    def exists(self, class_path):
        return class_path in self.known

    def has_property(self, class_path, name):
        return name in self.known.get(class_path, ())

    def descends(self, class_path, base):
        return class_path == base

    def type_of(self, class_path, name):
        return ValueType("Int")


class Files(ProjectFiles):
    def has_level(self, package):
        return False if package.endswith("Sunk") else None

    def uses(self, map, level):
        return level.endswith("Docks")


def state(class_path, names, public):
    tags = b"".join(field(name, "IntProperty", number(1)) for name in names.split()) + text("None")
    return Record(class_path, public, b"\0" * (not public) + tags, tuple(names.split()), () if public else None)


def level(*objects, path=AWAY, removed=(), spawned=()):
    private, public = ([(each[1], state(*each)) for each in objects if each[2] == side] for side in (False, True))
    parts = ([state(*each) if each[2] == side else Record(each[0], side) for side in (False, True)] for each in spawned)
    actors = [SpawnedActor(records[0].class_path, bytes(80), [ObjectState("", tuple(records))]) for records in parts]
    return Level(path, private, public, list(removed), actors)


def header(**fields):
    return Header("x", MAP, "", **fields)


@pytest.fixture
def judge(project):
    def judge(*levels, without=(), extra="", problem=None, force=False, **fields):
        lines = (line for name, line in SETTINGS.items() if name not in without)
        project.write("Config/DefaultEngine.ini", "\n".join((SECTION, *lines, extra)))
        folder = Project.at(project.root / "Game.uproject")
        files = Files(Content(folder))
        current = CurrentProject(
            SettingsFile(folder).settings, Classes(), files, CellCatalogue(folder, files), [], "5.8"
        )
        payload = Payload([], list(levels), [], problem)
        return LoadCheck(current).judge(header(**fields), payload, force=force).require_loadable()

    return judge


def test_what_the_settings_cover_passes_without_a_word(judge):
    whole = level(ROPE, RAISED, removed=["B"], spawned=[(BARREL, "Fill", False)])
    assert judge(whole, level(RAISED, path=HOME), engine="5.8") == judge(level(), engine="5.7") == []


@pytest.mark.parametrize(
    ("part", "without", "warning"),
    [
        (level((GATE, "Gone", True)), (), "Gone no longer exists"),
        (level(("/Game/Gone", "A", True)), (), "/Game/Gone no longer exists"),
        (level((WINCH, "Slack", False)), (), "no longer listed as private"),
        (level((WINCH, "RopeLength", True)), (), "no longer listed as public"),
        (level(removed=["B"]), ["destroy"], "1 removed actor will be back"),
        (level(spawned=[(GATE, "Gone", True)]), (), "does not respawn"),
        (level(spawned=[(BARREL, "Fill", False)], path=SUNK), (), "The level /Game/Maps/Sunk no longer exists"),
        (level(("/Game/Gone", "A", False), path=HOME), ["persistent"], "bIncludePersistentLevel is off"),
    ],
)
def test_what_is_dropped_is_a_warning_and_a_refusal_if_it_is_all(judge, part, without, warning):
    (said,) = judge(level(RAISED), part, without=without)
    assert warning in said
    with pytest.raises(ucp.RefusedError, match="would restore nothing"):
        judge(part, without=without)


def test_a_refusal_gives_the_causes_and_leaves_the_remedies_to_check(judge):
    with pytest.raises(ucp.RefusedError) as refusal:
        judge(level((GATE, "Gone", True)))
    assert f"{GATE}:Gone no longer exists" in str(refusal.value)
    assert "--rename" not in str(refusal.value)


def test_what_is_restored_in_part_or_has_no_state_is_not_refused(judge):
    assert (
        len(judge(level((WINCH, "RopeLength Gone", False)))) == len(judge(level(spawned=[(BARREL, "Gone", True)]))) == 1
    )
    assert judge(level(path=HOME), without=["persistent"]) == judge(level(RAISED), without=["persistent"]) == []
    assert judge(level(removed=["B"]), without=["destroy"], extra="bPersistAllActorDestruction=True") == []


@pytest.mark.parametrize(
    ("part", "named"),
    [
        (level(("/Game/Gone", "A", False)), "because /Game/Gone no"),
        (level((WINCH, "A B", False)), f"because {WINCH}:A, {WINCH}:B no"),
        (level(spawned=[(BARREL, "A", False)]), f"because {BARREL}:A no"),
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
        "add --force": {"problem": problem, "origin": "raw"},
        "no level": {},
        "5.10": {"engine": "5.10"},
    }.items():
        with pytest.raises(ucp.RefusedError, match=message):
            judge(**given)


def test_an_imported_payload_must_have_a_level_of_its_map(judge):
    stranger = level(ROPE, path="/Game/Maps/Far.Far:PersistentLevel")
    with pytest.raises(ucp.RefusedError, match="holds /Game/Maps/Far"):
        judge(stranger, origin="raw")
    assert (
        judge(stranger)
        == judge(stranger, origin="raw", force=True)
        == judge(stranger, level(path=HOME), origin="raw")
        == []
    )


def test_the_map_is_compared_in_any_letter_case():
    require_open_map("x", MAP, MAP.upper())
    with pytest.raises(ucp.RefusedError, match="/Game/Other is open"):
        require_open_map("x", MAP, "/Game/Other")
