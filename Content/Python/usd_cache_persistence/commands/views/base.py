"""What every result has in common."""

from __future__ import annotations

import abc
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from usd_cache_persistence.findings import Finding
from usd_cache_persistence.wording import count

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(text: str) -> str:
    """Names come from users and from files, and must not steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """A heading that starts with ">" is of a column of figures, aligned to the right."""
    cells = [[heading.lstrip(">") for heading in headings], *([printable(str(cell)) for cell in row] for row in rows)]
    if len(cells) == 1:
        return []
    widths = [max(map(len, column)) for column in zip(*cells)]
    layout = "  ".join(f"{{:{'>' if heading.startswith('>') else '<'}{w}}}" for heading, w in zip(headings, widths))
    return [layout.format(*row).rstrip() for row in cells]


class Result(abc.ABC):
    """Prints as its table. `to_json` is what `--json` shows."""

    # The engine's version, if it was the headless one.
    headless: str = ""
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None

    @property
    def ok(self) -> bool:
        return True

    @abc.abstractmethod
    def _data(self) -> dict[str, Any]: ...

    @abc.abstractmethod
    def _lines(self) -> Iterable[str]: ...

    def to_json(self) -> dict[str, Any]:
        data = {**self._data(), "ok": self.ok, "notes": list(self.notes), "headless": self.headless or False}
        if self.changed_files is not None:
            data["changed_files"] = sorted(map(str, self.changed_files))
        return data

    def __str__(self) -> str:
        lines = [*self._lines(), *(f"Note: {note}" for note in self.notes)]
        if self.changed_files:
            only = f": {self.changed_files[0]}" if len(self.changed_files) == 1 else "."
            lines.append(f"{count(len(self.changed_files), 'file')} changed{only}")
        if self.headless:
            lines.append(f"(headless engine shaped as {self.headless}, not a real editor)")
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        return str(self)


@dataclass(repr=False)
class Message(Result):
    """One sentence, and the same facts as JSON."""

    text: str
    facts: dict[str, Any]

    def _data(self) -> dict[str, Any]:
        return self.facts

    def _lines(self) -> Iterable[str]:
        return [self.text]


@dataclass(repr=False)
class Findings(Result):
    findings: Sequence[Finding]
    all_clear: str = "No problems found."

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    def _data(self) -> dict[str, Any]:
        return {"findings": [{name: value for name, value in vars(f).items() if value} for f in self.findings]}

    def _lines(self) -> Iterable[str]:
        for finding in self.findings:
            place = "".join(f"{part}:" for part in (finding.file, finding.line) if part)
            yield f"{place} {finding.severity}: {finding.message}".lstrip()
        if all(finding.severity == "note" for finding in self.findings):
            yield self.all_clear
