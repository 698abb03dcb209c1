"""Publishers keep working while a warm runs. What they change must never be recorded as warm."""

import pytest

from studio import latest, outcomes
from usd_cache_persistence.stages import composed, known_layers, locating, walk
from usd_cache_persistence.stages.patterns import state_layer

pytestmark = latest
MATERIALX = '<materialx><image name="a"><input name="file" type="filename" value="{}"/></image></materialx>'


@pytest.fixture
def before_composing(mocker):
    """Returns a function that has an edit made once, when a stage's layers have been read and before it is composed."""

    def arrange(edit):
        pending = [edit]
        compose = composed.Composed.__init__

        def editing(*arguments):
            while pending:
                pending.pop()()
            compose(*arguments)

        mocker.patch.object(composed.Composed, "__init__", editing)

    return arrange


def stale_stages(studio):
    return [finding.subject for finding in studio.cache.check().findings if finding.code == "stale"]


def test_a_stage_that_is_edited_after_it_was_read_is_stale(studio, before_composing):
    stage = studio.stage("a")
    before_composing(lambda: studio.stage("a", revision=1))
    assert studio.cache.warm([stage]).ok
    assert stale_stages(studio) == [stage]
    assert outcomes(studio.cache.warm([stage])) == {"a": "warmed"}
    assert studio.is_served(stage)


def test_a_stage_whose_referenced_layer_is_edited_meanwhile_is_stale(studio, before_composing):
    stage = studio.instanced("a")
    before_composing(lambda: studio.instanced("a", points=2))
    assert studio.cache.warm([stage]).ok
    assert stale_stages(studio) == [stage]


def test_a_stage_whose_referenced_layer_is_deleted_meanwhile_is_stale(studio, before_composing):
    stage = studio.instanced("a")
    before_composing((studio.root / "USD/parts/rock.usda").unlink)
    studio.cache.warm([stage])
    assert stale_stages(studio) == [stage]


@pytest.mark.parametrize("edited", ["look", "included"])
def test_a_stage_whose_materialx_document_is_edited_meanwhile_is_stale(studio, before_composing, edited):
    studio.write("USD/look.mtlx", '<materialx><xi:include href="included.mtlx"/></materialx>')
    studio.write("USD/included.mtlx", MATERIALX.format("old.png"))
    studio.write("USD/old.png", "old")
    stage = studio.stage("a", extra='def Scope "Notes" { asset look = @./look.mtlx@\n}')
    before_composing(lambda: studio.write(f"USD/{edited}.mtlx", MATERIALX.format("new.png")))
    assert studio.cache.warm([stage]).ok
    assert stale_stages(studio) == [stage]


@pytest.mark.parametrize("before", [None, "", "version https://git-lfs.github.com/spec/v1"])
def test_an_image_that_is_synced_after_it_was_looked_for_does_not_stay_missing(studio, before_composing, before):
    stage = studio.stage("a", texture="./late.png")
    if before is not None:
        studio.write("USD/late.png", before)
    before_composing(lambda: studio.write("USD/late.png", "paint"))
    assert studio.cache.warm([stage]).stages[0].missing == ["USD/late.png"]
    result = studio.cache.warm([stage])
    assert (outcomes(result), list(result.stages[0].missing)) == ({"a": "warmed"}, [])


def test_tiles_that_are_synced_after_they_were_looked_for_do_not_stay_missing(studio, before_composing):
    stage = studio.stage("a", texture="./late.<UDIM>.png")
    before_composing(lambda: studio.write("USD/late.1001.png", "paint"))
    assert studio.cache.warm([stage]).stages[0].missing == ["USD/late.<UDIM>.png"]
    result = studio.cache.warm([stage])
    assert (outcomes(result), list(result.stages[0].missing)) == ({"a": "warmed"}, [])


@pytest.mark.parametrize(("texture", "file"), [("late.png", "late.png"), ("late.<UDIM>.png", "late.1001.png")])
def test_an_image_that_arrives_just_after_it_was_not_found_does_not_stay_missing(studio, mocker, texture, file):
    stage = studio.stage("a", texture=f"./{texture}")
    locate = locating.locate

    def arriving(*arguments, **keywords):
        location = locate(*arguments, **keywords)
        studio.write(f"USD/{file}", "paint")
        return location

    mocker.patch.object(locating, "locate", arriving)
    assert studio.cache.warm([stage]).stages[0].missing == [f"USD/{texture}"]
    assert list(studio.cache.warm([stage]).stages[0].missing) == []


