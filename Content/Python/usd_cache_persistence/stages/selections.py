"""A selection of variants, as the text that names its ledger record."""

from __future__ import annotations

import json
from typing import NamedTuple

ALL, NONE = "all", "none"
MOST = 256


class Step(NamedTuple):
    """One set switched, on all the prims that have it."""

    set: str
    variant: str
    prims: list[str]


def steps_of(selection: str) -> list[Step]:
    """The outermost first."""
    return [Step(*step) for step in json.loads(selection or "[]")]


def followed_by(selection: str, step: Step) -> str:
    return json.dumps([*steps_of(selection), step], separators=(",", ":"))


def label(selection: str) -> str:
    """With no comma, since messages list several."""
    return " > ".join(f"{step.set}={step.variant}" for step in steps_of(selection))
