"""The headless engine on packages that real editors wrote. These skip without them."""

import json

import pytest

import fake_unreal
from fake_unreal.core.formats import real_package
from fake_unreal.core.formats.properties import TypeName
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.core.formats.summary import Section
from fake_unreal.standin import create_engine
from studio import SHARED, run_json, tree

CACHE_FILE = "UsdAssetCache.uasset"


def contents(folder):
    return {name: data for name, (_, data) in tree(folder).items()}


def files_in(plan):
    return {row["path"].partition(".")[0].removeprefix("/Game/") + ".uasset" for row in plan["remove"]}


@pytest.mark.parametrize("name", ["partitioned-5.5", "leftovers-5.6", "dangling-5.7"])
@pytest.mark.slow
def test_a_prune_deletes_exactly_what_the_plan_listed_and_undo_brings_it_back(name, copy_of_shared, tmp_path):
    root = copy_of_shared(f"projects/{name}")
    project_file = root / "Sample.uproject"
    project_file.write_text(json.dumps({**json.loads(project_file.read_text()), "EngineAssociation": "5.6"}))
    engine = {"UCP_ENGINE": str(create_engine(tmp_path / "UE", "5.6"))}
    run_json("install", cwd=root)
    before = tree(root / "Content")
    prune = ("cache", "prune", "--also", "unknown,untracked")

    plan = run_json(*prune, cwd=root)
    listed = files_in(plan)
    assert (plan["source"], len(listed & before.keys()) >= 5) == ("files", True)

    assert run_json(*prune, "--apply", cwd=root, env=engine)["source"] == "editor"
    after = tree(root / "Content")
    assert after.keys() == before.keys() - listed
    assert [file for file in after if after[file] != before[file]] == [CACHE_FILE]
    assert run_json("cache", "status", cwd=root)["entries"] == 0

    run_json("cache", "undo", cwd=root, env=engine)
    restored = contents(root / "Content")
    assert restored.keys() == before.keys()
    assert {file for file in before if restored[file] != before[file][1]} <= {CACHE_FILE}
    assert files_in(run_json(*prune, cwd=root)) & before.keys() == listed & before.keys()


@pytest.mark.parametrize("name", ["budgeted-5.3", "partitioned-5.5", "leftovers-5.6", "dangling-5.7"])
def test_a_project_loads_as_an_independent_reader_read_it(name, copy_of_shared):
    root = copy_of_shared(f"projects/{name}")
    expected = json.loads((SHARED / "packages/projects/expected.json").read_text())[name]
    budgeted = expected["class"] == "UsdAssetCache2"
    before = tree(root / "Content")
    editor = fake_unreal.install("5.4" if budgeted else "5.6", root, sandbox=False)
    unreal = editor.unreal
    cache = unreal.load_asset(expected["cache"])
    assert cache.get_num_assets() == expected["entries"]
    for entry in expected["first"]:
        assert cache.get_cached_asset(entry["hash"]).get_path_name() == entry["path"]
    (theirs,) = expected["stage_actors"]
    assert unreal.load_package(theirs["package"])
    (actor,) = [each for each in unreal.ObjectIterator(unreal.UsdStageActor) if "Default__" not in each.get_name()]
    assert (actor.get_package().get_name(), actor.root_layer.file_path) == (
        theirs["package"],
        theirs["root_layer"] or "",
    )
    assert actor.get_editor_property("usd_asset_cache" if budgeted else "asset_cache") == cache
    assert all(data.get_asset() for data in unreal.AssetRegistryHelpers.get_asset_registry().get_all_assets())
    editor.close()
    assert tree(root / "Content") == before


@pytest.fixture
def licensed(copy_of_shared):
    """Each package, with what an independent reader found in it."""
    folder = copy_of_shared("licensed")
    rows = json.loads((folder / "expected.json").read_text())
    return [(folder / row["repo"].replace("/", "+") / row["file"], row) for row in rows]


def test_tables_read_as_an_independent_reader_read_them(licensed):
    for file, expected in licensed:
        package = real_package.read_tables("/Game/Any", file)
        counts = [len(package.names), len(package.imports), len(package.exports)]
        assert counts == [expected["names"], expected["imports"], expected["exports"]], file
        assert (package.hard_references(), sorted(package.soft_packages)) == (
            expected["hard"],
            sorted(expected["soft"]),
        )
        assert [asset.class_path for asset in package.assets] == [asset[1] for asset in expected["assets"]]


def thumbnails(package):
    table = package.summary.offset(Section.THUMBNAILS)
    reader, images = package.reader_at(table), []
    for _ in reader.items() if table else ():
        _, _, image = reader.string(), reader.string(), package.reader_at(reader.int32())
        images.append((image.unpack("<2i"), image.take(image.int32())))
    return images


def test_a_rewrite_moves_every_offset_and_keeps_all_that_it_was_not_asked_to_change(licensed):
    for file, _ in licensed:
        old = real_package.read_whole("/Game/Any", file)
        rewriter = Rewriter(old)
        changed = next(export for export in old.exports if "ImportData" not in old.class_path_of(export))
        mesh = [("/Game/New", "/Script/CoreUObject.Package"), ("/Game/New.New", "/Script/Engine.StaticMesh")]
        value = rewriter.tables.reference(mesh).to_bytes(4, "little", signed=True) + rewriter.tables.soft_path("/A/B.B")
        rewriter.set_tag(changed, "Added", rewriter.encode_tag("Added", TypeName("MadeUpProperty"), value))
        new = real_package.RealPackage(old.name, rewriter.finish())

        assert new.hard_references() == sorted([*old.hard_references(), "/Game/New"]), file
        assert (new.soft_packages, new.assets) == ([*old.soft_packages, "/A/B"], old.assets)
        assert thumbnails(new) == thumbnails(old)
        differing = [was.name for was, now in zip(old.exports, new.exports) if old.data_of(was) != new.data_of(now)]
        assert differing == [changed.name]
        for section in (Section.BULK_DATA, Section.TRAILER):
            assert new.data[new.summary.offset(section) :] == old.data[old.summary.offset(section) :]
        flags = new.reader_at(new.reader_at(new.summary.offset(Section.REGISTRY)).int64())
        assert (len(flags.bits()), len(flags.bits())) == (len(new.imports), len(new.soft_packages))
