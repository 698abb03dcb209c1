"""What retiring a cache does to the policy file and to the ledgers."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.cache.ledger.entry import Entries
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import FORMAT
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.ini import Setting, effective
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.project.policy import LIST_KEYS, Policy, items_of

# It says what may be removed, so it must not spread to a cache that it was not written for.
_NOT_MOVED = "prunealso"


class NewPolicy(NamedTuple):
    content: bytes
    # The lines that no longer apply, and have been turned into comments.
    dropped: list[str]


def policy_without(policy: Policy, old: str, into: str) -> NewPolicy:
    """Return the policy file with the old cache's lists made over to the target, whose own limits stay as they are."""
    lines = list(policy.ini.lines)
    for number, section in policy.ini.sections:
        if section in policy.sections_of(old):
            lines[number - 1] = re.sub(r"\[.*?\]", lambda _: f"[Cache {into}]", lines[number - 1], count=1)
    own = policy.settings_of(old)
    in_force = {line.line for key in LIST_KEYS for line in effective([s for s in own if s.key.lower() == key.lower()])}
    dropped = []
    for setting in own:
        text = lines[setting.line - 1]
        if setting.line not in in_force or setting.key.lower() == _NOT_MOVED:
            dropped.append(setting)
        elif not setting.operator:
            # Without the mark, it would drop what the target's own section lists.
            lines[setting.line - 1] = f"+{text.lstrip()}"
    dropped += [line for cache in policy.caches for line in policy.settings_of(cache) if _pins_inside(line, old)]
    numbers = sorted({setting.line for setting in dropped})
    for number in numbers:
        lines[number - 1] = f";{lines[number - 1]}"
    content = policy.ini.source.encode("".join(lines))
    return NewPolicy(content, [policy.ini.lines[number - 1].strip() for number in numbers])


def _pins_inside(setting: Setting, cache: str) -> bool:
    """Tell whether a line pins only assets inside a budgeted cache's package. It would then match nothing for ever."""
    if setting.key.lower() != "pinnedassets":
        return False
    return all(bare(pin).lower().startswith(f"{cache.lower()}.") for pin in items_of("PinnedAssets", setting.raw))


def moved_records(old: Survey, into: Survey, paths: Mapping[str, str]) -> dict[Path, bytes]:
    """Return the target's ledger files that change. `paths` are the target's entries once the others have moved."""
    if not old.workspace.source.directory:
        return {}
    ledger = into.workspace.ledger
    contents = {}
    for record in old.workspace.ledger.records:
        own = ledger.find(record.stage, record.options)
        if own is None:
            merged = copy.copy(record)
            merged.entries = _as_the_target_has_them(record.entries, into, paths)
            merged.earlier = _as_the_target_has_them(record.earlier, into, paths)
        else:
            merged = _with_earlier(own, _as_the_target_has_them(record.all_entries, into, paths), paths)
        if own is None or merged.earlier != own.earlier:
            contents[ledger.file_of(merged)] = FORMAT.encode(merged.to_json())
    return contents


def _with_earlier(record: Record, entries: Entries, paths: Mapping[str, str]) -> Record:
    merged = copy.copy(record)
    news = {hash: entry for hash, entry in entries.items() if hash in paths and hash not in record.entries}
    merged.earlier = {**news, **record.earlier}
    return merged


def _as_the_target_has_them(entries: Entries, into: Survey, paths: Mapping[str, str]) -> Entries:
    """Where the target has its own asset for a hash, what the old ledger knows is about another file."""
    converted = {}
    for hash, entry in entries.items():
        path = paths.get(hash, entry.path)
        known = into.history.recorded.get(hash)
        if path == entry.path:
            converted[hash] = entry
        elif known and known.path == path:
            converted[hash] = entry.with_asset_of(known)
        else:
            converted[hash] = entry._replace(path=path, digest="", settings="", carried=())
    return converted
