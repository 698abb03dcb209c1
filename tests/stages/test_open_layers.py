"""A warm keeps one stage's text layers open for the next. No stage may ever get an old layer because of that."""

import sys
import zipfile

import pytest
from pxr import Sdf

from studio import ROCK, latest, outcomes
from transactions import transaction
from usd_cache_persistence.cache.farm.job_plan import plan_job
from usd_cache_persistence.cache.warm.recorder import Recorder
from usd_cache_persistence.cache.warm.stage_opener import StageOpener
from usd_cache_persistence.stages import composed, held_layers, uris, walk

pytestmark = latest
# Reloading a .usd file raises for the first of these, and only returns False for the others.
unreadable = pytest.mark.parametrize(
    "broken",
    [b"#usda 1.0\ndef {{{", b"<<<<<<< HEAD\n#usda 1.0\n", b"PXR-USDC" + bytes(20), bytes(500)],
    ids=["syntax error", "merge conflict", "half synced", "zeros"],
)


@pytest.fixture
def stages(studio):
    """Three stages that all refer to the rock."""
    return [studio.instanced(name, x) for x, name in enumerate("abc")]


@pytest.fixture
def rock(studio, stages):
    return studio.root / "USD/parts/rock.usda"


@pytest.fixture
def before_stage(mocker):
    """A table of what to do just before the warm of a stage, by the stage's name."""
    actions = {}
    warm = StageOpener.warm

    def acting(opener, forecast, announce):
        if forecast.request.stage in actions:
            actions[forecast.request.stage]()
        return warm(opener, forecast, announce)

    mocker.patch.object(StageOpener, "warm", acting)
    return actions


def refer_to(studio, stages, name):
    """Make the stages refer to another file in place of the rock's."""
    for stage in stages:
        studio.write(stage, (studio.root / stage).read_text().replace("rock.usda", name))


def is_open(file):
    return bool(Sdf.Layer.Find(str(file)))


def open_when(mocker, owner, method, file):
    """Return a list that says, for each later call of a method, whether the file's layer was open."""
    answers = []
    original = getattr(owner, method)

    def noting(*arguments):
        answers.append(is_open(file))
        return original(*arguments)

    mocker.patch.object(owner, method, noting)
    return answers


@pytest.mark.parametrize(
    ("suffix", "arguments", "is_kept"),
    [("usda", {}, True), ("usd", {"format": "usda"}, True), ("usd", {"format": "usdc"}, False), ("usdc", {}, False)],
)
def test_a_shared_layer_is_parsed_once_if_it_is_text(studio, stages, rock, mocker, suffix, arguments, is_kept):
    shared = rock.with_name(f"stone.{suffix}")
    Sdf.Layer.OpenAsAnonymous(str(rock)).Export(str(shared), args=arguments)
    refer_to(studio, stages, shared.name)
    was_open = open_when(mocker, StageOpener, "warm", shared)
    reloads = mocker.spy(held_layers, "reload")
    assert studio.cache.warm(stages).ok
    assert (was_open, reloads.call_count) == ([False, is_kept, is_kept], 0)


@pytest.mark.parametrize("error", [None, KeyboardInterrupt, RuntimeError])
def test_no_layer_stays_open_after_a_warm_however_it_ends(studio, stages, rock, before_stage, error):
    def stop():
        raise error

    if error:
        before_stage[stages[1]] = stop
    if error is RuntimeError:
        # The traceback stays alive, as it does in the editor's console.
        with pytest.raises(RuntimeError) as caught:
            studio.cache.warm(stages)
        assert caught.traceback
    else:
        assert studio.cache.warm(stages).ok == (error is None)
    assert not is_open(rock)


def test_no_layer_stays_open_after_the_plan_of_a_farm_job(studio, stages, rock):
    studio.warm("other")
    studio.policy("+Stages=USD/*.usda")
    with transaction() as (_, survey):
        plan = plan_job(survey(), shards=2)
    assert len(plan["first"]) + sum(map(len, plan["shares"])) == len(stages)
    assert not is_open(rock)