def test_a_tile_that_is_deleted_after_it_was_listed_makes_the_stage_stale(studio, before_composing):
    stage = studio.stage("a", texture="./wood.<UDIM>.png")
    studio.write("USD/wood.1001.png", "paint")
    before_composing(studio.write("USD/wood.1002.png", "paint").unlink)
    assert studio.cache.warm([stage]).ok
    assert stale_stages(studio) == [stage]


def test_a_state_layer_that_is_saved_after_it_was_looked_for_makes_the_stage_stale(studio, before_composing):
    stage = studio.stage("a")
    before_composing(lambda: studio.write(state_layer(stage), "#usda 1.0\n"))
    assert studio.cache.warm([stage]).ok
    assert stale_stages(studio) == [stage]


def test_a_change_of_the_search_path_after_it_was_read_makes_the_stage_stale(studio, before_composing):
    stage = studio.stage("a", texture="from_a_library.png")
    settings = "[/Script/USDClasses.UsdProjectSettings]\n"
    studio.write("Config/DefaultUSDCore.ini", settings)
    line = '+DefaultResolverSearchPath=(Path="Library")\n'
    before_composing(lambda: studio.write("Config/DefaultUSDCore.ini", settings + line))
    studio.cache.warm([stage])
    assert outcomes(studio.cache.warm([stage])) == {"a": "warmed"}


def test_a_layer_that_stages_share_is_gone_through_once(studio, mocker):
    stages = [studio.instanced(name, x) for x, name in enumerate("abc")]
    walked = mocker.spy(known_layers, "authored_paths")
    assert studio.cache.warm(stages).ok
    assert walked.call_count == len(stages) + 1


def test_a_shared_layer_that_is_edited_between_two_stages_is_gone_through_again(studio, before_composing):
    stages = [studio.instanced(name, x) for x, name in enumerate("ab")]
    rock = studio.root / "USD/parts/rock.usda"
    studio.write("USD/parts/moss.png", "moss")
    before_composing(lambda: rock.write_text(rock.read_text() + 'def "Moss" { asset file = @./moss.png@\n}\n'))
    assert studio.cache.warm(stages).ok
    assert stale_stages(studio) == stages[:1]
    studio.write("USD/parts/moss.png", "more moss")
    assert stale_stages(studio) == stages


def test_a_layer_that_changed_between_its_digest_and_its_opening_is_not_remembered(studio, mocker, before_composing):
    stages = [studio.instanced(name, x) for x, name in enumerate("ab")]
    rock = studio.root / "USD/parts/rock.usda"
    plain = rock.read_text()
    mossy = plain + 'def "Moss" { asset file = @./moss.png@\n}\n'
    rock.write_text(mossy)
    studio.write("USD/parts/moss.png", "moss")
    pending = [plain]
    open_for = walk.LayerWalk.open_for

    def editing(*arguments):
        while pending:
            rock.write_text(pending.pop())
        return open_for(*arguments)

    mocker.patch.object(walk.LayerWalk, "open_for", editing)
    before_composing(lambda: rock.write_text(mossy))
    assert studio.cache.warm(stages).ok
    studio.write("USD/parts/moss.png", "more moss")
    assert stages[1] in stale_stages(studio)


def test_only_the_layers_that_were_used_last_are_remembered(studio, mocker):
    mocker.patch.object(known_layers, "MOST_LAYERS", 2)
    stages = [studio.instanced("a"), studio.instanced("b", x=1), studio.stage("c"), studio.stage("d")]
    stages.append(studio.instanced("e", x=2))
    walked = mocker.spy(known_layers, "authored_paths")
    assert studio.cache.warm(stages).ok
    # The rock is gone through for the first stage, is remembered for the second, and is forgotten by the last.
    assert walked.call_count == len(stages) + 2


@pytest.mark.parametrize("cache_exists", [False, True])
def test_a_map_that_is_synced_after_it_was_read_is_not_warm(studio, before_composing, cache_exists):
    if cache_exists:
        studio.warm("other")
    stage = studio.stage("a")
    file = studio.editor.content / "Yard.umap"
    studio.editor.create_map("/Game/Yard", [studio.stage_actor("A", stage, subdivision_level=2)])
    later = file.read_bytes()
    studio.editor.create_map("/Game/Yard", [studio.stage_actor("A", stage)])
    studio.policy("+Maps=/Game/Yard")
    before_composing(lambda: file.write_bytes(later))
    assert studio.cache.warm().ok
    assert "map-not-warm" in [finding.code for finding in studio.files.check().findings]
