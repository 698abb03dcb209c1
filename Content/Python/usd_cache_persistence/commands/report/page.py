"""The report as one HTML file."""

import json
import re
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.wording import CONTROL

SCRIPTS = ("parts.js", "table.js", "treemap.js", "page.js")


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def render(data: dict[str, Any]) -> str:
    """Return the page, with its styles, its scripts and `data` inside it.

    Users' text enters the page only as JSON, in which no tag can open, and the script sets it only as text.
    """
    parts = {
        "css": _read("page.css"),
        "js": "\n".join(('"use strict";', f"const CONTROL = /{CONTROL}/gu;", *map(_read, SCRIPTS))),
        "json": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    return re.sub(r"\{\{(css|js|json)\}\}", lambda slot: parts[slot[1]], _read("page.html"))
