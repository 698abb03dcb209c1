"""Versioned publishes: which of a family of files is the latest."""

import re
from collections.abc import Iterable

_MARKED = re.compile(r"(?<![a-z])v(?:er(?:sion)?)?[_-]?([0-9]+(?:\.[0-9]+)*)")
_LAST_NUMBER = re.compile(r"([0-9]+)(?=[^0-9]*$)")


def _family_and_version(stage: str) -> tuple[str, tuple[int, ...]]:
    name = stage.lower().rsplit(".", 1)[0]
    token = _MARKED if _MARKED.search(name) else _LAST_NUMBER
    return token.sub("*", name), tuple(int(part) for found in token.findall(name) for part in found.split("."))


def latest_versions(stages: Iterable[str]) -> dict[str, str]:
    """For each stage, the highest version of its family. Versions compare as numbers."""
    parsed = {stage: _family_and_version(stage) for stage in stages}
    highest = {family: stage for stage, (family, _) in sorted(parsed.items(), key=lambda item: item[1])}
    # Two files of one version, such as a .usda and a .usdc, are both the latest.
    return {stage: stage if key == parsed[highest[key[0]]] else highest[key[0]] for stage, key in parsed.items()}
