"""Runs the contract, and reports each check as held, differs or skipped."""

from __future__ import annotations

import inspect
import platform
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import unreal

from usd_cache_persistence import __version__, storage
from usd_cache_persistence.commands import resuming
from usd_cache_persistence.commands.views.base import Result, table
from usd_cache_persistence.engine import game, play_session, runtime
from usd_cache_persistence.engine.ticks import Job, Steps
from usd_cache_persistence.selftest import cache_checks, play_checks, stage_checks
from usd_cache_persistence.selftest.bench import Bench
from usd_cache_persistence.selftest.contract import CHECKS, Check, DiffersError, SkipError

# Play comes first, while the project's own level is still open.
AREAS = [module.__name__ for module in (play_checks, stage_checks, cache_checks)]
RANK = ("skipped", "held", "differs")
Row = dict[str, Any]


@dataclass(repr=False)
class SelfTest(Result):
    checks: list[Row]
    file: Path

    @property
    def ok(self) -> bool:
        return all(row["outcome"] != "differs" for row in self.checks)

    def _data(self) -> dict[str, Any]:
        engine = unreal.SystemLibrary.get_engine_version()
        about = {
            "engine": engine,
            "python": platform.python_version(),
            "plugin": __version__,
            "system": platform.system(),
        }
        return {**about, "checks": self.checks, "file": str(self.file)}

    def _lines(self) -> Iterable[str]:
        rows = (
            (row["outcome"], row["claim"] + " (assumed)" * row["assumed"] + (row["detail"] and f": {row['detail']}"))
            for row in sorted(self.checks, key=lambda row: RANK.index(row["outcome"]))
        )
        yield from table(("Outcome", "Check"), rows)
        counts = Counter(row["outcome"] for row in self.checks)
        yield f"{counts['held']} held, {counts['differs']} differ, {counts['skipped']} skipped."
        yield f"For a bug report, attach {self.file}"


def _run(check: Check, bench: Bench) -> Steps[Row]:
    outcome, detail = "held", ""
    try:
        if inspect.isgenerator(steps := check.run(bench)):
            yield from steps
    except SkipError as skip:
        outcome, detail = "skipped", str(skip)
    except Exception as error:
        outcome, detail = (
            "differs",
            str(error) if isinstance(error, DiffersError) else f"{type(error).__name__}: {error}",
        )
    bench.close_stages()
    return {"name": check.name, "claim": check.claim, "assumed": check.assumed, "outcome": outcome, "detail": detail}


def steps(output: str | None, earlier: list[Row]) -> Steps[Result]:
    """`earlier` has the rows of a run through another door. For each check, the more telling outcome stands."""
    runtime.require_not_playing("The self-test")
    bench, rows = Bench(), {row["name"]: row for row in earlier}
    watch = play_session.watch() if game.has_manager_api() and not runtime.is_commandlet() else None
    try:
        for area in AREAS:
            if watch:
                watch.quiet = True
            for check in CHECKS:
                if check.run.__module__ == area:
                    row = yield from _run(check, bench)
                    rows[check.name] = max(row, rows.get(check.name, row), key=lambda row: RANK.index(row["outcome"]))
            if game.is_playing():
                yield from resuming.stop_playing()
    finally:
        if watch:
            watch.quiet = False
        bench.remove()
    result = SelfTest(list(rows.values()), Path(output or runtime.project().store / "selftest.json"))
    result.headless = runtime.headless()
    storage.write_document(result.file, result.to_json())
    return result


def start(output: str | None, earlier: list[Row]) -> Result:
    if not runtime.is_commandlet():
        return resuming.Pending("Running the self-test.", Job(steps(output, earlier)))
    try:
        next(steps(output, earlier))
    except StopIteration as stop:
        return stop.value
    raise AssertionError("A check waited for a tick in a commandlet.")
