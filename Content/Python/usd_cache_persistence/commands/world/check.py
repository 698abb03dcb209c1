"""For CI: will these saves still load, and what of them would be lost?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from usd_cache_persistence.base.findings import Finding, error
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb, flag
from usd_cache_persistence.commands.world.common import current_project, name_or_file
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.project.policy import ignores_of
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.load_check import REFUSED, check_load
from usd_cache_persistence.world.save_files import Save, open_saves
from usd_cache_persistence.world.store import Store


class Request(Verb[Findings]):
    names_its_source = True
    saves: Sequence[str] = flag(
        "NAME-OR-FILE",
        "default: every named snapshot",
        lambda saves: [str(save) for save in saves],
        (),
        nargs="*",
        type=name_or_file,
    )
    strict: bool = runner.strict()

    def run(self, context: Context) -> Findings:
        store = Store(context.project)
        project = current_project(context)
        saves = _given_saves(store, self.saves) if self.saves else _named_snapshots(store)
        findings = []
        checked = 0
        for opened in saves:
            if isinstance(opened, Save):
                findings += _findings_about(opened, project)
                checked += 1
            else:
                findings.append(opened)
        all_clear = f"{count(checked, 'save')} would load whole."
        return Findings.judged(findings, ignores_of(context.project), self.strict, all_clear=all_clear)


def _given_saves(store: Store, names_or_files: Sequence[str]) -> Iterator[Save | Finding]:
    """Open each save in turn, so that only one is in memory. One that is damaged gives a finding in its place."""
    for name_or_path in names_or_files:
        try:
            yield from open_saves(store, name_or_path)
        except DamagedError as problem:
            yield error("damaged-snapshot", name_or_path, str(problem))


def _named_snapshots(store: Store) -> Iterator[Save | Finding]:
    """The same for every snapshot that is not automatic."""
    snapshots, unreadable = store.scan()
    for file, message in unreadable.items():
        yield error("damaged-snapshot", file, message)
    for snapshot in snapshots:
        if snapshot.header.automatic:
            continue
        try:
            _, data = snapshot_file.read(snapshot.file)
        except DamagedError as problem:
            yield error("damaged-snapshot", snapshot.name, str(problem))
        else:
            yield Save(snapshot, data)


def _findings_about(save: Save, project: CurrentProject) -> list[Finding]:
    name = save.header.name
    verdict = check_load(save.header, read_payload(save.data), project, look_for_actors=True)
    findings = verdict.findings
    # The verdict knows only of the levels that have state in the payload, and the map need not be one.
    map_is_gone = bool(save.header.map) and project.files.has_level(verdict.map) is False
    if map_is_gone and all(finding.code != "missing-map" for finding in findings):
        message = f"Its map {verdict.map} no longer exists. `world migrate` takes --rename {verdict.map}=NEW."
        findings = [error("missing-map", name, message), *findings]
    # Many saves are listed together, so each line needs its save's name. A refusal has it already.
    return [
        finding if finding.code == REFUSED else replace(finding, message=f'"{name}": {finding.message}')
        for finding in findings
    ]
