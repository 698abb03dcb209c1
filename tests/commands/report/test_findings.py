"""The top of the report: what is wrong, the commands that mend it, earlier revisions, and the project's caches."""

import shlex
import shutil
import sys

import pytest

import usd_cache_persistence as ucp
from report_page import add_thumbnail, colour_on_screen, copied, figures, listed, open_report
from scene import LEVEL, bare_mesh, package
from studio import CACHE, latest
from usd_cache_persistence.base.shell import Shell, quoted
from usd_cache_persistence.cli import main as cli

pytestmark = latest
OTHER = "/Game/Other"


def messages(page):
    return [text.rpartition(" ")[0] for text in page.locator(".finding p").all_inner_texts()]


def as_shown(finding):
    """The page sets a command in another typeface, in place of its backticks."""
    return finding.message.replace("`", "")


@pytest.fixture
def two_caches(studio):
    """The default cache is sound. The other has a stale stage, and a level names a third that is gone."""
    studio.policy("+Stages=USD/a.usda", f"[Cache {OTHER}]", "+Stages=USD/b.usda")
    studio.warm("a")
    ucp.open_cache(OTHER).warm(studio.stage("b"))
    ucp.open_cache("/Game/Gone").warm(studio.instanced("rock"))
    studio.editor.create_map(LEVEL, [studio.stage_actor("Set", "USD/rock.usda", "/Game/Gone")])
    (studio.editor.content / "Gone.uasset").unlink()
    studio.stage("b", revision=1)
    return studio


def test_the_findings_are_those_of_check_for_every_cache_and_for_the_project(two_caches, page):
    findings = two_caches.files.check().findings
    assert {"stale", "missing-cache"} <= {finding.code for finding in findings}
    open_report(page, two_caches.root)
    assert page.inner_text("section").startswith("The check fails")
    assert sorted(messages(page)) == sorted(map(as_shown, findings))
    assert "its 2 USD caches" in page.inner_text("#scope")


def test_the_report_of_a_named_cache_has_only_its_findings_and_says_so(two_caches, page):
    open_report(page, two_caches.root, CACHE)
    assert (page.inner_text("#verdict"), messages(page)) == ("The check passes", [])
    assert f"only {CACHE}" in page.inner_text("#scope")
    assert OTHER in page.inner_text("#caches")


def test_the_other_caches_are_listed_each_with_the_command_for_its_report(two_caches, page):
    open_report(page, two_caches.root)
    other = page.locator(".cache", has_text=OTHER)
    assert f"{ucp.open_cache(OTHER).status().entries} entries" in other.inner_text()
    assert "the default" in page.locator(".cache", has_text=CACHE).inner_text()
    assert copied(page, other) == f"ucp report --cache {OTHER}"


def test_a_default_cache_that_nobody_uses_gives_way_to_one_that_exists(studio, page):
    for cache in (OTHER, "/Game/Third"):
        ucp.open_cache(cache).warm(studio.stage("a"))
    open_report(page, studio.root)
    assert (page.inner_text("#cache-name"), listed(page)) == (f"Inside {OTHER}", ["MI_aLook", "SM_a", "T_a"])


def test_mismatched_entries_have_a_figure(studio, page):
    studio.warm("a", "b")
    shutil.copyfile(studio.file_of(studio.entry("b")), studio.file_of(studio.entry("a")))
    open_report(page, studio.root)
    assert figures(page)["mismatched, leading to the wrong asset"] == "1 entry"
    page.click("#figures button:has-text('mismatched')")
    assert listed(page) == ["SM_a"]


def test_one_click_copies_a_remedy_that_clears_its_finding_in_the_readers_shell(studio, page):
    name = "it's $(a) 100% & more" if sys.platform == "win32" else "it's $(a) 100% <img src=x> `b`"
    stage = studio.stage("a", file=name)
    studio.cache.warm(stage)
    studio.stage("a", revision=1, file=name)
    (finding,) = studio.files.check().findings
    open_report(page, studio.root)
    (message,) = messages(page)
    assert (message.replace("`", ""), page.locator("img").count()) == (as_shown(finding), 0)
    assert message.count("`b`") == finding.message.count("`b`")

    lines = {}
    for shell in Shell:
        page.select_option("#shell", shell.name)
        lines[shell] = copied(page, page.locator(".finding"))
    assert lines == {shell: f"ucp cache warm {quoted(stage, shell)}" for shell in Shell}
    assert len(set(lines.values())) == 3

    assert studio.cache.warm(shlex.split(lines[Shell.POSIX])[3]).ok
    assert studio.files.check().findings == []


def test_the_commands_of_a_headless_report_stay_in_its_sandbox(studio, page, tmp_path):
    studio.policy("+Stages=USD/*.usda")
    studio.stage("a")
    studio.editor.close()
    options = ["--project", str(studio.root)]
    file = tmp_path / "report.html"
    assert cli.execute(["--headless", "5.8", "report", "--output", str(file), *options]).exit_code == 0
    page.goto(file.as_uri())
    command = copied(page, page.locator(".finding", has_text="never-warmed"))
    assert command == "ucp --headless 5.8 cache warm USD/a.usda"
    assert cli.execute([*command.split()[1:], *options]).exit_code == 0
    assert cli.execute(["--headless", "5.8", "cache", "check", *options]).exit_code == 0
    assert not (studio.root / "Content/UsdAssetCache.uasset").exists()


