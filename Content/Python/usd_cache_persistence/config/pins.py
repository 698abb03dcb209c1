"""Adding and removing a pin: one line of the policy file changes, and nothing else."""

from __future__ import annotations

import re

from usd_cache_persistence.config.ini import Setting, effective
from usd_cache_persistence.config.policy import Policy
from usd_cache_persistence.errors import UsageError


def pin_lines(policy: Policy, cache: str, key: str) -> list[Setting]:
    return [setting for setting in policy.settings_of(cache) if setting.key.lower() == key.lower()]


def pins_in_force(policy: Policy, cache: str, key: str) -> list[str]:
    return [setting.text for setting in effective(pin_lines(policy, cache, key))]


def with_pin(policy: Policy, cache: str, key: str, value: str) -> bytes:
    if re.search(r'["\x00-\x1f]', value):
        raise UsageError(f"{value!r} cannot be written to the policy file: it holds a quote or a control character.")
    ini, newline = policy.ini, policy.ini.source.newline
    lines = list(ini.lines)
    added = [f'+{key}="{value}"' if re.search(r"[;#]|^\s|\s$", value) else f"+{key}={value}"]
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
    return ini.source.encode("".join(lines))


def without_lines(policy: Policy, numbers: set[int]) -> bytes:
    lines = policy.ini.lines
    text = "".join(line for number, line in enumerate(lines, start=1) if number not in numbers)
    if len(lines) in numbers and not lines[-1].endswith(("\n", "\r")):
        text = re.sub(r"(\r\n|\r|\n)\Z", "", text)
    return policy.ini.source.encode(text)
