import shutil

import pytest

from stage_text import mesh
from studio import SHARED, both_caches, directory, outcomes, reasons, tree

KIT = SHARED / "stages" / "car-kit"


def choice(name, bodies, selected=None):
    variants = "\n".join(f'"{variant}" {{\n{body}\n}}' for variant, body in bodies.items())
    selection = f'variants = {{string {name} = "{selected or next(iter(bodies))}"}}'
    head = f'def Xform "{name}" (kind = "group"; {selection}; prepend variantSets = "{name}")'
    return f'{head} {{\nvariantSet "{name}" = {{\n{variants}\n}}\n}}'


def part(studio, name, revision=0):
    size = int(f"{name[:3]}{revision}", 36)
    studio.write(f"USD/parts/{name}.usda", f"#usda 1.0\n{mesh('M', size=size)}\n")
    return f'def "{name}" (references = @./parts/{name}.usda@</M>) {{}}'


def garage(studio, cars=("van", "bus", "cab")):
    """Three cars, one with a nested set of two roofs, and beside them a set of two signs. All share one material."""
    roofs = choice("roof", {name: part(studio, name) for name in ("flat", "high")})
    bodies = {name: part(studio, name) + f"\n{roofs}" * (name == "bus") for name in cars}
    signs = choice("sign", {name: part(studio, name) for name in ("open", "shut")})
    studio.write("USD/garage.usda", f"#usda 1.0\n{choice('car', bodies)}\n{signs}\n")
    return "USD/garage.usda"


@both_caches
def test_each_variant_is_warmed_one_set_at_a_time_and_belongs_to_the_stage(studio):
    stage = garage(studio)
    before = tree(studio.root / "USD")
    (outcome,) = studio.cache.warm(stage, variants="all").stages
    assert (outcome.created, outcome.selections, tree(studio.root / "USD")) == (8, 4, before)
    studio.editor.restart()
    assert (outcomes(studio.cache.warm(stage)), studio.editor.stages_opened) == ({"garage": "unchanged"}, 0)
    studio.cache.pin(stage)
    assert ([entry.pinned for entry in studio.cache.list()], studio.cache.plan_prune(0).remove) == ([True] * 8, [])
    named = {maker.selection for entry in studio.cache.list() for maker in studio.cache.why(entry.hash).makers}
    assert named == {"", "car=bus", "car=cab", "car=bus > roof=high", "sign=shut"}
    assert studio.files.check(strict=True).ok


@directory
def test_a_named_set_brings_its_nested_sets_and_no_others(studio):
    assert studio.cache.warm(garage(studio), variants="car").stages[0].created == 7
    studio.policy("+Stages=USD/garage.usda", "+Variants=sign")
    assert "has variants that are not warm" in str(studio.cache.check())
    assert (studio.cache.warm().stages[0].created, studio.cache.check().ok) == (1, True)
    studio.cache.warm(variants="none")
    assert reasons(studio.cache.plan_prune()) == ["superseded"] * 4


@directory
def test_a_change_warms_only_the_selections_that_it_touches(studio):
    stage = garage(studio)
    studio.cache.warm(stage, variants="all")
    part(studio, "high", revision=1)
    assert [each.selections for each in studio.files.why("high.usda").stages] == [["car=bus > roof=high"]]
    opened = studio.editor.stages_opened
    assert studio.cache.warm(stage).stages[0].changed == ["USD/parts/high.usda"]
    assert (studio.editor.stages_opened - opened, reasons(studio.cache.plan_prune().apply())) == (1, ["superseded"])
    studio.cache.warm(garage(studio, cars=("van", "cab")))
    assert reasons(studio.cache.plan_prune()) == ["superseded"] * 3


@directory
def test_too_many_selections_and_a_stage_that_is_open_are_refused(studio):
    many = studio.write("USD/many.usda", f"#usda 1.0\n{choice('n', {f'v{n}': '' for n in range(300)})}\n")
    assert "more than 256 variant selections" in studio.cache.warm(many, variants="all").stages[0].error
    assert studio.editor.stages_opened == 1
    studio.open_stage(garage(studio))
    assert "Close it" in studio.cache.warm("USD/garage.usda", variants="all").stages[0].error


@directory
@pytest.mark.skipif(not KIT.is_dir(), reason="the USD Mini Car Kit is not at hand")
@pytest.mark.slow
def test_the_car_kits_variants_cache_all_that_its_seven_cars_need(studio):
    shutil.copytree(KIT, studio.root / "kit", copy_function=shutil.copyfile)
    stage = "kit/assets/vehicles/vehicleVariants.usda"
    assert studio.cache.warm(stage, variants="all").ok
    assert (outcomes(studio.cache.warm(stage)), studio.cache.plan_prune().remove) == (
        {"vehicleVariants": "unchanged"},
        [],
    )
    assert [each.created for each in studio.cache.warm("kit/**/*FullAsset.usda").stages] == [0] * 7
