"""For CI: will these saves still load, and what of them would be lost?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from usd_cache_persistence.base.findings import Finding, error
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb, flag
from usd_cache_persistence.commands.world.common import name_or_file, today
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.document import read_document
from usd_cache_persistence.project.policy import ignores_of
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.admission import Admission, Today
from usd_cache_persistence.world.opening import Save, open_saves
from usd_cache_persistence.world.store import Snapshot, Store


def _judge(save: Save, now: Today) -> Iterator[Finding]:
    header = save.snapshot.header
    admission = Admission(header, read_document(save.payload), now, actors=True)
    findings = admission.findings
    if header.map and now.files.has_level(admission.map) is False and all(f.code != "missing-map" for f in findings):
        text = f"Its map {admission.map} no longer exists. `world migrate` takes --rename {admission.map}=NEW."
        findings = [error("missing-map", header.name, text), *findings]
    for found in findings:
        prefix = "" if found.message.startswith("Snapshot ") else f'"{header.name}": '
        yield replace(found, message=prefix + found.message)


class Request(Verb[Findings]):
    names_its_source = True
    saves: Sequence[str] = flag(
        "NAME-OR-FILE",
        "default: every named snapshot",
        lambda items: [*map(str, items)],
        (),
        nargs="*",
        type=name_or_file,
    )
    strict: bool = runner.strict()

    def run(self, context: Context) -> Findings:
        store, now, findings, number = Store(context.project), today(context), list[Finding](), 0
        listed, unreadable = ([], {}) if self.saves else store.scan()
        findings += [error("damaged-snapshot", file, text) for file, text in unreadable.items()]
        asked: list[str | Snapshot] = [*self.saves, *(each for each in listed if not each.header.automatic)]
        for each in asked:
            try:
                saves = (
                    open_saves(store, each) if isinstance(each, str) else [Save(each, snapshot_file.read(each.file)[1])]
                )
            except DamagedError as problem:
                findings.append(error("damaged-snapshot", getattr(each, "name", str(each)), str(problem)))
                continue
            findings += [finding for save in saves for finding in _judge(save, now)]
            number += len(saves)
        clear = f"{count(number, 'save')} would load whole."
        return Findings.judged(findings, ignores_of(context.project), self.strict, all_clear=clear)
