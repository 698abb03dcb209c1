import contextlib
import os
import shutil
import sys
import time

import pytest

from studio import CACHE, directory
from usd_cache_persistence.project import content as module
from usd_cache_persistence.project import scan
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project

pytestmark = directory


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
    monkeypatch.setattr(module, "FINE_STEP_NS", 10**12)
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