def test_a_stage_gets_the_edit_that_was_published_after_the_stage_before_it(studio, stages, rock, before_stage):
    before_stage[stages[1]] = lambda: rock.write_text(ROCK.format(points=2))
    assert studio.cache.warm(stages).ok
    assert studio.entry("a").hash != studio.entry("b").hash == studio.entry("c").hash
    assert studio.is_served(stages[1])


def test_a_layer_that_was_deleted_after_the_stage_before_is_missing(studio, stages, rock, before_stage):
    before_stage[stages[1]] = rock.unlink
    result = studio.cache.warm(stages)
    assert [list(stage.missing) for stage in result.stages] == [[], ["USD/parts/rock.usda"], ["USD/parts/rock.usda"]]
    assert not studio.hashes("b")


def test_a_stage_gets_a_new_value_that_usd_takes_to_equal_the_old_one(studio, stages, rock, before_stage):
    before_stage[stages[1]] = lambda: rock.write_text(rock.read_text().replace("(1, 0, 0)", "(1, -0.0, 0)", 1))
    assert studio.cache.warm(stages).ok
    assert studio.is_served(stages[1])


@unreadable
def test_a_layer_that_was_broken_after_the_stage_before_stops_the_next(studio, stages, rock, before_stage, broken):
    sound = rock.read_bytes()
    stone = studio.write("USD/parts/stone.usd", sound)
    refer_to(studio, stages, stone.name)
    before_stage[stages[1]] = lambda: stone.write_bytes(broken)
    before_stage[stages[2]] = lambda: stone.write_bytes(sound)
    result = studio.cache.warm(stages)
    assert outcomes(result) == {"a": "warmed", "b": "failed", "c": "warmed"}
    assert "USD/parts/stone.usd is not readable by USD" in result.stages[1].error
    assert studio.entry("c").hash == studio.entry("a").hash


@unreadable
def test_a_layer_that_the_user_has_open_does_not_stand_in_for_its_broken_file(studio, stages, rock, broken):
    stone = studio.write("USD/parts/stone.usd", rock.read_bytes())
    refer_to(studio, stages, stone.name)
    held = Sdf.Layer.FindOrOpen(str(stone))
    stone.write_bytes(broken)
    assert outcomes(studio.cache.warm(stages)) == dict.fromkeys("abc", "failed")
    assert held.rootPrims


@pytest.mark.parametrize("name", ["stone.usda", "stone.usdc", "stone.usdz"])
@pytest.mark.parametrize(
    "content", [None, b"", b"version https://git-lfs", bytes(500)], ids=["deleted", "empty", "pointer", "zeros"]
)
def test_a_layer_that_the_user_has_open_does_not_stand_in_for_an_unsynced_file(studio, stages, rock, name, content):
    if sys.platform == "win32" and name != "stone.usda":
        pytest.skip("Windows does not let the file of an open binary layer be replaced")
    stone = rock.with_name(name)
    if stone.suffix == ".usdz":
        with zipfile.ZipFile(stone, "w") as kit:
            kit.write(rock, rock.name)
    else:
        Sdf.Layer.OpenAsAnonymous(str(rock)).Export(str(stone))
    refer_to(studio, stages, name)
    held = Sdf.Layer.FindOrOpen(str(stone))
    stone.unlink()
    if content is not None:
        stone.write_bytes(content)
    result = studio.cache.warm(stages)
    assert outcomes(result) == dict.fromkeys("abc", "failed")
    assert f"USD/parts/{name} is " in result.stages[0].error
    assert held.rootPrims


def test_a_stage_is_warmed_without_a_deleted_layer_once_the_user_has_closed_it(studio, stages, rock):
    held = Sdf.Layer.FindOrOpen(str(rock))
    move_the_rock_in_memory(rock)
    rock.unlink()
    assert "An older copy of it is open in this editor" in studio.cache.warm(stages).stages[0].error
    assert held.dirty
    del held
    first = studio.cache.warm(stages).stages[0]
    assert (first.outcome, list(first.missing)) == ("warmed", ["USD/parts/rock.usda"])
    assert not studio.hashes("a")


