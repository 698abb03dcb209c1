"""Whatever happens to a game after a save, `check` is honest about what a resume then loses.

The game is described by plain data. It is built, played and saved, then changed at random and built again. What is lost
is found by looking at the resumed game itself, in every cell, and not by asking the plugin.
"""

import copy
import random
import shutil
from dataclasses import dataclass, field

import pytest

import fake_unreal
from bay import CRATE, Bay, entry
from fake_unreal import Placed, Typed
from fake_unreal.values import Name, Rotator, Text, Vector
from studio import latest
from usd_cache_persistence.world.cells.hashes import cell_hash

pytestmark = latest
CLASSES = ["/Game/Props/BP_Door.BP_Door_C", "/Game/Props/BP_Lamp.BP_Lamp_C", "/Script/Bay.Winch"]
# Where the player stands to load each cell. The last of these is the persistent level.
CELLS = {"MainGrid_L0_X0_Y0": 0.0, "MainGrid_L0_X3_Y0": 90_000.0, "MainGrid_L0_X7_Y0": 180_000.0, "": 0.0}
ASSETS = ["/Game/Rock", "/Game/Tree"]
# For each type: its default, and the values that a game may give it.
TYPES = {
    "bool": (False, [True]),
    "int": (0, [1, 7, 300]),
    "int64": (Typed("int64", 0), [5, 2**40 + 9]),
    "byte": (Typed("byte", 0), [1, 200]),
    "double": (0.0, [2.0, 2.5]),
    "string": ("", ["open"]),
    "name": (Name(), [Name("open")]),
    "text": (Text(""), [Text("open")]),
    "vector": (Vector(), [Vector(1.0, 2.0, 3.0)]),
    "rotator": (Rotator(), [Rotator(4.0, 5.0, 6.0)]),
    "ints": ([0], [[1, 2]]),
    "doubles": ([0.0], [[1.0], [0.5]]),
    "mesh": (Typed("object", None, "/Script/Engine.StaticMesh"), ASSETS),
}


@dataclass
class Variable:
    type: str
    public: bool
    is_listed: bool = True
    filters: dict = field(default_factory=dict)


@dataclass
class Game:
    # The variables of each class by their names, the class and the cell of each actor, and the class of each asset.
    classes: dict
    actors: dict
    assets: dict
    remembers_crates: bool = True


def random_game(dice):
    classes = {
        path: {f"Value{index}{number}": Variable(dice.choice(list(TYPES)), dice.random() < 0.5) for number in range(2)}
        for index, path in enumerate(CLASSES)
    }
    # With no C++ class in it, a save can be checked whole from the files.
    used = CLASSES if dice.random() < 0.4 else CLASSES[:2]
    actors = {f"Thing{number}": (dice.choice(used), dice.choice(list(CELLS))) for number in range(4)}
    actors["Crate"] = (CRATE, dice.choice(list(CELLS)))
    return Game(classes, actors, dict.fromkeys(ASSETS, "StaticMesh"))


def change_a_variable(game, dice):
    variables = game.classes[dice.choice(list(game.classes))]
    name = dice.choice(list(variables))
    variable = variables[name]
    change = dice.choice(["rename", "type", "type", "type", "filter", "filter", "visibility", "unlist"])
    if change == "rename":
        variables[f"b{name}"] = variables.pop(name)
    elif change == "type":
        variable.type = dice.choice(list(TYPES))
    elif change == "filter":
        admitted = dice.sample([*CLASSES, "/Script/Engine.Actor", "/Script/Engine.Level"], 2)
        variable.filters[dice.choice(["ObjectClassFilter", "OuterClassFilter"])] = admitted
    elif change == "visibility":
        variable.public = not variable.public
    else:
        variable.is_listed = False


def change_an_actor(game, dice):
    name = dice.choice(list(game.actors))
    class_path, cell = game.actors.pop(name)
    change = dice.choice(["rename", "move", "move", "class"])
    if change == "rename":
        name += "B"
    elif change == "move":
        cell = dice.choice(list(CELLS))
    else:
        class_path = dice.choice(list(game.classes))
    game.actors[name] = (class_path, cell)


def change_an_asset(game, dice):
    game.assets[dice.choice(ASSETS)] = dice.choice([None, "Texture2D"])


def rename_a_class(game, dice):
    old = dice.choice(list(game.classes))
    new = old.replace("BP_", "BP_New").replace("Winch", "NewWinch")
    game.classes[new] = game.classes.pop(old)
    game.actors = {name: (new if path == old else path, cell) for name, (path, cell) in game.actors.items()}


def forget_removals(game, dice):
    game.remembers_crates = False


CHANGES = [*[change_a_variable] * 5, *[change_an_actor] * 3, *[change_an_asset] * 2, rename_a_class, forget_removals]


