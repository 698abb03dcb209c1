"""A small World Partition game, on the headless engine. Its player starts by the cell NEAR, and FAR is out of range."""

import json
import os
import time

import usd_cache_persistence as ucp
from fake_unreal import Placed
from harbour import SECTION, Harbour
from studio import Studio

BAY = "/Game/Maps/Bay"
DOOR = "/Game/Props/BP_Door.BP_Door_C"
CRATE = "/Game/Props/BP_Crate.BP_Crate_C"
NEAR = "MainGrid_L0_X0_Y0"
FAR = "MainGrid_L0_X3_Y-1"
FAR_AWAY = (90_000.0, 0.0, 0.0)


def entry(path, public=False, **filters):
    """Return a line of the settings. A filter is given by its name, as a list of classes."""
    members = "".join(f",{name}=({','.join(map(json.dumps, classes))})" for name, classes in filters.items())
    return f'+Properties=(Path="{path}",bIsPublic={public}{members})'


class Bay(Harbour):
    """It has Harbour's ways to play and to resume, and none of its content."""

    def __init__(self, editor):
        Studio.__init__(self, editor)
        self.map = BAY
        plugins = {"Plugins": [{"Name": "LevelStreamingPersistence", "Enabled": True}]}
        self.write("Project.uproject", json.dumps(plugins))
        self.persist(entry(f"{DOOR}:Open"))
        editor.define_class(DOOR, {"Open": False})
        editor.define_class(CRATE, {})
        self.build()

    def persist(self, *lines):
        always = ["bIncludePersistentLevel=True", f"+RuntimeRespawnedActorClasses={CRATE}"]
        always.append(f"+PersistedActorDestructionAllowList={CRATE}")
        self.write("Config/DefaultEngine.ini", "\n".join((SECTION, *always, *lines)) + "\n")

    def build(self, cells=None, actors=(), map=BAY):
        """Save the map anew, with these cells and always-loaded actors, and start an editor on it."""
        if cells is None:
            near = [Placed("Door", DOOR), Placed("Crate", CRATE)]
            cells = {
                NEAR: near,
                FAR: [Placed("FarDoor", DOOR, location=FAR_AWAY), Placed("FarCrate", CRATE, location=FAR_AWAY)],
            }
        self.map = map
        # A file's time is too coarse to tell a log from a map that is saved straight after it.
        for log in self.logs():
            os.utime(log, (time.time() - 60, time.time() - 60))
        self.editor.restart()
        self.editor.create_map(map, actors, cells=cells)
        self.restart()

    def restart(self, **changes):
        self.editor.restart(**changes)
        self.editor.open_map(self.map)

    def logs(self):
        return sorted(self.root.glob("Saved/Logs/WorldPartition/*.log"))

    def write_log(self):
        self.unreal.SystemLibrary.execute_console_command(None, "wp.Editor.DumpStreamingGenerationLog")

    @property
    def offline(self):
        return ucp.open_snapshots(self.root)

    def walk(self, x):
        self.place_player(x)
        self.editor.tick(3)

    def get(self, actor, name):
        return self.editor.actor(actor).get_editor_property(name)

    def save_with(self, name="save", **values):
        """Play, give the actor Door these values, and save."""
        self.editor.start_play()
        for property_name, value in values.items():
            self.set("Door", property_name, value)
        self.world.save(name)
        self.editor.stop_play()

    def save_both_doors_open(self, name="save"):
        """Open both doors, destroy both crates, and save by the far door."""
        self.editor.start_play()
        for prefix in ("", "Far"):
            self.walk(FAR_AWAY[0] if prefix else 0.0)
            self.set(f"{prefix}Door", "Open", True)
            self.editor.actor(f"{prefix}Crate").destroy_actor()
        self.world.save(name)
        self.editor.stop_play()


def codes(result):
    return sorted(finding.code for finding in result.findings)


def run_remedy(remedy, root):
    from usd_cache_persistence.cli.main import execute

    assert remedy.commands
    for words in remedy.commands:
        outcome = execute([*words, "--project", str(root)])
        assert outcome.exit_code == 0, outcome.error or outcome.text
