"""Adding and removing a pin. One line of the policy file changes, and nothing else."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.ini import Setting, effective
from usd_cache_persistence.formats.names import AssetPatterns, bare, package_of
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy, items_of, with_variables
from usd_cache_persistence.stages.patterns import EXTENSIONS, StageFinder, fold, has_wildcard

# The policy file's two keys for pins.
STAGES = "PinnedStages"
ASSETS = "PinnedAssets"


class Pin(NamedTuple):
    """A pin as it is written in the policy file."""

    key: str
    text: str


def is_asset(target: str) -> bool:
    """Tell an asset path from a stage's. Both can start with a slash."""
    text = bare(target)
    if text.lower().endswith(EXTENSIONS) or not text.startswith("/"):
        return False
    return text.lower().startswith("/game/") or not os.path.isdir(os.path.dirname(text.split("*")[0]))


def pin_for(project: Project, target: str) -> Pin:
    """Turn what a user typed into a pin. A stage has to exist."""
    if is_asset(target):
        return Pin(ASSETS, bare(target))
    expanded = with_variables(target)
    found = StageFinder(project).expand_pin(expanded)
    if not found or not project.has_stage(found[0]):
        raise UsageError(
            f"{target} matches no stage in {project.root}. Name a stage relative to the project, "
            "or an asset by its path, like /Game/UsdAssets/MI_Hero."
        )
    if expanded != target:
        # The variable stays in the file, since it has another value on each machine.
        return Pin(STAGES, target.replace("\\", "/"))
    if has_wildcard(target) or (project.root / target).is_dir():
        return Pin(STAGES, project.name_of(target))
    return Pin(STAGES, found[0])


def is_same_pin(project: Project, pin: Pin, other: str) -> bool:
    """Tell whether two spellings name the same stage, asset or pattern."""

    def identity(text: str) -> str:
        if pin.key == STAGES:
            return fold(project.name_of(with_variables(text)))
        # An asset inside a budgeted cache is named after a colon, and shares its package with all the others.
        return (bare(text) if ":" in text else package_of(bare(text))).lower()

    return identity(pin.text) == identity(other)


def patterns_covering(project: Project, pin: Pin, patterns: Sequence[str]) -> list[str]:
    """Return those of the policy's patterns that also pin this stage or asset."""

    def covers(pattern: str) -> bool:
        items = items_of(pin.key, pattern)
        if pin.key == ASSETS:
            return AssetPatterns(items).match(pin.text)
        return bool(StageFinder(project).matching(map(with_variables, items), [pin.text]))

    return [pattern for pattern in patterns if covers(pattern)]


def pin_lines(policy: Policy, cache: str, key: str) -> list[Setting]:
    """Return a cache's lines with this key, whatever their operator."""
    return [setting for setting in policy.settings_of(cache) if setting.key.lower() == key.lower()]


def pins_in_force(policy: Policy, cache: str, key: str) -> list[str]:
    return [setting.text for setting in effective(pin_lines(policy, cache, key))]


def with_pin(policy: Policy, cache: str, pin: Pin) -> bytes:
    """Return the policy file with a line for the pin, in the file's own encoding and line endings."""
    if re.search(r'["\x00-\x1f]', pin.text):
        raise UsageError(f"{pin.text!r} cannot be written to the policy file: it holds a quote or a control character.")
    needs_quotes = re.search(r"[;#,(]|//|^\s|\s$", pin.text)
    line = f'+{pin.key}="{pin.text}"' if needs_quotes else f"+{pin.key}={pin.text}"
    content = _with_line(policy, cache, pin.key, line)
    if not _reads_back(policy, content, cache, pin):
        raise UsageError(
            f"The policy file cannot hold a pin of {pin.text} for {cache}, and was left as it is. Rename the "
            "cache, or what you are pinning."
        )
    return content


def _with_line(policy: Policy, cache: str, key: str, line: str) -> bytes:
    ini = policy.ini
    lines = list(ini.lines)
    added = [line]
    sections = policy.sections_of(cache)
    neighbours = pin_lines(policy, cache, key) or policy.settings_of(cache)
    if neighbours:
        after = neighbours[-1].line
    elif sections:
        after = next(number for number, section in ini.sections if section in sections)
    else:
        after = len(lines)
        header = "[Cache]" if cache.lower() == policy.default_cache.lower() else f"[Cache {cache}]"
        added = ["", header, line] if lines else [header, line]
    newline = ini.source.newline
    if after > 0 and not lines[after - 1].endswith(("\n", "\r")):
        # A file that ended without a line ending still does.
        lines[after:after] = [newline + each for each in added]
    else:
        lines[after:after] = [each + newline for each in added]
    return ini.source.encode("".join(lines))


def _reads_back(policy: Policy, content: bytes, cache: str, pin: Pin) -> bool:
    try:
        written = Policy(policy.project, content).for_cache(cache)
    except UsageError:
        return False
    return with_variables(pin.text).replace("\\", "/") in (*written.pinned_stages, *written.pinned_assets)


def without_lines(policy: Policy, numbers: set[int]) -> bytes:
    """Return the policy file without the lines of these numbers."""
    lines = policy.ini.lines
    text = "".join(line for number, line in enumerate(lines, start=1) if number not in numbers)
    if len(lines) in numbers and not lines[-1].endswith(("\n", "\r")):
        # A file that ended without a line ending still does.
        text = re.sub(r"(\r\n|\r|\n)\Z", "", text)
    return policy.ini.source.encode(text)
