"""Runs the contract, and reports each check as held, differs or skipped."""

import inspect
from collections.abc import Iterable
from typing import Any

from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.contract import cache_checks, link_checks, play_checks, stage_checks
from usd_cache_persistence.engine.contract.bench import Bench
from usd_cache_persistence.engine.contract.checks import CHECKS, Check, DiffersError, SkipError
from usd_cache_persistence.engine.game import play_session, resuming, running
from usd_cache_persistence.engine.ticks import Steps

# Play comes first, while the project's own level is still open.
AREAS = [module.__name__ for module in (play_checks, stage_checks, link_checks, cache_checks)]
RANK = ("skipped", "held", "differs")
Row = dict[str, Any]


def _run(check: Check, bench: Bench) -> Steps[Row]:
    outcome, detail = "held", ""
    try:
        if inspect.isgenerator(steps := check.run(bench)):
            yield from steps
    except SkipError as skip:
        outcome, detail = "skipped", str(skip)
    except Exception as error:
        outcome, detail = "differs", str(error) if isinstance(error, DiffersError) else repr(error)
    bench.close_stages()
    return {"name": check.name, "claim": check.claim, "assumed": check.assumed, "outcome": outcome, "detail": detail}


def steps(earlier: Iterable[Row]) -> Steps[list[Row]]:
    """`earlier` has the rows of a run through another door. For each check, the more telling outcome stands."""
    runtime.require_not_playing("The self-test")
    bench, rows = Bench(), {row["name"]: row for row in earlier}
    watch = play_session.watch() if running.has_manager_api() and not runtime.is_commandlet() else None
    try:
        for area in AREAS:
            if watch:
                watch.quiet = True
            for check in CHECKS:
                if check.run.__module__ == area:
                    row = yield from _run(check, bench)
                    rows[check.name] = max(row, rows.get(check.name, row), key=lambda row: RANK.index(row["outcome"]))
            if running.is_playing():
                yield from resuming.stop_playing()
    finally:
        if watch:
            watch.quiet = False
        bench.remove()
    return list(rows.values())
