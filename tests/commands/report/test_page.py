import re
import shutil
import sys

import pytest

import usd_cache_persistence as ucp
from report_page import rows
from studio import SHARED, latest
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.commands.report import history, thumbnails
from usd_cache_persistence.commands.report import page as view

HOSTILE = "<img src=x onerror=window.owned=1><!--{{js}}"


def report(studio):
    return studio.cache.report().file.as_uri()


@latest
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such file name")
@pytest.mark.slow
def test_the_report_shows_space_plan_entries_and_history_and_names_stay_text(harbour, page):
    harbour.warm("b", "c", look="wood", size=50_000)
    harbour.cache.warm(harbour.stage("odd", file=HOSTILE, size=40_000))
    harbour.superseded()
    harbour.saved(f"</script>{HOSTILE}")
    harbour.editor.start_play()
    harbour.world.save("fresh")
    page.goto(report(harbour))
    assert "headless" in page.inner_text("#subtitle")
    assert page.locator("#table .rows .row").count() == 11

    sizes = [(entry.bytes, len(entry.stages) > 1) for entry in harbour.cache.list()]
    area = "tiles => tiles.reduce((sum, tile) => sum + tile.offsetWidth * tile.offsetHeight, 0)"
    drawn = page.eval_on_selector_all(".tile.shared", area) / page.eval_on_selector_all(".tile", area)
    assert drawn == pytest.approx(
        sum(size for size, shared in sizes if shared) / sum(size for size, _ in sizes), abs=0.04
    )
    page.locator(".tile.shared").first.click()
    assert page.inner_text("#table .rows .row").startswith("T_wood")
    page.click(".reason.remove")
    assert "superseded" in page.inner_text("#table .rows")
    assert page.inner_text("#count").startswith("1 entry")
    page.click("#filter")
    page.fill("#search", "onerror STATICMESH")
    assert HOSTILE in page.inner_text("#table .rows")

    page.click("#snapshots summary")
    assert "Gate.IsRaised: true -> false" in page.inner_text("details")
    assert f"</script>{HOSTILE}" in page.inner_text("#snapshots")
    assert (page.evaluate("window.owned"), page.locator("img").count()) == (None, 0)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


@latest
def test_an_empty_project_has_a_report_too(harbour, page):
    page.goto(report(harbour))
    assert "does not exist yet" in page.inner_text("#notes")


@pytest.mark.slow
def test_a_hundred_thousand_rows_put_only_those_in_view_on_the_page(page, tmp_path):
    words = ["StaticMesh", "current", "within the limits", *(f"USD/s{number}.usd" for number in range(2000))]
    rows = [
        [f"/Game/A/SM_{n:06}.SM_{n:06}", f"{n:040X}", 0, n + 1, [3 + n % 2000], 1, 0, 2, [], [], []]
        for n in range(100_000)
    ]
    cache = {"path": "/Game/C", "estimated": False, "maxSize": None, "rows": rows, "words": words}
    stages = [{"stage": name, "state": "warm", "bytes": 1, "own_bytes": 1, "files": []} for name in words[3:]]
    cache.update(details={}, formerStages={}, images={}, stages=stages, maps=[])
    check = {"findings": [], "notes": [], "caches": ["/Game/C"], "wholeProject": True}
    data = {"project": "P", "time": "", "headless": "", "answer": [], "cache": cache, "maps": [], "unreadable": []}
    data.update(check=check, revisions={"users": [], "assets": []}, caches=[])
    (tmp_path / "big.html").write_text(view.render(data), encoding="utf-8")
    page.goto((tmp_path / "big.html").as_uri())
    assert page.evaluate("document.querySelectorAll('*').length") < 1500
    assert page.inner_text("#table .rows .row").startswith("SM_099999")
    page.click("#table .head button:has-text('Asset')")
    assert page.inner_text("#table .rows .row").startswith("SM_000000")
    page.evaluate("document.querySelector('#table .scroll').scrollTop = 1e9")
    page.wait_for_selector("#table .rows >> text=SM_099999")
    page.fill("#search", "sm_0512")
    assert page.inner_text("#count").startswith("100 entries")


