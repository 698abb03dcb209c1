"""The report as one HTML file."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any


def render(data: dict[str, Any]) -> str:
    """Users' text enters the page only as JSON, in which no tag can open, and the script sets it only as text."""
    parts = {
        suffix: Path(__file__).with_suffix(f".{suffix}").read_text(encoding="utf-8") for suffix in ("html", "css", "js")
    }
    parts["json"] = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"\{\{(css|js|json)\}\}", lambda slot: parts[slot[1]], parts["html"])
