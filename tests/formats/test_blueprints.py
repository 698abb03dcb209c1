"""The variables of Blueprints and the actors of maps, in the packages of real editors and of the headless one."""

import pytest

import engine_names
from fake_unreal import Choice, Struct, Typed
from fake_unreal.values import Name, SoftObjectPath, Text, Vector
from studio import SHARED
from usd_cache_persistence.formats import blueprints, maps
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.streaming_log import read_streaming_log
from usd_cache_persistence.formats.value_types import ValueType
from usd_cache_persistence.world import engine_classes

REAL = SHARED / "packages" / "licensed"


def variables_in(file):
    def read(package):
        return blueprints.variables(package, next(each for each in package.exports if each.class_name == "Blueprint"))

    return read_package(file, read)


@pytest.mark.skipif(not REAL.exists(), reason="the real packages are not at hand")
@pytest.mark.parametrize("version", ["UE51", "UE52", "UE53", "UE54", "UE55", "UE56"])
def test_a_real_blueprints_variables_are_read_with_their_types(version):
    found = variables_in(REAL / f"jorgenpt+uasset-rs/assets/{version}/SimpleRefs/SimpleRefsRoot.uasset")
    assert sorted(each.kind for each in found.values()) == ["Class", "SoftClass"]
    assert {each.path for each in found.values()} == {engine_classes.OBJECT}


@pytest.mark.skipif(not REAL.exists(), reason="the real packages are not at hand")
def test_a_real_external_actor_is_read_with_its_class_and_its_components():
    found = {}
    for file in REAL.glob("Sixze*/Content/__ExternalActors__/**/*.uasset"):
        found.update(read_package(file, maps.stored_actors))
    character = found["bp_als_aicharacter_4"]
    assert character.class_path == "/ALS/ALSExtras/AI/B_Als_AICharacter.B_Als_AICharacter_C"
    assert character.components["arrow"] == ("/Script/Engine.ArrowComponent", False)
    assert any(component.is_from_blueprint for component in character.components.values())


def test_every_kind_of_variable_is_read(unreal_editor):
    defaults = {
        "Flag": False,
        "Small": Typed("byte", 0),
        "Big": Typed("int64", 0),
        "Single": Typed("float", 0.0),
        "Sign": Text(""),
        "Mood": Choice("/Game/E_Mood.E_Mood", "Calm", ["Calm"]),
        "Loot": Typed("class", None, "/Script/Engine.Pawn"),
        "Later": SoftObjectPath(),
        "Route": [Vector()],
        "Keys": {Name("a")},
        "Locks": {"a": Struct("/Game/S_Lock.S_Lock", Pins=0)},
    }
    unreal_editor.define_class("/Game/BP_A.BP_A_C", defaults)
    found = variables_in(unreal_editor.content / "BP_A.uasset")
    assert list(found) == [name.lower() for name in defaults]
    assert " ".join(map(str, found.values())) == (
        "Bool Byte Int64 Float Text E_Mood Class SoftObject Array<Vector> Set<Name> Map<String, S_Lock>"
    )
    assert found["loot"] == ValueType("Class", "/Script/Engine.Pawn")


def test_the_parents_of_the_engines_classes_are_those_in_its_stub():
    stub = engine_names.read_stub()
    for child, parent in engine_classes.PARENTS.items():
        assert stub[child.rpartition(".")[2]][0] == parent.rpartition(".")[2]


def test_a_log_of_the_older_runtime_hash_is_read_at_its_depth():
    lines = [
        "[+] Containers:",
        " |- [+] /Game/Bay.Bay:PersistentLevel.NotInACell",
        "[+] Content of Bay Persistent Level",
        " |- Actor Path: /Game/Bay.Bay:PersistentLevel.Sun",
        " |- Actor Package: /Game/__ExternalActors__/Bay/0/AB/C",
        "-----",
        "[+] StreamingGrids",
        " |- [+] MainGrid",
        " |   |- [+] Content of Grid Level 0",
        " |   |   |- [+] Content of Cell Bay_MainGrid_L0_X0_Y0 (ABC)",
        " |   |   |   |- Actor Count: 2",
        " |   |   |   |- [+] /Game/Bay.Bay:PersistentLevel.Door_UAID_1",
        " |   |   |   |   |- [+] Container:",
        " |   |   |   |- [+] /Game/Hut.Hut:PersistentLevel.Bed",
    ]
    log = read_streaming_log(f"{line}\r\n" for line in lines)
    assert log.cells == {"ABC": "Bay_MainGrid_L0_X0_Y0"}
    assert log.actors == {"/game/bay": {"sun": "", "door_uaid_1": "ABC"}, "/game/hut": {"bed": "ABC"}}
