import contextlib
import errno
import os
import shutil
import sys
import time

import pytest

from studio import CACHE, directory
from usd_cache_persistence.base import change_time
from usd_cache_persistence.formats.summary import Problem
from usd_cache_persistence.project import content as module
from usd_cache_persistence.project import index, scan
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project

pytestmark = directory
TEXTURE = "/Game/UsdAssets/T_a"


@pytest.fixture
def read(studio, mocker):
    """Returns a new look at the project, and the names of the files that it had to read."""
    studio.warm("a")
    spy = mocker.spy(scan, "read_row")

    def look(**options):
        time.sleep(0.03)
        spy.reset_mock()
        content = Content(Project.at(studio.root / "Project.uproject"), **options)
        assert content.notable
        return content, sorted(os.path.basename(call.args[0]) for call in spy.call_args_list)

    return look


def test_only_what_changed_is_read_again(studio, read):
    assert len(read()[1]) == 4
    content, files = read()
    assert (files, content.get("/game/usdassets/sm_A").class_name) == ([], "StaticMesh")
    assert content.referencers("/Game/UsdAssets/T_a") == [CACHE, "/Game/UsdAssets/MI_aLook"]
    written = content.index_file.stat().st_mtime_ns
    studio.editor.create_asset("/Game/Props/Mine", uses=["/Game/UsdAssets/T_a"])
    studio.editor.edit_asset("/Game/UsdAssets/SM_a")
    (studio.editor.content / "UsdAssets/MI_aLook.uasset").unlink()
    content, files = read()
    assert files == ["Mine.uasset", "SM_a.uasset"]
    assert content.referencers("/Game/UsdAssets/T_a") == [CACHE, "/Game/Props/Mine"]
    assert content.index_file.stat().st_mtime_ns != written
    shutil.rmtree(studio.editor.content / "Props")
    assert read()[0].referencers("/Game/UsdAssets/T_a") == [CACHE]


def test_a_file_written_within_the_clocks_last_step_is_not_trusted(studio, read, monkeypatch):
    monkeypatch.setattr(change_time, "FINE_STEP_NS", 10**12)
    assert len(read()[1]) == len(read()[1]) == 4


def test_a_lost_or_damaged_index_or_none_that_can_be_written_gives_the_same_answers(studio, read):
    content, _ = read()
    file, whole, expected = content.index_file, content.index_file.read_bytes(), content.under("/Game")
    for at in range(0, len(whole), 37):
        for damaged in (whole[:at], whole[:at] + b"7" + whole[at + 1 :]):
            file.write_bytes(damaged)
            assert Content(Project.at(studio.root / "Project.uproject")).under("/Game") == expected
    shutil.rmtree(file.parent)
    file.parent.write_text("not a folder")
    assert read()[0].under("/Game") == expected


def test_plugins_content_counts_under_its_own_name(studio, read, tmp_path):
    studio.editor.create_asset("/Game/Mine", uses=["/Game/UsdAssets/T_a"])
    mine = studio.editor.content / "Mine.uasset"
    studio.write("Project.uproject", '{"AdditionalPluginDirectories": ["../Shared"]}')
    for folder in ("Plugins/Group/Folder", "../Shared/Far"):
        studio.write(f"{folder}/{folder[-3:].title()}.uplugin", "{}")
        studio.write(f"{folder}/Content/In/Mine.UASSET", mine.read_bytes())
    mine.unlink()
    assert {"/Der/In/Mine", "/Far/In/Mine"} < set(read()[0].referencers("/Game/UsdAssets/T_a"))


@pytest.fixture
def add_plugin(studio):
    """Returns a function that writes a plugin whose one asset uses the cached texture."""
    studio.warm("a")
    studio.editor.create_asset("/Game/Mine", uses=[TEXTURE])
    mine = studio.editor.content / "Mine.uasset"
    data = mine.read_bytes()
    mine.unlink()

    def add(folder, descriptor="{}", content="Content", asset="Mine"):
        studio.write(f"{folder}/Props.uplugin", descriptor)
        return studio.write(f"{folder}/{content}/{asset}.uasset", data)

    return add


def look_at(studio):
    return Content(Project.at(studio.root / "Project.uproject"))


@pytest.mark.parametrize(
    "folder",
    [
        "Plugins/GameFeatures/Season",
        "Mods/Props",
        "mods/Group/Props",
        "Platforms/Switch/Plugins/Props",
        "Restricted/NotForLicensees/Plugins/Props",
        "Restricted/NoRedist/Platforms/PS5/Plugins/Group/Props",
        "Restricted/NoRedist/Restricted/Inner/Plugins/Props",
        "../By The Descriptor/Props",
        "../By The Variable",
    ],
)
def test_a_plugin_counts_wherever_the_engine_would_find_it(studio, add_plugin, monkeypatch, folder):
    studio.write("Project.uproject", r'{"AdditionalPluginDirectories": ["Absent", "..\\By The Descriptor"]}')
    monkeypatch.setenv("UE_ADDITIONAL_PLUGIN_PATHS", str(studio.root.parent / "By The Variable"))
    file = add_plugin(folder, content="content")
    content = look_at(studio)
    assert "/Props/Mine" in content.referencers(TEXTURE)
    assert os.path.samefile(content.get("/props/mine").file, file)
    assert [saved.package for saved in content.notable] == [CACHE]


