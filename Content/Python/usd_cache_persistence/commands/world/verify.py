"""Check every snapshot against its checksums."""

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.store import Store


class Request(Verb[Findings]):
    def run(self, context: Context) -> Findings:
        listed, unreadable = Store(context.project).scan()
        findings = [
            Finding("error", text, code="damaged-snapshot", subject=str(file)) for file, text in unreadable.items()
        ]
        for snapshot in listed:
            try:
                if problem := read_payload(snapshot_file.read(snapshot.file)[1]).problem:
                    findings.append(
                        Finding(
                            "warning",
                            f'"{snapshot.name}" is intact, but its payload is {problem}.',
                            code="unreadable-payload",
                            subject=snapshot.name,
                        )
                    )
            except (DamagedError, OSError) as error:
                findings.append(
                    Finding("error", f'"{snapshot.name}": {error}', code="damaged-snapshot", subject=snapshot.name)
                )
        return Findings(findings, f"{count(len(listed), 'snapshot')} verified.")
