"""Say whether saves still load in today's project, and what of them would be lost."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.findings import Finding, error, warning
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands import runner
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.commands.runner import Context, Verb, flag
from usd_cache_persistence.commands.world.common import current_project, damaged_snapshot, expanded, name_or_file
from usd_cache_persistence.errors import DamagedError, UsageError
from usd_cache_persistence.project.policy import ignores_of
from usd_cache_persistence.world import save_files, snapshot_file
from usd_cache_persistence.world.load_check import REFUSED, LoadCheck
from usd_cache_persistence.world.save_files import Save, SaveFile, open_save
from usd_cache_persistence.world.store import Store


class Request(Verb[Findings]):
    names_its_source = True
    saves: Sequence[str] = flag(
        "NAME-OR-FILE",
        "the snapshots or save files to check (default: every snapshot but the automatic ones)",
        lambda saves: [str(save) for save in saves],
        (),
        nargs="*",
        type=name_or_file,
    )
    strict: bool = runner.strict()

    def run(self, context: Context) -> Findings:
        store = Store(context.project)
        project = current_project(context)
        load_check = LoadCheck(project)
        to_check = _given_saves(store, self.saves) if self.saves else _named_snapshots(store)
        # The findings of each save. They count before `+Ignore` leaves any out, since an ignored loss is still one.
        by_save: list[list[Finding]] = []
        # A parsed save is a great many small objects with no cycle among them. An editor needs the collector.
        with contextlib.nullcontext() if context.editor else collector.paused():
            for opened in to_check:
                if isinstance(opened, SaveFile):
                    by_save += [_findings_about(save, opened, load_check) for save in opened.saves]
                else:
                    by_save.append([opened])
        findings = [finding for own in by_save for finding in own]
        if not self.saves:
            findings += _nothing_to_check(store, has_saves=bool(by_save))
        result = Findings.judged(findings, ignores_of(context.project), self.strict, all_clear=_summary(by_save))
        return replace(result, notes=[*result.notes, *(layout.describe() for layout in project.cells.layouts_used)])


def _given_saves(store: Store, names_or_files: Sequence[str]) -> Iterator[SaveFile | Finding]:
    """Open each save in turn, so that only one is in memory. One that cannot be read gives a finding in its place."""
    for name_or_path in expanded(names_or_files):
        try:
            opened = open_save(store, name_or_path)
            opened.require_saves()
        except DamagedError as problem:
            yield error("damaged-snapshot", name_or_path, str(problem))
        except UsageError as problem:
            yield error("unreadable-payload", name_or_path, str(problem))
        else:
            yield opened


def _named_snapshots(store: Store) -> Iterator[SaveFile | Finding]:
    """The same for every snapshot that is not automatic."""
    snapshots, unreadable = store.scan()
    for file, message in unreadable.items():
        yield damaged_snapshot(file, file, message)
    for snapshot in snapshots:
        if snapshot.header.automatic:
            continue
        try:
            _, data = snapshot_file.read(snapshot.file)
        except DamagedError as problem:
            yield damaged_snapshot(snapshot.name, snapshot.file, str(problem))
        else:
            yield save_files.stored(snapshot, data)


def _nothing_to_check(store: Store, has_saves: bool) -> list[Finding]:
    """Checking nothing is not a pass. Nor is checking only this machine's snapshots, where the team's were meant."""
    shared = store.shared
    if shared != store.folder and not shared.is_dir():
        message = f"The SnapshotDirectory {shared} does not exist, so none of the team's snapshots was checked."
        return [error("no-saves", shared, f"{message} Correct it in the policy file, or get that folder.")]
    if not has_saves:
        message = (
            f"There is no named snapshot in {shared}, so nothing was checked. Save one, or name the files to check."
        )
        return [error("no-saves", shared, message)]
    return []


def _findings_about(save: Save, file: SaveFile, load_check: LoadCheck) -> list[Finding]:
    name = save.header.name
    verdict = load_check.judge(save.header, save.payload, naming=file.naming)
    findings = verdict.findings
    if sentence := save_files.misfiled(save.place, verdict.map):
        findings.append(warning("redirected", name, sentence))
    # Many saves are listed together, so each line needs its save's name. A refusal has it already.
    return [
        finding if finding.code == REFUSED else replace(finding, message=f'"{name}": {finding.message}')
        for finding in findings
    ]


def _summary(by_save: list[list[Finding]]) -> str:
    """Return the last line of a check that has nothing but notes to show."""
    whole = sum(not findings for findings in by_save)
    ignored = sum(any(finding.severity != "note" for finding in findings) for findings in by_save)
    partly_checked = len(by_save) - whole - ignored
    sentences = []
    if whole:
        sentences.append(f"{count(whole, 'save')} would load whole.")
    if partly_checked:
        sentences.append(
            f"No loss was found in {count(partly_checked, 'save')}, but the notes name what was not checked."
        )
    if ignored:
        sentences.append(f"{count(ignored, 'save has', 'saves have')} problems that +Ignore leaves out.")
    return " ".join(sentences) or "No save was checked."