def test_of_two_plugins_of_one_name_the_higher_version_is_mounted_and_the_references_of_both_count(studio, add_plugin):
    add_plugin("Plugins/Old", '{"FileVersion": 3, "Version": 1}', asset="OnlyInOld")
    new = add_plugin("Mods/New", '{"FileVersion": 3, "Version": 2}')
    studio.write("Plugins/Old/Content/Cache.uasset", (studio.editor.content / "UsdAssetCache.uasset").read_bytes())
    studio.write("Plugins/Old/Content/Broken.uasset", "?")
    content = look_at(studio)
    assert {"/Props/Mine", "/Props~2/OnlyInOld"} < set(content.referencers(TEXTURE))
    assert os.path.samefile(content.place_of("/Props"), new.parent)
    assert [saved.package for saved in content.notable] == [CACHE, "/Props~2/Broken"]


def test_a_plugin_that_is_reached_twice_counts_once(studio, add_plugin):
    studio.write("Project.uproject", '{"AdditionalPluginDirectories": ["Plugins/"]}')
    add_plugin("Plugins/Props")
    assert [name for name in look_at(studio).referencers(TEXTURE) if "Props" in name] == ["/Props/Mine"]


@pytest.mark.parametrize(
    ("denied", "package"),
    [
        ("Plugins", "/Plugins/*"),
        ("Plugins/Props", "/Plugins/Props/*"),
        ("Platforms", "/Platforms/*"),
        ("Restricted/NoRedist", "/Restricted/NoRedist/*"),
        ("Plugins/Props/Content", "/Props/*"),
        ("Content/UsdAssets", "/Game/UsdAssets/*"),
    ],
)
def test_a_folder_that_can_be_neither_listed_nor_looked_at_is_unreadable(studio, add_plugin, mocker, denied, package):
    for folder in ("Plugins/Props", "Platforms/Mac/Plugins/Props", "Restricted/NoRedist/Plugins/Props"):
        add_plugin(folder)
    assert [saved.package for saved in look_at(studio).notable] == [CACHE]

    def denying(function):
        def call(path, *more, **keywords):
            if os.path.normpath(str(path)) == str(studio.root / denied):
                raise PermissionError(errno.EACCES, "Permission denied", path)
            return function(path, *more, **keywords)

        return call

    # An administrator may list anything, so the refusal is simulated.
    mocker.patch("os.scandir", denying(os.scandir))
    mocker.patch("os.open", denying(os.open))
    mocker.patch("os.stat", denying(os.stat))
    (hidden,) = [saved for saved in look_at(studio).notable if saved.problem]
    assert (hidden.package, hidden.cause) == (package, scan.NoAccess.FOLDER)
    assert hidden.problem == "not listed (Permission denied)"
    mocker.stopall()
    assert [saved.package for saved in look_at(studio).notable] == [CACHE]


def test_a_package_cut_at_any_point_is_unreadable_or_still_shows_its_references(studio):
    studio.warm("a")
    file = studio.editor.content / "UsdAssets/MI_aLook.uasset"
    whole, outcomes = file.read_bytes(), set()
    for size in range(0, len(whole), 41):
        file.write_bytes(whole[:size])
        saved = look_at(studio).get("/Game/UsdAssets/MI_aLook")
        outcomes.add((saved.cause, TEXTURE in saved.references))
    assert outcomes == {(Problem.DAMAGED, False), (Problem.DAMAGED, True)}


def test_a_package_that_has_lost_only_its_end_is_damaged_and_keeps_its_references(studio):
    studio.warm("a")
    file = studio.editor.content / "UsdAssets/MI_aLook.uasset"
    # A real editor names its branch in the header, and ends the file with the bytes that it starts with.
    data = file.read_bytes().replace(b"Headless\0", b"++UE5+Re\0")
    file.write_bytes(data + data[:4])
    assert look_at(studio).get("/Game/UsdAssets/MI_aLook").cause is None
    file.write_bytes(data + data[:3])
    (damaged,) = [saved for saved in look_at(studio).notable if saved.cause is Problem.DAMAGED]
    assert (damaged.package, TEXTURE in damaged.references) == ("/Game/UsdAssets/MI_aLook", True)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_linked_folder_is_followed_but_not_in_a_circle(studio, read, tmp_path):
    (studio.editor.content / "UsdAssets").rename(tmp_path / "elsewhere")
    (studio.editor.content / "UsdAssets").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(studio.editor.content)
    (tmp_path / "elsewhere/broken.uasset").symlink_to("nowhere")
    assert len(read()[0].under("/Game")) == 4


def test_a_large_first_scan_shows_progress_and_shares_the_work_among_processes(studio, read, monkeypatch):
    expected, steps = read(worth_keeping=9)[0].under("/Game"), []
    monkeypatch.setattr(scan, "SHARE", 2)
    monkeypatch.setattr(module, "MANY", 2)
    content, here = read(cores=2, watch=lambda title: contextlib.nullcontext(lambda *step: steps.append(step[:2])))
    assert (content.under("/Game"), here, steps) == (expected, [], [(0, 4), (2, 4)])


@pytest.mark.parametrize("folder", ["Mods/Props", "Platforms/Switch/Plugins/Props"])
def test_a_prune_keeps_the_file_of_what_only_such_a_plugin_uses(studio, folder):
    old = studio.superseded()
    assert [row.hash for row in studio.files.plan_prune().remove] == [old.hash]
    studio.editor.create_asset("/Game/Mine", uses=[old.path])
    mine = studio.editor.content / "Mine.uasset"
    studio.write(f"{folder}/Props.uplugin", '{"CanContainContent": true}')
    studio.write(f"{folder}/Content/Mine.uasset", mine.read_bytes())
    mine.unlink()
    studio.editor.restart()
    assert list(studio.files.plan_prune().remove) == []
    studio.cache.plan_prune().apply()
    assert studio.file_of(old).exists()


def test_an_index_of_an_earlier_format_is_written_again(studio, read, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(index, "FORMAT", index.FORMAT._replace(version=3))
        read()
    assert len(read()[1]) == 4
    assert read()[1] == []