@pytest.mark.parametrize("name", ["budgeted-5.3", "partitioned-5.5", "leftovers-5.6", "dangling-5.7"])
@pytest.mark.slow
def test_a_real_projects_report_opens_with_no_engine(name, page, tmp_path):
    source = SHARED / "packages/projects" / name
    if not source.is_dir():
        pytest.skip("the real projects are not at hand")
    root = shutil.copytree(source, tmp_path / name, copy_function=shutil.copyfile)
    page.goto(ucp.report(project=root).file.as_uri())
    assert "from the project's files" in page.inner_text("#subtitle")
    assert page.inner_text("#count").startswith(f"{ucp.open_cache(project=root).status().entries} entries")
    assert page.locator(".tile").count()
    if name != "budgeted-5.3":
        page.fill("#search", "StaticMesh")
        assert "triangles" in page.inner_text("#table .rows")
        page.wait_for_function("[...document.images].every(image => image.naturalWidth) && document.images.length")
        page.fill("#search", "Texture2D textures/")
        assert re.search(r"\d+ . \d+", page.inner_text("#table .rows"))


@latest
def test_the_report_answers_by_keyboard_alone(studio, page):
    studio.warm("a", "b", look="wood", size=50_000)
    studio.warm("c")
    for name, stages in (("One", "ac"), ("Two", "b")):
        studio.editor.create_map(f"/Game/{name}", [studio.stage_actor(s, f"USD/{s}.usda") for s in stages])
    studio.editor.create_asset("/Game/Mine", uses=[studio.entry("c").path])
    studio.policy("+Stages=USD/*.usda")
    studio.stage("a", 1, look="wood")
    page.goto(report(studio))
    assert page.inner_text("section").startswith("The check fails: 1 error")
    assert all(
        finding.message.replace("`", "") in page.inner_text("#notes") for finding in studio.cache.check().findings
    )

    figures = [
        [s.stage, s.state, "3", format_size(s.bytes), format_size(s.own_bytes)] for s in studio.cache.stages().stages
    ]
    assert sorted(row[:5] for row in rows(page, "stages")) == sorted(figures)
    sizes = {name: {e.hash: e.bytes for e in studio.cache.list(stage=f"USD/{name}.usda")} for name in "abc"}
    own = format_size(sum(size for hash, size in sizes["b"].items() if hash not in sizes["a"]))
    assert rows(page, "maps")[1] == ["/Game/Two", "b.usda", "3", format_size(sum(sizes["b"].values())), own]
    assert {tile.get_attribute("title").split(":")[0] for tile in page.locator(".tile").all()} == {
        row[0] for row in figures
    }

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"The keyboard never reaches {selector}.")

    tab_to("#stages .head button")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert [row[0] for row in rows(page, "stages")] == ["USD/c.usda", "USD/b.usda", "USD/a.usda"]
    tab_to("#stages .scroll")
    page.keyboard.press("Enter")
    assert [row[0] for row in rows(page, "table")] == ["MI_cLook", "SM_c", "T_c"]
    for key in ("End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert all(
        text in page.inner_text("#asset") for text in ("keeps it (referenced by /Game/Mine)", "USD/c.usda", "/c")
    )
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert re.search(r"Needed by\s+SM_c", page.inner_text("#asset"))
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.matches('#table .scroll')")
    page.click("#filter")
    for text, count in (("/woodLook", "2 entries"), ("tex/wood.png", "4 entries")):
        page.fill("#search", text)
        assert page.inner_text("#count").startswith(count)


@latest
def test_control_characters_are_escaped_on_the_page_and_in_the_terminal(studio, page):
    said = str(studio.cache.warm(studio.stage("a", file="gpj\u202e\U0001f600")))
    page.goto(report(studio))
    page.click("#stages .rows .row")
    page.click("#table .rows .row")
    shown = page.evaluate("document.body.innerText + [...document.querySelectorAll('[title]')].map(each => each.title)")
    assert [("\u202e" in text, "gpj\\u202e\U0001f600" in text) for text in (shown, said)] == [(False, True)] * 2


@latest
def test_a_second_report_parses_only_the_snapshots_that_are_new_or_changed(harbour, mocker):
    first = harbour.saved().snapshot
    harbour.editor.start_play()
    for name in "abc":
        harbour.world.save(name)
    reads = mocker.spy(history, "read_payload")

    def look():
        reads.reset_mock()
        (found,) = history.histories(harbour.world.project, list(harbour.world.list()))
        return reads.call_count, [row.get("count", "problem" in row) for row in found["snapshots"]]

    count, rows = look()
    assert (count, rows[1] > 3, look()) == (4, True, (0, rows))
    harbour.world.save("d")
    assert look() == (2, [*rows, 0])
    first.file.write_bytes(first.file.read_bytes()[:-1])
    assert look()[1][:2] == [True, False]


def test_thumbnails_keep_to_their_budget(mocker):
    made = ({"image": "x" * size, "triangles": 1} for size in (3_000_000, 3_000_000, 1000))
    mocker.patch.object(thumbnails, "read_package", side_effect=made)
    assert [len(each.get("image", "")) for each in thumbnails.read_details("abc")] == [3_000_000, 0, 1000]
