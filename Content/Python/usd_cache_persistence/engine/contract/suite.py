"""Runs the contract, and reports each check as held, differs or skipped."""

import inspect
from collections.abc import Iterable
from typing import Any

from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.contract import (
    cache_checks,
    generation_checks,
    level_checks,
    link_checks,
    play_checks,
    stage_checks,
)
from usd_cache_persistence.engine.contract.bench import Bench
from usd_cache_persistence.engine.contract.checks import CHECKS, Check, DiffersError, SkipError
from usd_cache_persistence.engine.game import play_session, resuming, running
from usd_cache_persistence.engine.ticks import Steps

# Play comes first, while the project's own level is still open.
_MODULES = (play_checks, stage_checks, link_checks, generation_checks, level_checks, cache_checks)
AREAS = [module.__name__ for module in _MODULES]
# From the least telling to the most.
OUTCOMES = ("skipped", "held", "differs")
# One check's outcome, as it is in the self-test's JSON.
Row = dict[str, Any]


def steps(earlier: Iterable[Row]) -> Steps[list[Row]]:
    """Run every check. `earlier` has the rows of a run in the commandlet, and the more telling outcome stands."""
    runtime.require_not_playing("The self-test")
    rows = {row["name"]: row for row in earlier}
    bench = Bench()
    can_play = running.has_manager_api() and not runtime.is_commandlet()
    watch = play_session.watch() if can_play else None
    try:
        for area in AREAS:
            if watch:
                # The self-test's own play must not be autosaved.
                watch.quiet = True
            for row in (yield from _run_area(area, bench)):
                rows[row["name"]] = max(row, rows.get(row["name"], row), key=_how_telling)
    finally:
        if watch:
            watch.quiet = False
        bench.remove()
    return list(rows.values())


def _how_telling(row: Row) -> int:
    return OUTCOMES.index(row["outcome"])


def _run_area(module_name: str, bench: Bench) -> Steps[list[Row]]:
    rows = []
    for check in CHECKS:
        if check.run.__module__ == module_name:
            row = yield from _run(check, bench)
            rows.append(row)
    if running.is_playing():
        yield from resuming.stop_playing()
    return rows


def _run(check: Check, bench: Bench) -> Steps[Row]:
    outcome = "held"
    detail = ""
    try:
        waiting = check.run(bench)
        if inspect.isgenerator(waiting):
            yield from waiting
    except SkipError as reason:
        outcome = "skipped"
        detail = str(reason)
    except Exception as error:
        outcome = "differs"
        detail = str(error) if isinstance(error, DiffersError) else repr(error)
    bench.close_stages()
    return {"name": check.name, "claim": check.claim, "assumed": check.assumed, "outcome": outcome, "detail": detail}
