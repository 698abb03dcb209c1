"""What the report says about a cache's assets, stages and levels, and about snapshots."""

import shutil

import pytest

from report_page import add_thumbnail, colour_on_screen, facts, figures, listed, open_asset, open_report, rows
from scene import LEVEL, bare_mesh
from studio import SHARED, both_caches, latest
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.commands.report import thumbnails

SECOND_PROP = """
def Mesh "Barrel" (prepend apiSchemas = ["MaterialBindingAPI"]) {
    point3f[] points = [(0, 0, 0), (7, 0, 0), (0, 1, 0)]
    rel material:binding = </Iron>
}
def Material "Iron" {
    def Shader "Texture" {
        asset inputs:file = @./tex/rust.png@
    }
}
"""


def forget_every_warm(studio):
    shutil.rmtree(studio.root / "Saved/USDCachePersistence/ledger")


def real_file(pattern):
    return next((SHARED / "packages").glob(pattern), None) or pytest.skip("the real packages are not at hand")


@latest
@pytest.mark.parametrize("image_type", ["jpeg", "png"])
def test_an_orange_material_is_shown_orange(studio, page, image_type):
    studio.warm("a")
    orange = (240, 120, 20)
    add_thumbnail(page, studio.file_of(studio.entry("a", "MaterialInstanceConstant")), orange, image_type)
    open_report(page, studio.root)
    assert colour_on_screen(page, page.locator("#table img")) == pytest.approx(orange, abs=6)
    open_asset(page, "MI_aLook")
    assert colour_on_screen(page, page.locator("#asset img")) == pytest.approx(orange, abs=6)


@latest
def test_the_trunk_of_a_real_tree_is_brown_and_not_blue(studio, page):
    tree = real_file("licensed/**/treeHighRound_treeHighRound.uasset")
    studio.warm("a")
    shutil.copyfile(tree, studio.editor.content / "UsdAssets" / tree.name)
    open_report(page, studio.root)
    open_asset(page, tree.stem)
    red, green, blue = colour_on_screen(page, page.locator("#asset img"), y=0.85)
    assert red > green > blue


@both_caches
@pytest.mark.parametrize("files_read", [0, thumbnails.MOST_FILES])
def test_searching_for_an_image_finds_the_stages_materials_and_meshes_that_use_it(
    studio, page, monkeypatch, files_read
):
    monkeypatch.setattr(thumbnails, "MOST_FILES", files_read)
    studio.repaint("rust")
    studio.warm("a", look="wood", extra=SECOND_PROP)
    studio.warm("b", look="wood")
    studio.warm("c")
    open_report(page, studio.root)

    def found(text):
        page.fill("#search", text)
        users = sorted(row[1] for row in rows(page, "table") if row[1] != "Texture2D")
        return users, sorted(page.locator("#stage-matches button").all_inner_texts())

    material, mesh = "MaterialInstanceConstant", "StaticMesh"
    assert found("Tex\\Wood.png") == ([material, mesh, mesh], ["USD/a.usda", "USD/b.usda"])
    assert not any("Barrel" in name or "Iron" in name or "rust" in name for name in listed(page))
    assert found("rust.png") == ([material, mesh], ["USD/a.usda"])
    assert not any("wood" in name for name in listed(page))
    page.click("#stage-matches button")
    assert len(listed(page)) == 6


@latest
def test_before_any_warm_an_image_is_found_by_the_files_alone(studio, page):
    studio.warm("a", "b")
    forget_every_warm(studio)
    open_report(page, studio.root)
    page.fill("#search", "tex/a.png")
    assert listed(page) == ["MI_aLook", "SM_a", "T_a"]


@latest
def test_the_history_has_the_changes_to_the_player_that_diff_shows(harbour, page):
    harbour.editor.start_play()
    for name, x in (("here", 1.0), ("there", 500.0)):
        harbour.place_player(x)
        harbour.world.save(name)
    (change,) = harbour.world.diff("here", "there").changes
    # The second report takes its comparisons from the first.
    for _ in range(2):
        open_report(page, harbour.root)
        page.click("summary:has-text('1 change')")
        assert page.inner_text("#snapshots ul") == f"Player.{change.property}: {change.before} -> {change.after}"


@latest
def test_a_long_list_of_referrers_says_how_many_more_there_are_and_shows_them(studio, page):
    studio.warm("a")
    mesh = studio.entry("a").path
    users = [f"/Game/Mine/A{number:02}" for number in range(25)]
    for user in users:
        studio.editor.create_asset(user, uses=[mesh])
    for name in ("First", "Second"):
        studio.editor.place_mesh("/Game/World", mesh, name=name, external=True)
    open_report(page, studio.root)
    open_asset(page, "SM_a")
    assert facts(page)["Referred to by"] == [*users[:20], "Show 6 more"]
    page.click("#asset .more")
    assert facts(page)["Referred to by"] == [*users, "/Game/World (2 actors)"]


