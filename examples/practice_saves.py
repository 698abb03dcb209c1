"""Makes a scratch project in which to rehearse one of the two task guides about saves, with no Unreal.

    python examples/practice_saves.py testers-save Practice
    cd Practice/Game

It also puts the headless engine in `Practice/Engine`. `ucp` finds it there, so the guide's commands work as written.
"""

from __future__ import annotations

import argparse
import shutil
import struct
from pathlib import Path

import fake_unreal
import usd_cache_persistence as ucp
from fake_unreal import Placed
from fake_unreal.standin import create_engine
from usd_cache_persistence.cli.main import execute

HARBOUR = "/Game/Maps/Harbour"
CAVE = "/Game/Maps/Cave"
DOOR = "/Game/Props/BP_Door.BP_Door_C"
GATE = "/Game/Props/BP_Gate.BP_Gate_C"
CRATE = "/Game/Props/BP_Crate.BP_Crate_C"
CELL = "MainGrid_L0_X0_Y0"
SETTINGS = f"""[/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings]
bIncludePersistentLevel=True
+PersistedActorDestructionAllowList={CRATE}
+Properties=(Path="{{variable}}",bIsPublic=True)
"""
# The editor runs this as it starts.
OPEN_THE_HARBOUR = f"""import unreal
unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).load_level("{HARBOUR}")
"""


def number(value: int) -> bytes:
    return struct.pack("<i", value)


def text(value: str) -> bytes:
    return number(len(value) + 1) + value.encode("ascii") + b"\0"


def property_type(name: str, *parameters: bytes) -> bytes:
    return text(name) + number(len(parameters)) + b"".join(parameters)


def field(name: str, type: bytes, value: bytes) -> bytes:
    return text(name) + type + number(len(value)) + b"\0" + value


def save_game(coins: int, payloads: dict[str, bytes]) -> bytes:
    """Return what SaveGameToSlot writes for a save game with a number of coins, and a payload for each map."""
    versions = number(3) + number(522) + number(1018) + bytes(10) + text("UE5") + number(3) + number(0)
    header = b"GVAS" + versions + text("/Script/Game.HarbourSave") + b"\0"
    byte_array = property_type("ArrayProperty", property_type("ByteProperty"))
    map_state = property_type("StructProperty", property_type("MapState", property_type("/Script/Game")))
    states = b"".join(
        text(map) + field("StreamingLevelData", byte_array, number(len(payload)) + payload) + text("None")
        for map, payload in payloads.items()
    )
    states_type = property_type("MapProperty", property_type("NameProperty"), map_state)
    fields = field("Coins", property_type("IntProperty"), number(coins))
    fields += field("SavedStatePerMap", states_type, number(0) + number(len(payloads)) + states)
    return header + fields + text("None") + number(0)


class Practice:
    """A small game with two maps, and what its testers and programmers do."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.write("Game.uproject", b'{"FileVersion": 3}\n')
        execute(["install", "--only", "world", "--project", str(root)])
        self.persist(f"{DOOR}:IsOpen")
        self.editor = fake_unreal.install("5.8", root, sandbox=False)
        self.editor.define_class(DOOR, {"IsOpen": False})
        self.editor.define_class(CRATE, {})
        for map in (HARBOUR, CAVE):
            self.editor.create_map(map, cells={CELL: [Placed("Door", DOOR), Placed("Crate", CRATE)]})

    def write(self, name: str, content: bytes) -> None:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def persist(self, variable: str) -> None:
        self.write("Config/DefaultEngine.ini", SETTINGS.format(variable=variable).encode())

    def play(self, map: str, smashes_the_crate: bool) -> bytes:
        """Open a map's door, and return the payload that a packaged game would then save."""
        self.editor.open_map(map)
        self.editor.start_play()
        self.editor.actor("Door").set_editor_property("IsOpen", True)
        if smashes_the_crate:
            self.editor.actor("Crate").destroy_actor()
        world = ucp.open_world()
        world.save("played")
        self.editor.stop_play()
        file = self.root / "played.payload"
        world.export("played", file, way="cooked")
        payload = file.read_bytes()
        file.unlink()
        shutil.rmtree(world.store.folder)
        return payload


def testers_save(project: Practice) -> None:
    """A tester has played both maps in a packaged game, and has sent the save."""
    payloads = {HARBOUR: project.play(HARBOUR, True), CAVE: project.play(CAVE, False)}
    project.write("Tester.sav", save_game(120, payloads))
    project.write("Content/Python/init_unreal.py", OPEN_THE_HARBOUR.encode())


def renamed_saves(project: Practice) -> None:
    """Since two saves were made, the door has become a gate, and the crate has been deleted."""
    project.write("Saves/Slot1.sav", save_game(5, {HARBOUR: project.play(HARBOUR, False)}))
    project.write("Saves/Slot2.sav", save_game(80, {HARBOUR: project.play(HARBOUR, True)}))
    editor = project.editor
    project.persist(f"{GATE}:IsRaised")
    editor.restart()
    editor.define_class(GATE, {"IsRaised": False})
    for map in (HARBOUR, CAVE):
        editor.create_map(map, cells={CELL: [Placed("Gate", GATE)]})
    editor.delete_class(DOOR)
    # Playing the map has the engine log which cell holds each actor.
    editor.open_map(HARBOUR)
    editor.start_play()
    editor.stop_play()


SITUATIONS = {"testers-save": testers_save, "renamed-saves": renamed_saves}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("guide", choices=SITUATIONS)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    if folder.exists():
        parser.error(f"{folder} exists already. Name a new folder.")
    create_engine(folder, "5.8")
    project = Practice(folder / "Game")
    SITUATIONS[arguments.guide](project)
    project.editor.close()
    print(f"The project is ready. Go to {project.root}, and follow the guide.")
    if arguments.guide == "testers-save":
        (program,) = folder.glob("Engine/Binaries/*/UnrealEditor-Cmd*")
        print(f'To open its editor, run this in another terminal: "{program}" "{project.root / "Game.uproject"}"')


if __name__ == "__main__":
    main()
