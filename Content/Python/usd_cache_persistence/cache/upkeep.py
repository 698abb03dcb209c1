"""What a warm does for records besides writing new ones: their maps, and their days of use."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import date

from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import EditorNeededError, UcpError

# A shared ledger would otherwise change every day.
USE_DAYS = 7


def amendments(
    workspace: Workspace, asked: Mapping[Record | None, Sequence[str]], whole_maps: Sequence[str]
) -> dict[Record, list[str]]:
    """Records whose list of maps is out of date, each with the right one."""
    read, amended = {name.lower() for name in whole_maps}, {}
    for record in workspace.ledger.records if asked or read else ():
        maps = sorted({*(name for name in record.maps if name.lower() not in read), *asked.get(record, ())})
        if maps != record.maps:
            amended[record] = maps
    return amended


def note_use(workspace: Workspace, current: Collection[Record], unnamed: list[str]) -> None:
    """Bring the ledger's days up to date, with this warm and with stages that were opened by hand."""
    usage, today = workspace.usage, workspace.now.date()
    usage.note(unnamed, today)
    noted = (record for stage in usage.table for record in workspace.ledger.by_stage.get(stage, ()))
    days = {record: last for record in noted if (last := usage.last(record.stage, "", today))}
    days.update(dict.fromkeys(current, today))
    for record, day in days.items():
        recorded = date.fromisoformat(record.used) if record.used else date.min
        if (recorded - today).days > 1:
            usage.set_aside(record.stage, record.used, today)
        elif (day - recorded).days < USE_DAYS:
            continue
        try:
            workspace.claim_records([(record.stage, record.options)])
        except EditorNeededError:
            raise
        except UcpError:
            usage.note([record.stage], day)
        else:
            record.used = day.isoformat()
            workspace.write_record(record)
