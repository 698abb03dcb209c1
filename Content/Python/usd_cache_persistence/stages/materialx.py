"""The files that a MaterialX document names. Without its MaterialX plugin, USD lists none of them."""

from __future__ import annotations

import os
import re
from html.parser import HTMLParser

_SEARCH_VARIABLES = ("MATERIALX_SEARCH_PATH", "PXR_MTLX_PLUGIN_SEARCH_PATHS", "PXR_MTLX_STDLIB_SEARCH_PATHS")
# Filled in for each piece of geometry or each frame, so the name is not that of a file.
_SUBSTITUTED = re.compile(r"<(?!UDIM>|UVTILE>)\w+>|\[\w+\]|\{\w+\}")


def search_path() -> list[str]:
    return [place for name in _SEARCH_VARIABLES for place in os.environ.get(name, "").split(os.pathsep) if place]


class Document(HTMLParser):
    """MaterialX writes `<UDIM>` unescaped and leaves `xi:` undeclared, which no XML parser takes."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self.images: list[str] = []
        self.includes: list[str] = []
        self._prefixes = [""]
        with open(file, encoding="utf-8-sig", errors="replace") as stream:
            # Up to Python 3.13, the parser asserts on a marked section that it does not know.
            self.feed(stream.read().replace("<![", "<!"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        self._prefixes.append(values.get("fileprefix", self._prefixes[-1]))
        if values.get("type") == "filename" and values.get("value") and not _SUBSTITUTED.search(values["value"]):
            self.images.append(self._prefixes[-1] + values["value"])
        elif tag.endswith("include") and values.get("href"):
            self.includes.append(values["href"])

    def handle_endtag(self, tag: str) -> None:
        del self._prefixes[max(1, len(self._prefixes) - 1) :]
