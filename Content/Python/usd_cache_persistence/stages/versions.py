"""Versioned publishes: which of a family of files, such as `hall_v1.usd` and `hall_v2.usd`, is the latest."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

_MARKED_VERSION = re.compile(r"(?<![a-z])v(?:er(?:sion)?)?[_-]?([0-9]+(?:\.[0-9]+)*)")
_LAST_NUMBER = re.compile(r"([0-9]+)(?=[^0-9]*$)")


class _Publish(NamedTuple):
    # The path without its version and its extension.
    family: str
    version: tuple[int, ...]


def _parse(stage: str) -> _Publish:
    name = stage.lower().rsplit(".", 1)[0]
    token = _MARKED_VERSION if _MARKED_VERSION.search(name) else _LAST_NUMBER
    numbers = [int(part) for found in token.findall(name) for part in found.split(".")]
    return _Publish(token.sub("*", name), tuple(numbers))


def family_of(stage: str) -> str:
    """Return what all versions of a stage have in common."""
    return _parse(stage).family


def latest_versions(stages: Iterable[str]) -> dict[str, str]:
    """Map each stage to the highest version of its family. Versions compare as numbers."""
    publishes = {stage: _parse(stage) for stage in stages}
    newest_in_family = {}
    for stage in sorted(publishes, key=publishes.__getitem__):
        newest_in_family[publishes[stage].family] = stage
    latest = {}
    for stage, publish in publishes.items():
        newest = newest_in_family[publish.family]
        # Two files of one version, such as a .usda and a .usdc, are both the latest.
        latest[stage] = stage if publish == publishes[newest] else newest
    return latest
