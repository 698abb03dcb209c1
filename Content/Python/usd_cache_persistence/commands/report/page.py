"""The report as one HTML file."""

import json
import re
from pathlib import Path
from typing import Any

from usd_cache_persistence.base.wording import CONTROL

# The files of `static` are joined into one script, in this order. The last starts the others.
SCRIPTS = (
    "parts.js",
    "table.js",
    "commands.js",
    "findings.js",
    "revisions.js",
    "assets.js",
    "asset_dialog.js",
    "asset_list.js",
    "treemap.js",
    "cache.js",
    "snapshots.js",
    "page.js",
)


def _read(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text("utf-8")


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
