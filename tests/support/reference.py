"""Writes `docs/commands.md` from the verbs, and the generated part of `docs/api.md`."""

import dataclasses
import sys
from pathlib import Path

import api_reference
from usd_cache_persistence.cli.main import MODULES, Options
from usd_cache_persistence.commands.verbs import load

START = """# Commands

Generated from the verbs by `tests/support/reference.py`. Global options go before or after the verb.
"""


def flags(owner):
    rows = []
    for field in dataclasses.fields(owner):
        if field.metadata:
            name, more = field.metadata["name"], field.metadata["more"]
            if name.startswith("-") and more.get("action") not in ("store_true", "version"):
                name += " " + (more.get("metavar") or "\\|".join(more.get("choices", [field.name.upper()])))
            name = {"?": f"[{name}]", "*": f"[{name} ...]"}.get(more.get("nargs"), name)
            rows.append(f"| `{name}` | {'required: ' * more.get('required', False)}{more['help']} |\n")
    return "\n| Argument | Meaning |\n|---|---|\n" + "".join(rows) if rows else ""


def page():
    sections = (
        f"\n## `ucp {verb.words}`\n\n{sys.modules[verb.__module__].__doc__} Needs {verb.needs.value}.\n{flags(verb)}"
        for verb in load(MODULES)
    )
    return START + flags(Options) + "".join(sections)


if __name__ == "__main__":
    docs = Path(__file__).parents[2] / "docs"
    (docs / "commands.md").write_bytes(page().encode())
    (docs / "api.md").write_bytes(api_reference.page((docs / "api.md").read_text("utf-8")).encode())
