"""How a command ended, in a form that can travel from an editor to the terminal."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from typing import Any, Callable

from usd_cache_persistence.commands import boundary
from usd_cache_persistence.commands.table import Command, Context
from usd_cache_persistence.commands.views.base import Result, printable
from usd_cache_persistence.errors import UcpError


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    data: dict[str, Any]
    text: str = ""
    error: str = ""

    @classmethod
    def of(cls, result: Result) -> Outcome:
        return cls(0 if result.ok else 1, result.to_json(), str(result))

    @classmethod
    def failure(cls, error: BaseException) -> Outcome:
        if isinstance(error, UcpError):
            code, message = error.exit_code, "\n".join(map(printable, str(error).split("\n")))
        else:
            details = "".join(traceback.format_exception(type(error), error, error.__traceback__))
            code, message = 1, f"Unexpected failure. `ucp selftest` may say why; please report it.\n{details}"
        return cls(code, {"ok": False, "error": message, "exit_code": code}, error=message)


def run(command: Command, context: Context, arguments: dict[str, Any], deliver: Callable[[Outcome], None]) -> None:
    """`deliver` is called once: before this returns, or for a command that plays, on a later tick."""
    try:
        with boundary.command():
            result = command.run(context, **arguments)
            result.headless = result.headless or context.headless
            job = getattr(result, "job", None)
            outcome = None if job else Outcome.of(result)
    except Exception as error:
        outcome, job = Outcome.failure(error), None
    if outcome:
        deliver(outcome)
    elif job:
        job.when_done(lambda _: deliver(Outcome.failure(job.error) if job.error else Outcome.of(job.value)))