@latest
def test_what_a_stage_used_in_an_earlier_revision_is_not_shared_with_it(studio, page):
    studio.warm("a", "b", look="wood")
    open_report(page, studio.root)
    assert "shared between stages" in figures(page)
    studio.warm("b", look="iron", revision=1)
    open_report(page, studio.root)
    assert "shared between stages" not in figures(page)
    assert page.locator(".tile.shared").count() == 0
    page.click("#figures button:has-text('no longer used')")
    assert listed(page) == ["SM_b"]
    page.click("#stages .row:has-text('b.usda')")
    assert listed(page) == ["MI_ironLook", "SM_b1", "T_iron"]
    page.click("#filter")
    open_asset(page, "T_wood")
    assert (facts(page)["Used by stages"], facts(page)["No longer used by"]) == (["USD/a.usda"], ["USD/b.usda"])


@latest
def test_a_stage_shares_nothing_with_the_version_that_it_has_replaced(studio, page):
    studio.policy("+LatestStages=USD/a_v*.usda")
    for version in (1, 2):
        studio.stage("a", revision=version, file=f"a_v{version}")
        assert studio.cache.warm().ok
    open_report(page, studio.root)
    assert "shared between stages" not in figures(page)
    page.click("#stages .row:has-text('replaced')")
    assert listed(page) == ["MI_aLook", "SM_a", "T_a"]


@latest
def test_before_any_warm_the_files_give_needs_and_the_sizes_of_levels(studio, page):
    studio.warm("a", "b")
    size_of_a = format_size(sum(entry.bytes for entry in studio.cache.list(stage="USD/a.usda")))
    size_of_b = format_size(sum(entry.bytes for entry in studio.cache.list(stage="USD/b.usda")))
    size_of_all = format_size(studio.cache.status().bytes)
    studio.editor.place_mesh("/Game/Placed", studio.entry("a").path)
    studio.editor.create_map("/Game/Staged", [studio.stage_actor("Set", "USD/b.usda")])
    forget_every_warm(studio)
    open_report(page, studio.root)
    assert rows(page, "maps") == [
        ["/Game/Staged", "b.usda", "up to 6", f"up to {size_of_all}", f"up to {size_of_b}"],
        ["/Game/Placed", "3", size_of_a, size_of_a],
    ]
    open_asset(page, "MI_aLook")
    assert (facts(page)["Needs"], facts(page)["Needed by"]) == (["T_a"], ["SM_a"])
    page.keyboard.press("Escape")
    page.click("#maps .row:has-text('Placed')")
    assert listed(page) == ["MI_aLook", "SM_a", "T_a"]


def test_a_real_project_that_was_never_warmed_has_needs_and_a_size_for_its_level(page, tmp_path):
    root = shutil.copytree(real_file("projects/dangling-5.7"), tmp_path / "Real", copy_function=shutil.copyfile)
    open_report(page, root)
    assert rows(page, "maps") == [["/Game/LoverHouse", "lover house.usdc", "up to 74", *["up to 6.4 MB"] * 2]]
    open_asset(page, "MI_Material_021")
    assert facts(page)["Needs"] == ["T_folklore_room"]


@latest
@pytest.mark.parametrize("width", [400, 1240])
def test_a_long_name_can_be_read_whole_and_never_widens_the_page(harbour, page, width):
    name = "Very" + "Long" * 20
    stage = harbour.stage(name)
    harbour.cache.warm(stage)
    harbour.editor.create_map(LEVEL, [harbour.stage_actor("Set", stage)])
    harbour.saved(name)
    page.set_viewport_size({"width": width, "height": 800})
    open_report(page, harbour.root)

    def is_readable(selector):
        text = page.locator(selector, has_text=name).last
        return text.count() and text.evaluate("node => node.scrollWidth <= node.clientWidth")

    for table in ("stages", "maps", "table"):
        page.focus(f"#{table} .scroll")
        assert is_readable(f"#{table} + .caption"), table
    page.hover("#table .row:has-text('MI_')")
    assert f"MI_{name}Look" in page.inner_text("#table + .caption")
    page.hover(".tile")
    assert is_readable("#treemap-caption")
    assert is_readable(".snapshot span")
    assert page.evaluate("document.documentElement.scrollWidth") == width


@latest
def test_the_treemaps_box_for_the_rest_has_a_label(studio, page):
    meshes = "".join(bare_mesh(f"Rock{number}", number + 1) for number in range(50))
    studio.cache.warm(studio.write("USD/rocks.usda", f"#usda 1.0\n{meshes}"))
    forget_every_warm(studio)
    open_report(page, studio.root)
    assert "The other 10 assets of class StaticMesh" in page.inner_text("#legend")
    page.click(".tile:has-text('The other 10 assets')")
    assert page.inner_text("#count").startswith("10 entries")