def test_the_shell_is_at_first_that_of_the_machine_that_reads_the_page(studio, browser):
    studio.policy("+Stages=USD/*.usda")
    studio.stage("a", file="it's")
    chosen = {}
    for system in ("Windows NT 10.0", "Macintosh"):
        page = browser.new_page(offline=True, user_agent=f"Mozilla/5.0 ({system})")
        open_report(page, studio.root)
        chosen[system] = page.input_value("#shell")
        page.close()
    assert chosen == {"Windows NT 10.0": "POWERSHELL", "Macintosh": "POSIX"}


def test_many_findings_of_one_code_leave_room_for_the_others_and_fix_is_offered(studio, page):
    studio.policy("+Stages=USD/*.usda")
    studio.warm("a")
    for number in range(10):
        studio.stage(f"new{number}")
    studio.editor.create_asset("/Game/UsdAssets/SM_Mine")
    open_report(page, studio.root)
    assert page.locator(".finding .code").all_inner_texts() == [*["never-warmed"] * 3, "untracked"]
    assert ["Your decision" in text for text in page.locator(".finding").all_inner_texts()] == [False] * 3 + [True]
    page.click("text=Show 7 more like this")
    assert len(messages(page)) == 11
    assert page.inner_text("#fix").startswith("10 of these")
    assert copied(page, page.locator("#fix")) == "ucp cache fix --apply"
    assert not page.is_visible("#shell")


def test_each_level_with_an_earlier_revision_shows_the_old_thumbnail_beside_the_new(scene, page):
    scene.publish()
    old = scene.mesh
    scene.editor.place_mesh(LEVEL, old)
    for name in ("First", "Second"):
        scene.editor.place_mesh("/Game/Maps/Open", old, name=name, external=True)
    scene.publish(shape=2)
    new = scene.mesh
    red, blue = (250, 0, 0), (0, 0, 250)
    add_thumbnail(page, scene.package_file(old), red)
    add_thumbnail(page, scene.package_file(new), blue)
    open_report(page, scene.root)

    assert page.locator(".revision-user h3").all_inner_texts() == [LEVEL, "/Game/Maps/Open"]
    for level, node in zip((LEVEL, "/Game/Maps/Open"), page.locator(".revision-user").all()):
        left, right = node.locator("img").all()
        assert colour_on_screen(page, left) == pytest.approx(red, abs=8)
        assert colour_on_screen(page, right) == pytest.approx(blue, abs=8)
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert left.bounding_box()["x"] < right.bounding_box()["x"]
        assert [text.strip() for text in node.locator("figcaption").all_inner_texts()] == ["SM_Crate", "SM_Crate1"]
        assert copied(page, node) == f"ucp cache relink {level} --apply"
    assert not page.is_visible("#about-thumbnails")


def test_the_command_beside_a_level_relinks_its_actors_and_the_section_goes(scene, page):
    scene.publish()
    scene.editor.place_mesh(LEVEL, scene.mesh, external=True)
    scene.publish(shape=2)
    open_report(page, scene.root)
    assert page.inner_text(".pair").count("No thumbnail") == 2
    assert page.is_visible("#about-thumbnails")
    level = shlex.split(copied(page, page.locator(".revision-user")))[3]
    assert scene.cache.relink(level, apply=True).ok
    open_report(page, scene.root)
    assert page.locator("#revisions").count() == 0


@pytest.mark.parametrize("obstacle", ["its prim is gone", "pinned"])
def test_a_revision_that_cannot_be_relinked_says_why_and_has_no_command(scene, page, obstacle):
    scene.publish(extra=bare_mesh("Lid", 5))
    lid = scene.generated("/Lid", "StaticMesh")
    scene.editor.place_mesh(LEVEL, lid)
    if obstacle == "pinned":
        scene.cache.pin(package(lid))
    scene.publish(extra=bare_mesh("Lid", 6) if obstacle == "pinned" else "")
    open_report(page, scene.root)
    assert obstacle in page.inner_text(".pair")
    assert page.locator("#revisions .copy").count() == 0


def test_the_earlier_revisions_of_another_cache_are_shown_too(studio, page):
    studio.warm("a")
    other = ucp.open_cache(OTHER)
    other.warm(studio.stage("b"))
    (mesh,) = other.list(stage="USD/b.usda", class_name="StaticMesh")
    studio.editor.place_mesh(LEVEL, mesh.path)
    other.warm(studio.stage("b", revision=1))
    open_report(page, studio.root)
    assert copied(page, page.locator(".revision-user")) == f"ucp cache relink {LEVEL} --apply --cache {OTHER}"
