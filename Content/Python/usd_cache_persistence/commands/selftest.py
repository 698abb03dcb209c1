"""Test whether your Unreal Editor behaves as the plugin assumes."""

from __future__ import annotations

import platform
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, Remote, Steps, Verb, output
from usd_cache_persistence.project.working_copy import require_replaceable

FORMAT = storage.Format(1)
# What matters most is printed last, where people read.
ORDER = ("skipped", "held", "differs")


class SelfTest(Result):
    """How each check of the engine contract came out, and the file that holds the same for a bug report."""

    checks: list[dict[str, Any]]
    file: Path
    engine: str

    @property
    def ok(self) -> bool:
        return all(row["outcome"] != "differs" for row in self.checks)

    def _data(self) -> dict[str, Any]:
        about = {"python": platform.python_version(), "plugin": __version__, "system": platform.system()}
        return {"engine": self.engine, **about, "checks": self.checks, "file": str(self.file)}

    def _lines(self) -> Iterable[str]:
        checks = sorted(self.checks, key=lambda row: ORDER.index(row["outcome"]))
        yield from table(("Outcome", "Check"), [(row["outcome"], _describe(row)) for row in checks])
        counts = Counter(row["outcome"] for row in self.checks)
        yield (
            f"Assumptions about the engine: {counts['held']} held, {counts['differs']} differ, {counts['skipped']} "
            "skipped."
        )
        yield f"For a bug report, attach {self.file}"


def _describe(check: dict[str, Any]) -> str:
    text = check["claim"]
    if check["assumed"]:
        text += " (assumed)"
    if check["detail"]:
        text += f": {check['detail']}"
    return text


def _is_a_result(start: bytes) -> bool:
    return b'"checks": [' in start[:100]


class Request(Verb[Result]):
    needs = Needs.PLAY
    output: str | None = output()
    # The checks as they came out in the commandlet, if that ran first.
    earlier: Sequence[dict[str, Any]] = ()

    def run(self, context: Context) -> Result:
        if self.output:
            require_replaceable(Path(self.output), "a self-test's result", _is_a_result)
        steps = self._steps(context)
        if not context.live.is_commandlet():
            return context.later("Running the self-test.", steps)
        # A commandlet does not tick, so the checks that wait for a tick skip themselves there.
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value
        raise AssertionError("A check waited for a tick in a commandlet.")

    def _steps(self, context: Context) -> Steps:
        checks = yield from context.live.contract(self.earlier)
        file = Path(self.output or context.project.store / "selftest.json")
        result = context.stamped(SelfTest(checks, file, context.live.build()))
        FORMAT.write(file, result.to_json())
        return result

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        """Run in a commandlet and then in the full editor: some checks are about the first, and some need play."""
        if not editor.may_choose:
            return editor.send()
        first = editor.send(commandlet=True)
        return editor.send(earlier=first.data["checks"]) if "checks" in first.data else first
