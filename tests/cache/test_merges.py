import itertools
import random
import shutil

import pytest

import fake_unreal
import stage_text
from branches import Repository, needs_git
from studio import Studio, directory

pytestmark = needs_git
SIDES = ("ours", "theirs")


def geom(studio, file, revision, look="wood"):
    """Each makes another SM_Geom, MI_Look and T_albedo."""
    studio.write(f"USD/{look}/albedo.png", look)
    return studio.stage("Geom", revision, "", texture=f"./{look}/albedo.png", file=file)


def as_if_fresh(studio, folder):
    """The hashes of each stage's meshes and textures, and the size, of a cache that has no history."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("USD", "Config"):
        shutil.copytree(studio.root / name, folder / name)
    (folder / "Config/DefaultUSDCore.ini").unlink(missing_ok=True)
    (folder / "Fresh.uproject").write_text("{}")
    version, fresh = studio.editor.version, Studio(fake_unreal.install(studio.editor.version, folder, sandbox=False))
    assert fresh.cache.warm().ok
    found = {(s, e.hash) for e in fresh.cache.list() for s in e.stages if "Material" not in e.class_name}
    size = fresh.cache.status().bytes
    studio.editor = fake_unreal.install(version, studio.root, sandbox=False)
    studio.unreal = studio.editor.unreal
    return found, size


def night(studio):
    for result in (studio.cache.warm(), studio.cache.plan_prune().apply(), studio.cache.check()):
        assert result.ok, result


@directory
@pytest.mark.parametrize(("cache", "mesh", "texture"), list(itertools.product(SIDES, repeat=3)))
def test_each_way_of_resolving_two_assets_of_one_name_heals(studio, tmp_path, cache, mesh, texture):
    studio.policy("+Stages=USD/*.usda", "LedgerDirectory=Ledger")
    studio.warm("base")
    Repository(studio).merge(
        lambda: studio.cache.warm(geom(studio, "a", 1, "wood")),
        lambda: studio.cache.warm(geom(studio, "b", 2, "iron")),
        lambda name: mesh if "SM_" in name or "MI_" in name else texture if "T_" in name else cache,
    )
    assert not studio.files.check().ok
    assert ("mismatched" in str(studio.files.check())) == (len({cache, mesh, texture}) == 2)
    files = {file.read_bytes() for file in studio.editor.content.glob("UsdAssets/T_*")}
    night(studio)
    assert files <= {file.read_bytes() for file in studio.editor.content.glob("UsdAssets/T_*")}
    right, _ = as_if_fresh(studio, tmp_path / "fresh")
    assert all(studio.is_served(f"USD/{name}.usda") for name in "ab")
    for name in "ab":
        assert (f"USD/{name}.usda", studio.paint_of(name, "Geom")) in right
    assert not len(studio.cache.list(kind="adopted"))
    studio.editor.close()


@directory
@pytest.mark.parametrize("record", [*SIDES, None])
@pytest.mark.parametrize("cache", SIDES)
@pytest.mark.parametrize("edited", [False, True])
def test_a_record_that_both_branches_changed_heals_from_both_sides_digests(studio, record, cache, edited):
    studio.policy("+Stages=USD/a.usda", "LedgerDirectory=Ledger")

    def part(name, revision):
        studio.write(f"USD/parts/{name}.usda", f"#usda 1.0\n{stage_text.mesh(name, size=10 * len(name) + revision)}\n")

    def work(name):
        part(name, 1)
        studio.cache.warm()
        if edited and name == "right":
            studio.editor.edit_asset("/Game/UsdAssets/SM_right1")

    part("left", 0), part("right", 0)
    studio.write("USD/a.usda", "#usda 1.0\n(subLayers = [@./parts/left.usda@, @./parts/right.usda@])\n")
    studio.cache.warm()
    conflicts = Repository(studio).merge(
        lambda: work("left"), lambda: work("right"), lambda name: record if name.endswith(".json") else cache
    )
    assert any(name.endswith(".json") for name in conflicts)
    assert not studio.files.check().ok
    night(studio)
    kinds = {kind: share.entries for kind, share in studio.cache.status().shares.items() if share.entries}
    assert kinds == ({"current": 2, "edited": 1} if edited else {"current": 3})


@pytest.mark.parametrize("unreal_version", ["5.4"])
@pytest.mark.slow
def test_thirty_nights_stay_green_lose_nothing_and_stay_small(studio, tmp_path, days_pass):
    studio.policy("+Stages=USD/props*/*.usda", "+LatestStages=USD/set_v*.usda", "MaxAge=3d", "LedgerDirectory=Ledger")
    dice, repository, numbers = random.Random(7), Repository(studio), itertools.count(1)
    folder = ["props"]

    def publish(name):
        studio.write(f"USD/{folder[0]}/{name}.png", name * 500)
        studio.stage(name, next(numbers), texture=f"./{name}.png", file=f"{folder[0]}/{name}")

    def publish_a_set():
        layers = ", ".join(f"@./{folder[0]}/{name}.usda@" for name in dice.sample("abcdef", 2))
        studio.stage("Set", number := next(numbers), file=f"set_v{number:03}", extra="")
        file = studio.root / f"USD/set_v{number:03}.usda"
        file.write_text(file.read_text().replace("#usda 1.0\n", f"#usda 1.0\n(subLayers = [{layers}])\n"))

    def rename():
        (studio.root / "USD" / folder[0]).rename(studio.root / "USD" / (name := f"props{next(numbers)}"))
        folder[0] = name
        [publish(each) for each in "abcdef"]
        publish_a_set()

    def merge():
        first, second = dice.sample("abcdef", 2)
        ours, theirs = (lambda name=name: (publish(name), studio.cache.warm()) for name in (first, second))
        repository.merge(ours, theirs, lambda name: dice.choice(SIDES))

    def upgrade():
        studio.editor.restart(version="5.8")
        assert studio.cache.upgrade(apply=True).ok

    [publish(name) for name in "abcdef"]
    publish_a_set()
    events = [lambda: publish(dice.choice("abcdef")), publish_a_set, merge, rename, merge]
    for number in range(30):
        days_pass(1)
        (upgrade if number == 10 else events[number % 5])()
        night(studio)
        needed, size = as_if_fresh(studio, tmp_path / "fresh")
        assert {hash for _, hash in needed} <= studio.hashes()
        assert all(studio.is_served(stage, studio.cache.path) for stage in {stage for stage, _ in needed})
        assert studio.cache.status().bytes <= 1.2 * size, (number, studio.cache.status())
    studio.editor.close()
