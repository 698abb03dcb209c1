"""Pins. Adding or removing one: one line of the policy file changes, and nothing else."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.ini import Setting, effective
from usd_cache_persistence.formats.names import AssetPatterns, bare, package_of
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import CachePolicy, Policy, items_of, with_variables
from usd_cache_persistence.stages.patterns import EXTENSIONS, StageFinder, fold, has_wildcard

STAGES, ASSETS = "PinnedStages", "PinnedAssets"


class Edit(NamedTuple):
    text: str
    key: str
    pin: str
    # The whole policy file, if it is to change.
    content: bytes | None = None
    notes: Sequence[str] = ()


def is_asset(target: str) -> bool:
    text = bare(target)
    if text.lower().endswith(EXTENSIONS) or not text.startswith("/"):
        return False
    return text.lower().startswith("/game/") or not os.path.isdir(os.path.dirname(text.split("*")[0]))


def same(project: Project, key: str, first: str, second: str) -> bool:
    def identity(text: str) -> str:
        if key == STAGES:
            return fold(project.name_of(with_variables(text)))
        return (bare(text) if ":" in text else package_of(bare(text))).lower()

    return identity(first) == identity(second)


def checked(project: Project, target: str) -> tuple[str, str]:
    if is_asset(target):
        return ASSETS, bare(target)
    found = StageFinder(project).expand_pin(with_variables(target))
    if not found or not (project.root / found[0]).is_file():
        raise UsageError(
            f"{target} matches no stage in {project.root}. Name a stage relative to the project, "
            "or an asset by its path, like /Game/UsdAssets/MI_Hero."
        )
    if with_variables(target) != target:
        return STAGES, target.replace("\\", "/")
    return STAGES, project.name_of(target) if has_wildcard(target) or (project.root / target).is_dir() else found[0]


def covering(project: Project, key: str, value: str, patterns: Sequence[str]) -> list[str]:
    if key == ASSETS:
        return [pattern for pattern in patterns if AssetPatterns(items_of(key, pattern)).match(value)]
    return [
        pattern
        for pattern in patterns
        if StageFinder(project).matching(map(with_variables, items_of(key, pattern)), [value])
    ]


def pin_lines(policy: Policy, cache: str, key: str) -> list[Setting]:
    return [setting for setting in policy.settings_of(cache) if setting.key.lower() == key.lower()]


def pins_in_force(policy: Policy, cache: str, key: str) -> list[str]:
    return [setting.text for setting in effective(pin_lines(policy, cache, key))]


def with_pin(policy: Policy, cache: str, key: str, value: str) -> bytes:
    if re.search(r'["\x00-\x1f]', value):
        raise UsageError(f"{value!r} cannot be written to the policy file: it holds a quote or a control character.")
    ini, newline = policy.ini, policy.ini.source.newline
    lines = list(ini.lines)
    added = [f'+{key}="{value}"' if re.search(r"[;#,(]|//|^\s|\s$", value) else f"+{key}={value}"]
    sections = policy.sections_of(cache)
    neighbours = pin_lines(policy, cache, key) or policy.settings_of(cache)
    if neighbours:
        place = neighbours[-1].line
    elif sections:
        place = next(line for line, section in ini.sections if section in sections)
    else:
        place = len(lines)
        header = "[Cache]" if cache.lower() == policy.default_cache.lower() else f"[Cache {cache}]"
        added = ["", header, *added] if lines else [header, *added]
    # A last line without an ending stays the last line without an ending.
    unfinished = place > 0 and not lines[place - 1].endswith(("\n", "\r"))
    lines[place:place] = [newline + line if unfinished else line + newline for line in added]
    content = ini.source.encode("".join(lines))
    try:
        written = Policy(policy.project, content).for_cache(cache)
    except UsageError:
        written = CachePolicy()
    if with_variables(value).replace("\\", "/") not in (*written.pinned_stages, *written.pinned_assets):
        raise UsageError(
            f"The policy file cannot hold a pin of {value} for {cache}, and was left as it is. Rename one."
        )
    return content


def without_lines(policy: Policy, numbers: set[int]) -> bytes:
    lines = policy.ini.lines
    text = "".join(line for number, line in enumerate(lines, start=1) if number not in numbers)
    if len(lines) in numbers and not lines[-1].endswith(("\n", "\r")):
        text = re.sub(r"(\r\n|\r|\n)\Z", "", text)
    return policy.ini.source.encode(text)
