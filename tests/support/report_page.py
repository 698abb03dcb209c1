"""Using the report in a browser, and giving packages the thumbnails that only an editor with a window renders."""

import base64
import struct

import usd_cache_persistence as ucp
from fake_unreal.core.formats.binary import int32, string
from fake_unreal.core.formats.summary import Section, Summary

_PAINT = """([type, colour]) => {
    const canvas = Object.assign(document.createElement("canvas"), {width: 16, height: 16});
    Object.assign(canvas.getContext("2d"), {fillStyle: colour}).fillRect(0, 0, 16, 16);
    return canvas.toDataURL(`image/${type}`).split(",")[1];
}"""
_PIXEL = """async ([png, x, y]) => {
    const image = Object.assign(new Image(), {src: `data:image/png;base64,${png}`});
    await image.decode();
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    return [...context.getImageData(x * image.width, y * image.height, 1, 1).data.slice(0, 3)];
}"""


def open_report(page, root, cache=None):
    """Write the report from a project's files, and open it."""
    result = ucp.open_cache(cache, project=root).report() if cache else ucp.report(project=root)
    page.goto(result.file.as_uri())


def rows(page, table):
    return [row.split("\n") for row in page.locator(f"#{table} .rows .row").all_inner_texts()]


def listed(page):
    """The names in the list of entries."""
    return sorted(row[0] for row in rows(page, "table"))


def figures(page):
    """Each figure, by its label."""
    return {text.split("\n")[1]: text.split("\n")[0] for text in page.locator("#figures button").all_inner_texts()}


def open_asset(page, name):
    page.keyboard.press("Escape")
    page.fill("#search", f".{name}")
    page.locator("#table .rows .row").get_by_text(name, exact=True).click()


def facts(page):
    """The lines of the open asset's dialog, by their term."""
    terms = page.locator("#asset dt").all_inner_texts()
    return dict(zip(terms, (text.split("\n") for text in page.locator("#asset dd").all_inner_texts())))


def copied(page, box):
    """Click a command's button, and return what a paste then gives."""
    box.locator(".copy").click()
    page.evaluate("document.body.append(Object.assign(document.createElement('textarea'), {id: 'pasted'}))")
    page.press("#pasted", "ControlOrMeta+V")
    text = page.input_value("#pasted")
    page.evaluate("document.getElementById('pasted').remove()")
    return text


def colour_on_screen(page, image, x=0.5, y=0.5):
    """Red, green and blue at a point of an element, as the browser drew it."""
    return page.evaluate(_PIXEL, [base64.b64encode(image.screenshot()).decode(), x, y])


def add_thumbnail(page, file, colour, image_type="jpeg"):
    """Give a package a thumbnail of one colour, stored as the engine does, with red and blue swapped.

    The header is made to take in the whole file, so only the plugin's reader can open the package afterwards.
    """
    red, green, blue = colour
    image = base64.b64decode(page.evaluate(_PAINT, [image_type, f"rgb({blue} {green} {red})"]))
    data = bytearray(file.read_bytes())
    offsets = Summary(bytes(data)).offsets
    image_offset = len(data)
    data += int32(16, -16 if image_type == "jpeg" else 16, len(image)) + image
    struct.pack_into("<i", data, offsets[Section.THUMBNAILS].position, len(data))
    data += int32(1) + string("Object") + string(file.stem) + int32(image_offset)
    struct.pack_into("<i", data, offsets[Section.EXPORT_DATA].position, len(data))
    file.write_bytes(data)
