"""The list of checks, and how one passes, differs or is skipped."""

from dataclasses import dataclass
from typing import Any, Callable, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


class DiffersError(Exception):
    """The engine did something else."""


class SkipError(Exception):
    """This engine, project or way of running cannot show it."""


def expect(condition: object, otherwise: str) -> None:
    """End the check as `differs` unless a condition holds."""
    if not condition:
        raise DiffersError(otherwise)


def only_if(condition: object, otherwise: str) -> None:
    """End the check as `skipped` unless a condition holds."""
    if not condition:
        raise SkipError(otherwise)


@dataclass(frozen=True)
class Check:
    """One claim about the engine. `run` takes a Bench, and may be a generator that yields to wait for a tick."""

    name: str
    claim: str
    # Whether the claim is a guess, which was not read in the engine's source or pages.
    assumed: bool
    run: Callable[..., Any]


CHECKS: list[Check] = []


def check(claim: str, assumed: bool = False) -> Callable[[F], F]:
    """Register a function as the check of a claim."""

    def register(function: F) -> F:
        CHECKS.append(Check(function.__name__, claim, assumed, function))
        return function

    return register
