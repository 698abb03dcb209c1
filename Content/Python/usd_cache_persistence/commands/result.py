"""What a command returns. Every result prints as text for a person, and converts to JSON for a program."""

from __future__ import annotations

import abc
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from usd_cache_persistence.base.findings import CODES, Finding, Ignore, is_ignored
from usd_cache_persistence.base.wording import count, printable
from usd_cache_persistence.project.working_copy import ChangedFiles, FileChanges

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform as dataclass_transform

    from usd_cache_persistence.engine.ticks import Job
else:

    def dataclass_transform(**options):
        """Tell type checkers that subclasses are dataclasses. Python 3.9 lacks it, and it does nothing when run."""
        return lambda cls: cls


F = TypeVar("F", bound="Findings")

# A result may show an important note among its own first lines. It is then not repeated at the end.
_OPENING_LINES = 20


def _plain(value: Any) -> Any:
    """Return a value with its dataclasses, named tuples and paths turned into what JSON can hold."""
    if is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


@dataclass_transform(frozen_default=True)
class Result(abc.ABC):
    """The base of all results. Each subclass is made a frozen dataclass, and gives its text in `_lines`."""

    # Set by the runner: the engine's version, if it was the headless one.
    headless: str = ""
    # Set by the runner, on what is said of a cache: "files" or "editor".
    source: str = ""
    notes: Sequence[str] = ()
    # None for a command that never writes to the project. With a `FileChanges`, the JSON has `changes` as well.
    changed_files: Sequence[Path] | None = None

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, repr=False)(cls)

    @property
    def ok(self) -> bool:
        """Whether the command did all that was asked. If not, the terminal's exit code is 1."""
        return True

    def _data(self) -> dict[str, Any]:
        """Return the JSON keys of this kind of result. By default they are its public fields."""
        return {
            name: _plain(value)
            for name, value in vars(self).items()
            if not name.startswith("_") and name not in ("changed_files", "source")
        }

    @abc.abstractmethod
    def _lines(self) -> Iterable[str]:
        """Return the text of this kind of result."""

    def to_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        data = {**self._data(), "ok": self.ok, "notes": list(self.notes), "headless": self.headless or False}
        if self.source:
            data["source"] = self.source
        files = self.changed_files
        if isinstance(files, FileChanges):
            files = files.snapshot()
        if files is not None:
            data["changed_files"] = sorted(map(str, files))
        if isinstance(files, ChangedFiles):
            # `world migrate` has a key of this name already, for the changes that it makes to a save.
            data.setdefault("changes", files.to_json())
        return data

    def __str__(self) -> str:
        lines = list(self._lines())
        opening = lines[:_OPENING_LINES]
        lines += [f"Note: {note}" for note in self.notes if f"Note: {note}" not in opening]
        files = list(self.changed_files or ())
        if len(files) == 1:
            lines.append(f"1 file changed: {files[0]}")
        elif files:
            lines.append(f"{count(len(files), 'file')} changed.")
        if self.headless:
            lines.append(f"(headless engine imitating {self.headless}, not a real editor)")
        elif self.source == "files":
            lines.append("(from the project's files, with no editor)")
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        """The same as the text, so that the editor's Python console shows it without `print`."""
        return str(self)


class Message(Result):
    """One sentence, and the same facts as JSON."""

    text: str
    facts: dict[str, Any]
    changed_files: Sequence[Path] | None = None
    notes: Sequence[str] = ()

    def _data(self) -> dict[str, Any]:
        return self.facts

    def _lines(self) -> Iterable[str]:
        return [self.text]


class Findings(Result):
    """The result of a check. It fails on an error, and if it is `strict`, on a warning too."""

    findings: Sequence[Finding]
    all_clear: str = "No problems found."
    strict: bool = False
    notes: Sequence[str] = ()

    @classmethod
    def judged(cls: type[F], findings: Iterable[Finding], ignores: Sequence[Ignore], strict: bool, **more: Any) -> F:
        """Return the result of these findings, less those that `+Ignore` lines name."""
        found = list(findings)
        shown = [finding for finding in found if not is_ignored(finding, ignores)]
        notes = []
        if len(shown) < len(found):
            notes.append(f"The policy file's +Ignore leaves out {count(len(found) - len(shown), 'finding')}.")
        return cls(shown, strict=strict, notes=notes, **more)

    @property
    def ok(self) -> bool:
        failing = ("error", "warning") if self.strict else ("error",)
        return all(finding.severity not in failing for finding in self.findings)

    def _data(self) -> dict[str, Any]:
        rows = []
        for finding in self.findings:
            row = {name: value for name, value in vars(finding).items() if value}
            rows.append({**row, "remedy": finding.remedy.to_json()})
        return {"findings": rows}

    def _lines(self) -> Iterable[str]:
        for finding in self.findings:
            place = "".join(f"{part}:" for part in (finding.file, finding.line) if part)
            code = f" [{finding.code}]" if finding.code in CODES else ""
            yield f"{place} {finding.severity}: {finding.message}{code}".lstrip()
        if all(finding.severity == "note" for finding in self.findings):
            yield self.all_clear


class Pending(Result):
    """Work that goes on over later ticks. Print it at any time to see where it is."""

    job: Job[Result]
    _task: str

    @property
    def status(self) -> str:
        return self.job.status or self._task

    @property
    def done(self) -> bool:
        return self.job.done

    @property
    def ok(self) -> bool:
        return not self.job.error and (self.job.value is None or self.job.value.ok)

    def cancel(self) -> None:
        self.job.cancel()

    def _data(self) -> dict[str, Any]:
        return {"done": self.done, "status": self._sentence()}

    def _lines(self) -> Iterable[str]:
        return [self._sentence()]

    def _sentence(self) -> str:
        return str(self.job.error or self.status)

    def to_json(self) -> dict[str, Any]:
        return {**self.job.value.to_json(), "done": True} if self.job.value else super().to_json()

    def __str__(self) -> str:
        return str(self.job.value) if self.job.value else super().__str__()
