"""The list of checks, and how one passes, differs or is skipped."""

from dataclasses import dataclass
from typing import Any, Callable, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


class DiffersError(Exception):
    """The engine did something else."""


class SkipError(Exception):
    """This engine, project or way of running cannot show it."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise DiffersError(otherwise)


def only_if(condition: object, otherwise: str) -> None:
    if not condition:
        raise SkipError(otherwise)


@dataclass(frozen=True)
class Check:
    """`run` takes a Bench. It may be a generator, which yields to wait for a tick."""

    name: str
    claim: str
    # Not read anywhere in the engine's source or pages.
    assumed: bool
    run: Callable[..., Any]


CHECKS: list[Check] = []


def check(claim: str, assumed: bool = False) -> Callable[[F], F]:
    def register(function: F) -> F:
        CHECKS.append(Check(function.__name__, claim, assumed, function))
        return function

    return register
