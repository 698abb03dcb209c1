"""What every result has in common."""

from __future__ import annotations

import abc
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from usd_cache_persistence.base.findings import CODES, Finding, Ignore, is_ignored
from usd_cache_persistence.base.wording import count, printable

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform as dataclass_transform

    from usd_cache_persistence.engine.ticks import Job
else:
    dataclass_transform = lambda **keywords: lambda cls: cls  # noqa: E731


def _plain(value: Any) -> Any:
    value = vars(value) if is_dataclass(value) else value._asdict() if hasattr(value, "_asdict") else value
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


@dataclass_transform(frozen_default=True)
class Result(abc.ABC):
    """Prints as its table. `to_json` is what `--json` shows. Each subclass is a frozen dataclass."""

    # The runner's stamp: the engine's version, if it was the headless one.
    headless: str = ""
    # Also the runner's, on what is said of a cache: "files" or "editor".
    source: str = ""
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, repr=False)(cls)

    @property
    def ok(self) -> bool:
        return True

    def _data(self) -> dict[str, Any]:
        """Its public fields, unless it says otherwise."""
        return {
            name: _plain(value)
            for name, value in vars(self).items()
            if name[0] != "_" and name not in ("changed_files", "source")
        }

    @abc.abstractmethod
    def _lines(self) -> Iterable[str]: ...

    def to_json(self) -> dict[str, Any]:
        data = {**self._data(), "ok": self.ok, "notes": list(self.notes), "headless": self.headless or False}
        if self.source:
            data["source"] = self.source
        if self.changed_files is not None:
            data["changed_files"] = sorted(map(str, self.changed_files))
        return data

    def __str__(self) -> str:
        lines = list(self._lines())
        lines += [line for note in self.notes if (line := f"Note: {note}") not in lines[:20]]
        if self.changed_files:
            only = f": {self.changed_files[0]}" if len(self.changed_files) == 1 else "."
            lines.append(f"{count(len(self.changed_files), 'file')} changed{only}")
        if self.headless:
            lines.append(f"(headless engine shaped as {self.headless}, not a real editor)")
        elif self.source == "files":
            lines.append("(from the project's files, with no editor)")
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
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
    findings: Sequence[Finding]
    all_clear: str = "No problems found."
    strict: bool = False
    notes: Sequence[str] = ()

    @classmethod
    def judged(cls, findings: Iterable[Finding], ignores: Sequence[Ignore], strict: bool, **more: Any) -> Findings:
        found = list(findings)
        shown = [finding for finding in found if not is_ignored(finding, ignores)]
        left_out = len(found) - len(shown)
        return cls(
            shown, strict=strict, notes=[f"+Ignore leaves out {count(left_out, 'finding')}."] * bool(left_out), **more
        )

    @property
    def ok(self) -> bool:
        failing = ("error", "warning") if self.strict else ("error",)
        return all(finding.severity not in failing for finding in self.findings)

    def _data(self) -> dict[str, Any]:
        return {"findings": [{name: value for name, value in vars(f).items() if value} for f in self.findings]}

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
        return {"done": self.done, "status": str(self.job.error or self.status)}

    def _lines(self) -> Iterable[str]:
        return [self._data()["status"]]

    def to_json(self) -> dict[str, Any]:
        return {**self.job.value.to_json(), "done": True} if self.job.value else super().to_json()

    def __str__(self) -> str:
        return str(self.job.value) if self.job.value else super().__str__()
