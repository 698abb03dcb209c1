"""The report as one HTML file."""

import json
import re
from pathlib import Path
from typing import Any


def render(data: dict[str, Any]) -> str:
    """Users' text enters the page only as JSON, in which no tag can open, and the script sets it only as text."""
    parts = {kind: Path(__file__).with_suffix(f".{kind}").read_text("utf-8") for kind in ("html", "css", "js")}
    parts["json"] = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return re.sub(r"\{\{(css|js|json)\}\}", lambda slot: parts[slot[1]], parts["html"])