def test_an_open_layer_whose_file_is_gone_does_not_stop_a_stage_that_does_not_use_it(studio, rock):
    looks = '"none" {}\n"rock" (references = @./parts/rock.usda@) {}'
    prim = f'def "P" (variants = {{string v = "none"}}\nvariantSets = "v") {{\nvariantSet "v" = {{\n{looks}\n}}\n}}'
    studio.write("USD/looks.usda", f"#usda 1.0\n{prim}\n")
    held = Sdf.Layer.FindOrOpen(str(rock))
    rock.unlink()
    assert outcomes(studio.cache.warm("USD/looks.usda")) == {"looks": "warmed"}
    assert held.rootPrims


def test_a_kept_layer_that_is_saved_does_not_outlive_the_revert_of_its_file(studio, stages, rock, before_stage):
    def save_and_revert():
        original = rock.read_bytes()
        move_the_rock_in_memory(rock)
        Sdf.Layer.Find(str(rock)).Save()
        rock.write_bytes(original)

    before_stage[stages[1]] = save_and_revert
    assert studio.cache.warm(stages).ok
    assert studio.entry("a").hash == studio.entry("b").hash


def test_an_edit_that_only_a_failed_stage_read_does_not_outlive_its_revert(studio, stages, rock, before_stage, mocker):
    original = rock.read_text()
    visit = walk.LayerWalk.visit

    def failing_for_the_second(layer_walk, layer, *arguments, **keywords):
        visit(layer_walk, layer, *arguments, **keywords)
        if layer.identifier.endswith("b.usda"):
            raise OSError(5, "Input/output error", layer.identifier)

    mocker.patch.object(walk.LayerWalk, "visit", failing_for_the_second)
    before_stage[stages[1]] = lambda: rock.write_text(ROCK.format(points=2))
    before_stage[stages[2]] = lambda: rock.write_text(original)
    assert outcomes(studio.cache.warm(stages)) == {"a": "warmed", "b": "failed", "c": "warmed"}
    assert studio.entry("c").hash == studio.entry("a").hash


def move_the_rock_in_memory(rock):
    Sdf.Layer.Find(str(rock)).GetAttributeAtPath("/Rock/Geom.points").default = [(9, 9, 9)]


def test_what_a_load_changed_in_memory_does_not_reach_the_next_stage(studio, stages, rock, mocker):
    complete = Recorder.complete

    def editing(*arguments):
        move_the_rock_in_memory(rock)
        return complete(*arguments)

    mocker.patch.object(Recorder, "complete", editing)
    assert studio.cache.warm(stages).ok
    assert studio.entry("a").hash == studio.entry("b").hash


def test_a_kept_layer_that_somebody_edits_and_holds_stops_the_next_stage(studio, stages, rock, before_stage):
    held = []

    def edit():
        held.append(Sdf.Layer.Find(str(rock)))
        move_the_rock_in_memory(rock)

    before_stage[stages[1]] = edit
    assert "is open with unsaved edits" in studio.cache.warm(stages).stages[1].error
    assert held[0].dirty


def test_a_layer_that_the_next_stage_does_not_name_is_closed_before_it_is_composed(studio, stages, rock, mocker):
    was_open = open_when(mocker, composed.Composed, "__init__", rock)
    assert studio.cache.warm([stages[0], studio.stage("other")]).ok
    assert was_open == [True, False]


def test_no_layer_is_kept_for_a_stage_that_only_a_resolver_can_open(studio, stages, rock, mocker):
    mocker.patch.object(uris, "resolve", lambda uri: uri)
    was_open = open_when(mocker, uris, "prims_of", rock)
    studio.cache.warm([stages[0], "vault://show/crate"])
    assert was_open == [False]


@pytest.mark.parametrize("inside", ["", "[rock.usda]"])
def test_a_layer_in_an_archive_is_not_kept(studio, stages, rock, mocker, inside):
    archive = rock.with_suffix(".usdz")
    with zipfile.ZipFile(archive, "w") as kit:
        kit.write(rock, rock.name)
    refer_to(studio, stages, archive.name + inside)
    was_open = open_when(mocker, StageOpener, "warm", f"{archive}{inside}")
    assert studio.cache.warm(stages).ok
    assert studio.entry("c")
    assert was_open == [False, False, False]
