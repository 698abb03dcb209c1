"""What a warm does to records besides writing new ones: their maps, their days of use, and their paths."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Sequence
from datetime import date

from usd_cache_persistence.cache.ledger import succession
from usd_cache_persistence.cache.ledger.places import with_day_of
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.ledger.usage import DAYS_AHEAD
from usd_cache_persistence.cache.survey.moved import is_gone
from usd_cache_persistence.cache.warm.outcome import StageRequest
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import EditorNeededError, UcpError

# A day of use is rewritten only once it is this old. A shared ledger would otherwise change every day.
USE_DAYS = 7


def corrected_maps(
    ledger: Ledger, requests: Sequence[StageRequest], whole_maps: Collection[str]
) -> dict[Record, list[str]]:
    """Return the records whose list of maps is out of date, each with the right list."""
    asked = {ledger.find(request.stage, request.options): request.maps for request in requests if request.maps}
    read = {name.lower() for name in whole_maps}
    if not asked and not read:
        return {}
    corrected = {}
    for record in ledger.records:
        unread = [name for name in record.maps if name.lower() not in read]
        maps = sorted({*unread, *asked.get(record, ())})
        if maps != record.maps:
            corrected[record] = maps
    return corrected


def note_use(workspace: Workspace, skipped: Collection[Record], unnamed_stages: list[str]) -> None:
    """Bring the ledger's days of use up to date, with the records that this warm skipped and stages opened by hand."""
    usage = workspace.usage
    today = workspace.now.date()
    usage.note(unnamed_stages, today)
    days = {}
    for stage in usage.stages:
        for record in workspace.ledger.by_stage.get(stage, ()):
            if last := usage.last(stage, "", today):
                days[record] = last
    days.update(dict.fromkeys(skipped, today))
    for record, day in days.items():
        recorded = date.fromisoformat(record.used) if record.used else date.min
        is_in_the_future = (recorded - today).days > DAYS_AHEAD
        if is_in_the_future:
            usage.keep_future_day(record.stage, record.used, today)
        if is_in_the_future or (day - recorded).days >= USE_DAYS or _is_late_in_this_folder(workspace, record, day):
            _write_day(workspace, record, day)


def _is_late_in_this_folder(workspace: Workspace, record: Record, day: date) -> bool:
    """Where several folders share a record, each must show in time that it is still in use, or its entries expire."""
    if len(record.place_days) < 2 or workspace.place not in record.place_days:
        return False
    max_age = workspace.policy.max_age
    days = USE_DAYS if max_age is None else max(1, min(USE_DAYS, max_age.days // 4))
    return (day - date.fromisoformat(record.place_days[workspace.place])).days >= days


def _write_day(workspace: Workspace, record: Record, day: date) -> None:
    try:
        workspace.ledger.claim([record])
    except EditorNeededError:
        raise
    except UcpError:
        # Somebody else has the file, so the day is kept on this machine until a later warm.
        workspace.usage.note([record.stage], day)
    else:
        record.place_days = with_day_of(record, workspace.place, day.isoformat(), before=record)
        record.used = day.isoformat()
        workspace.ledger.write(record)


def follow_moves(workspace: Workspace, new_stages: Collection[str]) -> list[str]:
    """Hand the record of each stage that is gone to the one stage that it has become. Returns notes."""
    records = [record for record in workspace.ledger.records if not record.forgotten]
    gone = [record for record in records if is_gone(workspace, record.stage)]
    if not gone:
        return []
    users: dict[str, list[Record]] = {}
    for record in set(records).difference(gone):
        for hash in record.entries:
            users.setdefault(hash, []).append(record)
    notes = []
    for old in gone:
        sharing = {record for hash in old.entries for record in users.get(hash, ())}
        heirs = [new for new in sharing if _has_become(old, new, new_stages)]
        if len(heirs) == 1:
            _hand_over(workspace, old, heirs[0])
            if not old.selection:
                notes.append(f"{old.stage} has moved to {heirs[0].stage}, which has taken over its record.")
    return notes


def _has_become(old: Record, new: Record, new_stages: Collection[str]) -> bool:
    """Judge two records that share an entry."""
    if new.options != old.options:
        return False
    if new.files[new.stage] == old.files[old.stage]:
        return True
    if posixpath.basename(new.stage) != posixpath.basename(old.stage):
        return False
    shared = new.entries.keys() & old.entries.keys()
    return new.stage in new_stages or any("Mesh" in new.entries[hash].class_name for hash in shared)


def _hand_over(workspace: Workspace, old: Record, new: Record) -> None:
    in_cache = workspace.source.tracked()
    workspace.ledger.claim([new, old])
    new.entries.update(succession.entries_to_carry(old, new, old.entries, in_cache, workspace.place))
    new.earlier = {**succession.earlier_entries(old, new.entries, in_cache), **new.earlier}
    new.moved_from = sorted({*new.moved_from, *old.moved_from, old.stage} - {new.stage})
    new.reseal()
    workspace.ledger.write(new)
    workspace.ledger.delete(old)


def forget(workspace: Workspace, records: Collection[Record]) -> None:
    """Stop looking after stages. A record stays for as long as it has an entry's digest, which protects an edit."""
    in_cache = workspace.source.tracked()
    workspace.ledger.claim(records)
    for record in records:
        earlier = succession.earlier_entries(record, (), in_cache)
        if not earlier:
            workspace.ledger.delete(record)
            continue
        forgotten = Record(
            record.stage,
            record.options,
            record.engine,
            files={record.stage: record.files[record.stage]},
            earlier=earlier,
            used=record.used,
            thorough=record.thorough,
            forgotten=True,
        )
        workspace.ledger.write(forgotten)
