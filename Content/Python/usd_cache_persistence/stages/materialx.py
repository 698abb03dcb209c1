"""The files that a MaterialX document names. Without its MaterialX plugin, USD lists none of them."""

from __future__ import annotations

import os
import re
from html.parser import HTMLParser

_SEARCH_VARIABLES = ("MATERIALX_SEARCH_PATH", "PXR_MTLX_PLUGIN_SEARCH_PATHS", "PXR_MTLX_STDLIB_SEARCH_PATHS")
# A token that is filled in for each piece of geometry or each frame, so that the name is not that of a file.
_SUBSTITUTED = re.compile(r"<(?!UDIM>|UVTILE>)\w+>|\[\w+\]|\{\w+\}")


def places_of(name: str, document: str) -> list[str]:
    """Return the places where MaterialX looks for a file that a document names, in order."""
    folders = [os.path.dirname(document)]
    for variable in _SEARCH_VARIABLES:
        folders += filter(None, os.environ.get(variable, "").split(os.pathsep))
    return [os.path.normpath(os.path.join(folder, name.replace("\\", "/"))) for folder in folders]


class Document(HTMLParser):
    """The images and the includes of one .mtlx file.

    It is read as HTML because MaterialX writes `<UDIM>` unescaped and leaves `xi:` undeclared, which no XML parser
    accepts.
    """

    def __init__(self, file: str) -> None:
        super().__init__()
        self.images: list[str] = []
        self.includes: list[str] = []
        # The `fileprefix` in force in each element that is open.
        self._prefixes = [""]
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            # Up to Python 3.13, the parser asserts on a marked section that it does not know.
            self.feed(stream.read().replace("<![", "<!"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        prefix = attributes.get("fileprefix", self._prefixes[-1])
        self._prefixes.append(prefix)
        value = attributes.get("value", "")
        if attributes.get("type") == "filename" and value and not _SUBSTITUTED.search(value):
            self.images.append(prefix + value)
        elif tag.endswith("include") and attributes.get("href"):
            self.includes.append(attributes["href"])

    def handle_endtag(self, tag: str) -> None:
        if len(self._prefixes) > 1:
            self._prefixes.pop()
