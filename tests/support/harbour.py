"""A small streamed world, on the headless engine."""

import json

import usd_cache_persistence as ucp
from fake_unreal import Placed
from studio import Studio

MAP, DOCKS, YARD = "/Game/Maps/Harbour", "/Game/Maps/Docks", "/Game/Maps/Yard"
GATE, BARREL, WINCH = "/Game/Props/BP_Gate.BP_Gate_C", "/Game/Props/BP_Barrel.BP_Barrel_C", "/Script/Harbour.Winch"
SECTION = "[/Script/LevelStreamingPersistence.LevelStreamingPersistenceSettings]"
SETTINGS = {
    "persistent": "bIncludePersistentLevel=True",
    "respawn": f"+RuntimeRespawnedActorClasses={BARREL}",
    "destroy": f"+PersistedActorDestructionAllowList={BARREL}",
    "raised": f'+Properties=(Path="{GATE}:IsRaised",bIsPublic=True)',
    "rope": f'+Properties=(Path="{WINCH}:RopeLength",bIsPublic=False)',
    "fill": f'+Properties=(Path="{BARREL}:Fill",bIsPublic=False)',
    "label": f'+Properties=(Path="{BARREL}:Label",bIsPublic=True)',
    "place": f'+Properties=(Path="/Script/Engine.SceneComponent:RelativeLocation",OuterClassFilter=("{BARREL}"))',
}
PROPERTIES = {GATE: {"IsRaised": False}, WINCH: {"RopeLength": 1.0}, BARREL: {"Fill": 0, "Label": ""}}


class Harbour(Studio):
    def __init__(self, editor, begin_play=()):
        super().__init__(editor)
        self.write(
            "Project.uproject", json.dumps({"Plugins": [{"Name": "LevelStreamingPersistence", "Enabled": True}]})
        )
        self.settings()
        for path, properties in PROPERTIES.items():
            editor.define_class(path, properties)
        editor.create_map(DOCKS, [Placed("Winch", WINCH), Placed("Barrel1", BARREL), Placed("Barrel2", BARREL)])
        editor.create_map(YARD, [Placed("YardGate", GATE), Placed("Barrel3", BARREL, location=(5, 0, 0))])
        editor.create_map(MAP, [Placed("Gate", GATE)], streaming=[DOCKS, YARD], begin_play=begin_play)
        editor.open_map(MAP)

    def settings(self, *extra, without=()):
        lines = [line for name, line in SETTINGS.items() if name not in without]
        return self.write("Config/DefaultEngine.ini", "\n".join((SECTION, *lines, *extra)) + "\n")

    @property
    def world(self):
        return ucp.open_world()

    @property
    def game(self):
        return self.unreal.get_editor_subsystem(self.unreal.UnrealEditorSubsystem).get_game_world()

    @property
    def manager(self):
        found = self.unreal.ObjectIterator(self.unreal.LevelStreamingPersistenceManager)
        return next(manager for manager in found if manager.get_outer() == self.game)

    def set(self, actor, name, value):
        self.editor.actor(actor).set_editor_property(name, value)

    def place_player(self, x, yaw=0.0):
        unreal = self.unreal
        pawn = unreal.GameplayStatics.get_player_pawn(self.game, 0)
        pawn.set_actor_location_and_rotation(unreal.Vector(x, 2.0, 3.0), unreal.Rotator(0.0, 0.0, yaw), False, True)
        unreal.GameplayStatics.get_player_controller(self.game, 0).set_control_rotation(unreal.Rotator(0.0, -9.0, yaw))

    def play_a_little(self):
        self.editor.start_play()
        self.set("Gate", "IsRaised", True)
        self.set("Winch", "RopeLength", 7.5)
        self.editor.actor("Barrel1").destroy_actor()
        self.editor.spawn(BARREL, DOCKS, (10, 20, 30)).set_editor_property("Label", "Räucherfisch")
        self.place_player(100.0, 45.0)

    def saved(self, name="docks"):
        self.play_a_little()
        result = self.world.save(name)
        self.editor.stop_play()
        return result

    def restart(self, **changes):
        self.editor.restart(**changes)
        self.editor.open_map(MAP)

    def finish(self, pending):
        for _ in range(1000):
            if pending.done:
                return pending
            self.editor.tick()
        raise AssertionError(f"It never finished: {pending}")

    def resume(self, name="docks", **options):
        return self.finish(self.world.resume(name, **options))

    def state(self):
        """All that a player could see, with every level streamed in. A respawned actor has a new name."""
        seen = []
        for level in (MAP, DOCKS, YARD):
            if level != MAP:
                self.editor.stream_in(level)
            for actor in self.editor.actors(level):
                kind = actor.get_class().get_path_name()
                values = [actor.get_editor_property(name) for name in PROPERTIES.get(kind, ())]
                view = actor.get_control_rotation() if kind.endswith("Controller") else actor.get_actor_rotation()
                seen.append(repr((level, kind, values, actor.get_actor_location(), view)))
        return sorted(seen)
