"""The world commands that need no engine."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import TypeVar

from usd_cache_persistence import storage
from usd_cache_persistence.commands import boundary
from usd_cache_persistence.commands.views.base import Findings, Message, Result
from usd_cache_persistence.commands.views.world import Contents, Difference, ForgetPlan, Forgotten, Saved, SnapshotList
from usd_cache_persistence.config.asset_paths import parse_package
from usd_cache_persistence.config.policy import Policy
from usd_cache_persistence.config.units import format_size
from usd_cache_persistence.errors import DamagedError, RefusedError, UsageError
from usd_cache_persistence.findings import Finding
from usd_cache_persistence.project import Project, find_project
from usd_cache_persistence.wording import count
from usd_cache_persistence.world import containers, lint, retention, snapshot_file
from usd_cache_persistence.world.diff import Change, diff, shown
from usd_cache_persistence.world.payload import read_payload
from usd_cache_persistence.world.settings import Classes
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Store, clean_name

R = TypeVar("R", bound=Result)


def open_snapshots(project: str | os.PathLike[str] | None = None) -> Snapshots:
    """A project's snapshots, from any Python. By default the project is found from the working directory."""
    return Snapshots(Project.at(find_project(os.fspath(project) if project else None, Path.cwd())))


def _created(file: Path) -> str:
    try:
        return snapshot_file.read_header(file).created
    except DamagedError:
        return ""


class Snapshots:
    def __init__(self, project: Project, headless: str = "") -> None:
        self.project = project
        self.store = Store(project)
        self._headless = headless

    def __repr__(self) -> str:
        return f"<world state of {self.project.file.stem}>"

    def _stamped(self, result: R) -> R:
        result.headless = self._headless
        return result

    def _classes(self) -> Classes | None:
        return None

    def _in_use(self) -> set[str]:
        return set()

    def list(self, map: str | None = None) -> SnapshotList:
        """Oldest first."""
        wanted = parse_package(map).lower() if map else ""
        with boundary.command():
            snapshots, unreadable = self.store.scan()
        return self._stamped(SnapshotList([s for s in snapshots if wanted in ("", s.header.map.lower())], unreadable))

    def show(self, name: str) -> Contents:
        """Levels, objects and their values, removed actors and spawned actors."""
        with boundary.command():
            snapshot, payload = self.store.load(name)
            return self._stamped(Contents(snapshot, read_payload(payload)))

    def diff(self, first: str, second: str) -> Difference:
        old, new = self.show(first), self.show(second)
        before, after = old.snapshot.header, new.snapshot.header
        changes = diff(old.payload, new.payload)
        for name in ("location", "rotation", "view") if before.player and after.player else ():
            values = [shown(tuple(header.player[name])) for header in (before, after) if header.player]
            if values[0] != values[1]:
                changes.append(Change("Player", "property", "Player", name, *values))
        result = Difference(before.name, after.name, changes, before.sha256 == after.sha256 and not changes)
        result.notes = notes = [
            f'"{each.snapshot.name}" is {each.payload.problem}. What follows that is not compared.'
            for each in (old, new)
            if each.payload.problem
        ]
        if before.map.lower() != after.map.lower():
            notes.append(f"They are from different maps: {before.map} and {after.map}.")
        return self._stamped(result)

    def verify(self) -> Findings:
        """Read every snapshot through, against its checksums."""
        listed = self.list()
        findings = [Finding("error", text) for text in listed.unreadable.values()]
        for snapshot in listed:
            try:
                if problem := read_payload(snapshot_file.read(snapshot.file)[1]).problem:
                    findings.append(Finding("warning", f'"{snapshot.name}" is intact, but its payload is {problem}.'))
            except (DamagedError, OSError) as error:
                findings.append(Finding("error", f'"{snapshot.name}": {error}'))
        return self._stamped(Findings(findings, f"{count(len(listed), 'snapshot')} verified."))

    def plan_forget(self, name: str | None = None) -> ForgetPlan:
        """One snapshot, or with no name the autosaves that the policy no longer keeps."""

        def rows() -> tuple[Forgotten, ...]:
            if name is not None:
                file = self.store.locate(name)
                return (Forgotten(name, str(file), "asked for by name", _created(file)),)
            policy = Policy(self.project).world
            reason = f"automatic, and beyond KeepLast={policy.keep_last} and KeepDaily={policy.keep_daily}"
            old = retention.expired(self.store.scan()[0], policy, self._in_use())
            return tuple(Forgotten(s.name, str(s.file), reason, s.header.created) for s in old)

        def apply(plan: ForgetPlan) -> ForgetPlan:
            with boundary.command(), self.store.lock():
                policy = Policy(self.project)
                still = set(rows()).intersection(plan.remove)
                self.store.empty_trash(policy.for_cache(policy.default_cache).trash_max_age)
                self.store.forget(Path(row.file) for row in sorted(still))
            return self._stamped(dataclasses.replace(plan, remove=[r for r in plan.remove if r in still], applied=True))

        with boundary.command():
            return self._stamped(ForgetPlan([*rows()], self.store.forgotten, apply))

    def import_file(self, file: str | os.PathLike[str], map: str, name: str, overwrite: bool = False) -> Saved:
        """From the engine's `.bin`, a raw payload, an uncompressed `.sav`, or a snapshot file."""
        source, name, map = Path(os.path.abspath(file)), clean_name(name), parse_package(map)
        if not source.is_file():
            raise UsageError(f"{source} is not a file. Check the path.")
        with boundary.command():
            snapshot_file.require_size(source.stat().st_size - 4, str(source))
            data = source.read_bytes()
            if data.startswith(snapshot_file.MAGIC):
                header, payload = snapshot_file.read(source)
                if header.map.lower() != map.lower():
                    raise UsageError(f"{source} is a snapshot of {header.map}, not of {map}. Correct --map.")
                # Under a name that someone chose, it is no longer retention's to remove.
                header = dataclasses.replace(header, name=name, origin="saved" if header.automatic else header.origin)
            else:
                payload, kind = containers.extract(data, str(source), map)
                header = Header(name, map, boundary.now().isoformat(), origin=kind)
            result = Saved("Imported", self.store.save(header, payload, overwrite))
            if problem := read_payload(payload).problem:
                result.notes = [f"The payload is {problem}. It is stored as it came."]
        return self._stamped(result)

    def export(
        self, name: str, file: str | os.PathLike[str], format: str | None = None, overwrite: bool = False
    ) -> Message:
        """As a "raw" payload, or as the "engine" file that LoadFromFile reads, which is the default for `.bin`."""
        target = Path(os.path.abspath(file))
        if format not in (None, "raw", "engine"):
            raise UsageError(f"{format!r} is not a format. Choose raw or engine.")
        with boundary.command():
            snapshot, payload = self.store.load(name)
            format = format or (
                "engine" if target.suffix.lower() == ".bin" and snapshot.header.origin != "raw" else "raw"
            )
            data = containers.as_engine_file(payload) if format == "engine" else payload
            if target.exists() and not overwrite and target.read_bytes() != data:
                raise RefusedError(f"{target} exists. Choose another file, or ask to overwrite it.")
            storage.write_bytes(target, data)
        facts = {"name": snapshot.name, "file": str(target), "format": format, "bytes": len(data)}
        return self._stamped(
            Message(f'Exported "{snapshot.name}" to {target} ({format}, {format_size(len(data))}).', facts)
        )

    def lint(self) -> Findings:
        """Mistakes in the persistence settings. In the editor, classes and properties are resolved too."""
        with boundary.command():
            return self._stamped(Findings(lint.lint(self.project, self._classes())))
