import shutil
import sys

import pytest

import usd_cache_persistence as ucp
from studio import SHARED, latest
from usd_cache_persistence.commands.report import page as view

HOSTILE = "<img src=x onerror=window.owned=1><!--{{js}}"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def report(studio):
    return studio.cache.report().file.as_uri()


@latest
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such file name")
def test_the_report_shows_space_plan_entries_and_history_and_names_stay_text(harbour, page):
    harbour.warm("b", "c", look="wood", size=50_000)
    harbour.cache.warm(harbour.stage("odd", file=HOSTILE, size=40_000))
    harbour.superseded()
    harbour.saved(f"</script>{HOSTILE}")
    harbour.editor.start_play()
    harbour.world.save("fresh")
    page.goto(report(harbour))
    assert "headless" in page.inner_text("#subtitle")
    assert page.locator("#rows .row").count() == 11

    sizes = [(entry.bytes, len(entry.stages) > 1) for entry in harbour.cache.list()]
    area = "tiles => tiles.reduce((sum, tile) => sum + tile.offsetWidth * tile.offsetHeight, 0)"
    drawn = page.eval_on_selector_all(".tile.shared", area) / page.eval_on_selector_all(".tile", area)
    assert drawn == pytest.approx(
        sum(size for size, shared in sizes if shared) / sum(size for size, _ in sizes), abs=0.04
    )
    page.locator(".tile.shared").first.click()
    assert page.inner_text("#rows .row").startswith("T_wood")
    page.click(".reason.remove")
    assert "superseded" in page.inner_text("#rows")
    assert page.inner_text("#count").startswith("1 entry")
    page.click("#filter")
    page.fill("#search", "onerror STATICMESH")
    assert HOSTILE in page.inner_text("#rows")

    page.click("summary")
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


def test_a_hundred_thousand_rows_put_only_those_in_view_on_the_page(page, tmp_path):
    words = ["StaticMesh", "current", "within the limits", *(f"USD/s{number}.usd" for number in range(2000))]
    rows = [[f"/Game/A/SM_{n:06}.SM_{n:06}", f"{n:040X}", 0, n + 1, [3 + n % 2000], 1, 0, 2] for n in range(100_000)]
    cache = {"path": "/Game/C", "estimated": False, "maxSize": None, "notes": [], "rows": rows, "words": words}
    data = {"project": "P", "time": "", "headless": "", "cache": cache, "maps": [], "unreadable": []}
    (tmp_path / "big.html").write_text(view.render(data), encoding="utf-8")
    page.goto((tmp_path / "big.html").as_uri())
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    assert page.inner_text("#rows .row").startswith("SM_099999")
    page.click("#head button:has-text('Asset')")
    assert page.inner_text("#rows .row").startswith("SM_000000")
    page.evaluate("document.getElementById('scroll').scrollTop = 1e9")
    page.wait_for_selector("#rows >> text=SM_099999")
    page.fill("#search", "sm_0512")
    assert page.inner_text("#count").startswith("100 entries")


@pytest.mark.parametrize("name", ["budgeted-5.3", "partitioned-5.5", "leftovers-5.6", "dangling-5.7"])
def test_a_real_projects_report_opens_with_no_engine(name, page, tmp_path):
    source = SHARED / "packages/projects" / name
    if not source.is_dir():
        pytest.skip("the real projects are not at hand")
    root = shutil.copytree(source, tmp_path / name, copy_function=shutil.copyfile)
    page.goto(ucp.report(project=root).file.as_uri())
    assert "from the project's files" in page.inner_text("#subtitle")
    assert page.inner_text("#count").startswith(f"{ucp.open_cache(project=root).status().entries} entries")
    assert page.locator(".tile").count()