def build(bay, game):
    editor = bay.editor
    for path in CLASSES:
        editor.delete_class(path)
    for path in ASSETS:
        (editor.content / f"{path.rpartition('/')[2]}.uasset").unlink(missing_ok=True)
    editor.restart()
    for path, class_name in game.assets.items():
        if class_name:
            editor.create_asset(path, class_name)
    lines = [] if game.remembers_crates else [f"-PersistedActorDestructionAllowList={CRATE}"]
    for path, variables in game.classes.items():
        editor.define_class(path, {name: TYPES[each.type][0] for name, each in variables.items()})
        lines += [
            entry(f"{path}:{name}", each.public, **each.filters) for name, each in variables.items() if each.is_listed
        ]
    bay.persist(*lines)
    placed = {cell: [] for cell in CELLS}
    for name, (class_path, cell) in game.actors.items():
        placed[cell].append(Placed(name, class_path, location=(CELLS[cell], 0.0, 0.0)))
    always_loaded = placed.pop("")
    bay.build({cell: actors for cell, actors in placed.items() if actors}, always_loaded)


def play_and_save(bay, game, dice):
    """Give every variable a value and destroy the crate. Return the values, by the actor and the variable."""
    bay.editor.start_play()
    given = {}
    for actor, (class_path, cell) in game.actors.items():
        bay.walk(CELLS[cell])
        if class_path == CRATE:
            bay.editor.actor(actor).destroy_actor()
            continue
        for name, variable in game.classes[class_path].items():
            value = given[actor, name] = dice.choice(TYPES[variable.type][1])
            bay.set(actor, name, bay.unreal.load_asset(value) if variable.type == "mesh" else value)
    bay.walk(dice.choice(list(CELLS.values())))
    bay.world.save("save")
    bay.editor.stop_play()
    return given


def plain(value):
    """Return a value so that it is equal to what it may be converted to without loss."""
    if hasattr(value, "get_path_name"):
        return value.get_path_name().partition(".")[0]
    if isinstance(value, (Name, Text)):
        return str(value)
    return list(value) if hasattr(value, "append") else value


def lost_in_the_game(bay, after, given):
    """Return what the running game lacks, as actors each with a variable or with None for a removal."""
    lost = []
    for (actor, name), value in given.items():
        class_path, cell = after.actors.get(actor, (None, ""))
        bay.walk(CELLS[cell])
        if name not in after.classes.get(class_path, ()) or plain(bay.get(actor, name)) != plain(value):
            lost.append((actor, name))
    for actor, (_, cell) in after.actors.items():
        bay.walk(CELLS[cell])
        if actor.startswith("Crate") and actor in [each.get_name() for each in bay.editor.actors()]:
            lost.append(("Crate", None))
    return lost


def is_named(actor, name, before, after, given, checked):
    """Whether a finding names this very thing, or a note names it or its cell as unchecked."""
    class_path, cell = before.actors[actor]
    said = " ".join(finding.message for finding in checked.findings if finding.code != "unchecked-cells")
    signs = [f"actor {actor},", f"{actor} has moved", f"{class_path} no longer exists"]
    if name is None:
        signs.append("removed actor will be back")
    else:
        signs += [f"{class_path}:{name}", f"so its {name} is dropped", f"refers to {given[actor, name]}"]
    if any(sign in said for sign in signs):
        return True
    has_moved = after.actors.get(actor, (None, cell))[1] != cell
    cell_signs = [cell_hash(f"Bay_{cell}")] if cell else ["/Game/Maps/Bay,", "/Game/Maps/Bay."]
    notes = " ".join(finding.message for finding in checked.findings if finding.code == "unchecked-cells")
    return has_moved and any(sign in notes for sign in cell_signs)


def judge_one_game(bay, seed):
    """Return what came of it: "whole", "loss", "refused", or "unchecked loss" if only a note foretold it."""
    dice = random.Random(seed)
    before = random_game(dice)
    build(bay, before)
    given = play_and_save(bay, before, dice)
    after = copy.deepcopy(before)
    for change in dice.choices(CHANGES, k=dice.randrange(4)):
        change(after, dice)
    build(bay, after)
    checks = [bay.offline.check(), bay.world.check(), bay.offline.check()]

    if any(finding.code == "will-not-load" for finding in checks[1].findings):
        assert not any("would load whole" in str(checked) for checked in checks)
        return "refused"
    resumed = bay.resume("save")
    assert resumed.job.error is None
    lost = lost_in_the_game(bay, after, given)
    for checked in checks:
        assert not lost or "would load whole" not in str(checked)
        # An error is no false alarm, either.
        assert lost or checked.ok, checked
        for actor, name in lost:
            assert is_named(actor, name, before, after, given, checked), (actor, name, checked)
    assert resumed.ok == (not lost)
    if lost:
        # The first check had neither an editor nor a log.
        return "unchecked loss" if checks[0].ok else "loss"
    assert "would load whole" in str(checks[1]), checks[1]
    return "whole"


def outcomes(unreal_version, folder, seeds):
    found = set()
    for seed in seeds:
        bay = Bay(fake_unreal.install(unreal_version, folder / str(seed), sandbox=False))
        try:
            found.add(judge_one_game(bay, seed))
        except AssertionError as failure:
            raise AssertionError(f"With the seed {seed}: {failure}") from failure
        finally:
            bay.editor.close()
            shutil.rmtree(folder / str(seed))
    return found


def test_check_is_honest_about_a_few_changed_games(unreal_version, tmp_path):
    assert {"whole", "loss"} <= outcomes(unreal_version, tmp_path, range(10))


@pytest.mark.slow
def test_check_is_honest_about_many_changed_games(unreal_version, tmp_path):
    assert {"whole", "unchecked loss", "loss", "refused"} == outcomes(unreal_version, tmp_path, range(10, 110))
