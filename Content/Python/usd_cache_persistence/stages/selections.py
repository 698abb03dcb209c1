"""A selection of variants, as the text that names its ledger record.

The text is a JSON list of steps. The empty text is the stage as it opens, with nothing switched.
"""

from __future__ import annotations

import json
from typing import NamedTuple

# The words that stand for every variant set, and for none.
ALL = "all"
NONE = "none"
# The most selections of one stage that a warm opens.
MOST = 256


class Step(NamedTuple):
    """One set switched to one variant, on all the prims that have it."""

    set: str
    variant: str
    prims: list[str]


def steps_of(selection: str) -> list[Step]:
    """Return a selection's steps, the outermost first."""
    return [Step(*step) for step in json.loads(selection or "[]")]


def followed_by(selection: str, step: Step) -> str:
    """Return the selection that takes one more step."""
    return json.dumps([*steps_of(selection), step], separators=(",", ":"))


def label(selection: str) -> str:
    """Describe a selection for a message. It has no comma, since a message may list several."""
    return " > ".join(f"{step.set}={step.variant}" for step in steps_of(selection))
