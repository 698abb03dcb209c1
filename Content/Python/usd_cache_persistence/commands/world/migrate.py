"""Write copies of old saves that fit today's project. Without --apply, only show the plan."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Union

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch, translated
from usd_cache_persistence.commands.world.common import (
    current_project,
    expanded,
    map_flag,
    name_or_file,
    snapshot_json,
    store_of,
)
from usd_cache_persistence.errors import RefusedError, UcpError, UsageError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import write_payload
from usd_cache_persistence.world import save_files, snapshot_file
from usd_cache_persistence.world.load_check import LoadCheck, Verdict
from usd_cache_persistence.world.migration import Migrated, Step, migrate
from usd_cache_persistence.world.rules import Rule, parse_drop, parse_rename, read_rules
from usd_cache_persistence.world.save_files import SaveFile, choose_save, open_save
from usd_cache_persistence.world.store import NameTakenError, Snapshot, clean_name

_WHAT_A_RULE_NAMES = "a map, a level, an asset, a class, LEVEL:ACTOR or CLASS:PROPERTY"


class Migration(Result):
    """What a migration would change in its copy of a save or, once it is applied, what it changed."""

    original: str
    # The copy's name, or with --out its path.
    name: str
    changes: list[Step]
    applied: bool
    # The copy, if it is a snapshot and has been written.
    saved: Snapshot | None = None
    notes: Sequence[str] = ()

    def _data(self) -> dict[str, Any]:
        return {
            "from": self.original,
            "name": self.name,
            "changes": [step._asdict() for step in self.changes],
            "saved": snapshot_json(self.saved) if self.saved else None,
            "applied": self.applied,
        }

    def _lines(self) -> Iterable[str]:
        yield from _step_table(self.changes)
        if not self.changes:
            yield f'No rule or redirect applies to "{self.original}", so the copy holds the same.'
        if self.applied:
            yield f'Wrote "{self.name}".'
        else:
            yield f'This is only a plan: --apply writes "{self.name}".'


class Migrations(Result):
    """The migration of several saves, or of any number into a folder."""

    saves: list[Migration]
    # Why no copy was made, by the name or the file that was given.
    failed: dict[str, str]
    applied: bool

    @property
    def ok(self) -> bool:
        return not self.failed

    def _data(self) -> dict[str, Any]:
        return {
            "saves": [{**save._data(), "notes": list(save.notes)} for save in self.saves],
            "failed": [{"from": original, "error": message} for original, message in self.failed.items()],
            "applied": self.applied,
        }

    def _lines(self) -> Iterable[str]:
        yield from _step_table(dict.fromkeys(step for save in self.saves for step in save.changes))
        for save in self.saves:
            yield f"{save.original} -> {save.name}: {count(len(save.changes), 'change')}"
            for note in save.notes:
                yield f"  Note: {note}"
        for original, message in self.failed.items():
            yield f"{original} cannot be migrated: {message}"
        copies = count(len(self.saves), "copy", "copies")
        summary = f"Wrote {copies}." if self.applied else f"This is only a plan: --apply writes {copies}."
        yield f"{summary} {count(len(self.failed), 'save')} cannot be migrated." if self.failed else summary


def _step_table(steps: Iterable[Step]) -> list[str]:
    return table(
        ("Kind", "Old", "New", "By"), [(step.kind, step.old, step.new or "dropped", step.by) for step in steps]
    )


def _texts(given: str | Iterable[str] | dict[str, str]) -> Iterable[str]:
    """Return the rules as a command line has them. Python may also give a single one, or a dict of renames."""
    if isinstance(given, str):
        return [given]
    if isinstance(given, dict):
        return [f"{old}={new}" for old, new in given.items()]
    return given


def _path_flag(name: str, help: str, metavar: str) -> Any:
    return flag(name, help, lambda path: Path(os.path.abspath(path)), type=os.path.abspath, metavar=metavar, new=True)


class Request(Verb[Union[Migration, Migrations]]):
    snapshot: str = flag("NAME", "the name of a snapshot, or a save file", str, type=name_or_file)
    name: str | None = flag(
        "--name", "the name of the new snapshot (default: NAME-migrated)", clean_name, metavar="NEW"
    )
    rename: Sequence[Rule] = flag(
        "--rename",
        f"follow a rename of {_WHAT_A_RULE_NAMES}",
        lambda given: [parse_rename(text) for text in _texts(given)],
        (),
        action="append",
        metavar="OLD=NEW",
    )
    drop: Sequence[Rule] = flag(
        "--drop",
        f"leave out {_WHAT_A_RULE_NAMES}, or with spawned:CLASS the spawned actors of a class",
        lambda given: [parse_drop(text) for text in _texts(given)],
        (),
        action="append",
        metavar="PATH",
    )
    apply: bool = switch("--apply", "carry the plan out")
    more: Sequence[str] = flag(
        "MORE",
        "more snapshots or save files",
        lambda given: [str(each) for each in given],
        (),
        new=True,
        nargs="*",
        type=name_or_file,
    )
    map: str | None = map_flag()
    rules: Path | None = _path_flag("--rules", "read rules from this file, each `rename OLD=NEW` or `drop OLD`", "FILE")
    out: Path | None = _path_flag("--out", "write the copies to this folder, in their own names and formats", "FOLDER")

    def run(self, context: Context) -> Migration | Migrations:
        inputs = expanded([self.snapshot, *self.more])
        if self.name and (self.out or len(inputs) > 1):
            raise UsageError(
                "--name names the snapshot that is made of one save. Leave it out with --out or several saves."
            )
        migrator = _Migrator(self, context, inputs)
        if self.apply and (self.rename or self.drop):
            # A misspelt rule must be noticed before anything is written.
            migrator.run(apply=False)
        return migrator.run(self.apply)


class _Migrator:
    """Works through the inputs one at a time, so that only one is in memory and a bad one does not stop the rest."""

    def __init__(self, request: Request, context: Context, inputs: list[str]) -> None:
        self._request = request
        self._inputs = inputs
        self._store = store_of(context)
        self._project = current_project(context)
        self._load_check = LoadCheck(self._project)
        self._typed_rules = [*request.drop, *request.rename]
        self._rules = self._typed_rules + (read_rules(request.rules) if request.rules else [])
        self._used: set[Rule] = set()
        # The copies of this run, as they are compared: in lower case, which is how Windows compares files.
        self._claimed: set[str] = set()

    def run(self, apply: bool) -> Migration | Migrations:
        self._claimed.clear()
        is_single = len(self._inputs) == 1 and not self._request.out
        done = []
        failed = {}
        for given in self._inputs:
            try:
                with translated():
                    done += self._migrate_file(open_save(self._store, given), apply)
            except UcpError as error:
                if is_single:
                    raise
                failed[given] = str(error)
        if done:
            self._require_typed_rules_used(done)
        return done[0] if is_single and len(done) == 1 else Migrations(done, failed, apply)

    def _require_typed_rules_used(self, done: list[Migration]) -> None:
        """Refuse a rule on the command line that matches nothing. One in a file may be meant for other saves."""
        saves = f'"{done[0].original}"' if len(done) == 1 else "any of these saves"
        for rule in self._typed_rules:
            if rule not in self._used:
                raise UsageError(
                    f"{rule.source} {rule.subject} matches no {rule.kind.value} in {saves}. "
                    "Check its spelling. `ucp world show` lists the names in a save."
                )

    def _migrate_file(self, file: SaveFile, apply: bool) -> list[Migration]:
        saves = file.require_saves()
        if self._request.map:
            chosen, _ = choose_save(file, self._request.map)
            saves = [chosen]
        copies = [migrate(save, self._rules, self._project) for save in saves]
        for copy in copies:
            self._used.update(copy.used)
        if self._request.out:
            return [self._to_file(file, copies, self._request.out / file.path.name, apply)]
        names = [self._snapshot_name(file, copy, is_one_of_several=len(copies) > 1) for copy in copies]
        return [self._to_snapshot(copy, name, apply) for copy, name in zip(copies, names)]

    def _claim(self, copy: str) -> None:
        if copy.lower() in self._claimed:
            raise RefusedError(f"Another of these saves is already copied to {copy}. Migrate this one by itself.")
        self._claimed.add(copy.lower())

    def _snapshot_name(self, file: SaveFile, copy: Migrated, is_one_of_several: bool) -> str:
        own_name = file.path.stem if copy.original.found else copy.header.name
        name = self._request.name or f"{own_name[:100]}-migrated"
        if is_one_of_several:
            name = f"{name[:80]}-{short_name(copy.header.map)[:39]}"
        if not copy.header.map:
            raise UsageError(f"{file.path} does not say which map it is from. Add --map, or write a file with --out.")
        if self._store.file_of(name).exists():
            raise NameTakenError(f'A snapshot "{name}" already exists. Give the copy another name with --name.')
        self._claim(name)
        return name

    def _to_snapshot(self, copy: Migrated, name: str, apply: bool) -> Migration:
        header = replace(snapshot_file.with_name(copy.header, name), created=clock.now().isoformat())
        notes = copy.notes + _remaining_problems(self._load_check.judge(header, copy.payload))
        saved = self._store.save(header, write_payload(copy.payload)) if apply else None
        return Migration(copy.original.header.name, name, copy.steps, apply, saved, notes)

    def _to_file(self, file: SaveFile, copies: list[Migrated], target: Path, apply: bool) -> Migration:
        notes = []
        for copy in copies:
            naming = [str(file.path), *self._same_flags(), "--out", str(target.parent)]
            verdict = self._load_check.judge(copy.header, copy.payload, naming=naming)
            if verdict.is_dangerous:
                # A game would load this file without asking us.
                verdict.require_loadable()
            if apply and verdict.findings:
                # The copy will be in the way of the same command, so a remedy must start from the copy.
                verdict = self._load_check.judge(copy.header, copy.payload, naming=save_files.naming_of_file(target))
            notes += copy.notes + _remaining_problems(verdict)
            if sentence := save_files.misfiled(copy.original.place, copy.header.map):
                notes.append(sentence)
        content = _content_of(file, copies)
        self._require_free(target, file, content)
        self._claim(str(target))
        if apply and not target.exists():
            storage.write_bytes(target, content)
        steps = list(dict.fromkeys(step for copy in copies for step in copy.steps))
        return Migration(file.name if file.is_stored else str(file.path), str(target), steps, apply, None, notes)

    def _same_flags(self) -> list[str]:
        """Return this command's own rules as words, for a remedy that adds one more."""
        words = ["--rules", str(self._request.rules)] if self._request.rules else []
        for rule in self._typed_rules:
            words += [rule.source, rule.text]
        return words

    def _require_free(self, target: Path, file: SaveFile, content: bytes) -> None:
        if target.parent.resolve() in [folder.resolve() for folder in (*self._store.folders, self._store.forgotten)]:
            raise RefusedError(f"{target.parent} holds the project's snapshots. Choose another folder for --out.")
        if not target.exists():
            return
        if target.samefile(file.path):
            raise RefusedError(f"The copy would replace {file.path} itself. Choose another folder for --out.")
        if not target.is_file() or target.read_bytes() != content:
            raise RefusedError(f"{target} exists, and was left alone. Delete it, or choose another folder for --out.")


def _content_of(file: SaveFile, copies: list[Migrated]) -> bytes:
    """Return the bytes of a file's copy, in the file's own format."""
    changed = [copy for copy in copies if copy.steps]
    if not changed:
        return file.path.read_bytes()
    if file.format == save_files.SAVE_GAME:
        return file.with_payloads([(copy.original, write_payload(copy.payload)) for copy in changed])
    (copy,) = changed
    return save_files.in_format(file.format, copy.header, write_payload(copy.payload))


def _remaining_problems(verdict: Verdict) -> list[str]:
    errors = [finding for finding in verdict.findings if finding.severity == "error"]
    notes = [f"The copy still has a problem. {finding.message}" for finding in errors]
    # Without a log, a record may be left in a cell that no longer holds its actor.
    return notes + [finding.message for finding in verdict.notes if finding.code == "unchecked-cells"]
