"""Check that no snapshot's file is damaged."""

from usd_cache_persistence.base.findings import Finding, warning
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.commands.world.common import damaged_snapshot
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.store import Snapshot, Store


class Request(Verb[Findings]):
    def run(self, context: Context) -> Findings:
        snapshots, unreadable = Store(context.project).scan()
        findings = [damaged_snapshot(file, file, message) for file, message in unreadable.items()]
        for snapshot in snapshots:
            findings += _verify(snapshot)
        return Findings(findings, f"{count(len(snapshots), 'snapshot')} verified.")


def _verify(snapshot: Snapshot) -> list[Finding]:
    name = snapshot.name
    try:
        _, data = snapshot_file.read(snapshot.file)
    except (DamagedError, OSError) as damage:
        return [damaged_snapshot(name, snapshot.file, f'"{name}": {damage}')]
    if problem := read_payload(data).problem:
        return [warning("unreadable-payload", name, f'"{name}" is intact, but its payload is {problem}.')]
    return []
