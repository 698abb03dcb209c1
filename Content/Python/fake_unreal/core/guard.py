"""The gate that every call into the engine passes: thread, argument types and counting."""

from __future__ import annotations

import functools
import inspect
import re
import threading
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Callable, TypeVar, cast

from fake_unreal.core.lacking import NoSuchName

if TYPE_CHECKING:
    from fake_unreal.core.session import Session

F = TypeVar("F", bound=Callable[..., Any])


class EngineCrash(BaseException):
    """The real editor would have crashed here. Like a crash, `except Exception` cannot stop it."""


class EnsureFailed(BaseException):
    """The real editor would have tripped an `ensure` here and gone on in a broken state."""


running: list[Session] = []

# Annotation names and what the engine converts to them. Engine types add themselves.
ACCEPTS: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "bool": (int,),
    "int": (int,),
    "float": (int, float),
    "bytes": (bytes, bytearray),
    "type": (type,),
    "None": (type(None),),
    "Iterable": (Iterable,),
}


def current() -> Session:
    if not running:
        raise RuntimeError(
            "No headless engine is running. Use the unreal_editor fixture, or call fake_unreal.install()."
        )
    return running[0]


def _accepted(annotation: str) -> tuple[type, ...]:
    names = re.sub(r"\[.*\]", "", annotation).split(" | ")
    return tuple(kind for name in names for kind in ACCEPTS.get(name, (object,)))


def engine_call(function: F) -> F:
    """Make a function strict. Calls that the engine makes to itself pass unchecked and uncounted."""
    names = list(inspect.signature(function).parameters)
    accepted: dict[str, tuple[type, ...]] = {}
    label = function.__qualname__

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        started, session = time.perf_counter(), current()
        if threading.get_ident() != session.game_thread:
            raise EngineCrash(f"{label} was called off the game thread.")
        if session.in_call:
            return function(*args, **kwargs)
        if not accepted:
            accepted.update({n: _accepted(function.__annotations__.get(n, "Any")) for n in names})
        for name, value in (*zip(names, args), *kwargs.items()):
            kinds = accepted.get(name, (object,))
            if not isinstance(value, kinds) or (kinds == (Iterable,) and isinstance(value, str)):
                raise TypeError(f"{label}: Failed to convert parameter '{name}' from {type(value).__name__}")
        session.calls[label] += 1
        if session.before_call:
            session.before_call(label)
        session.in_call = True
        try:
            return function(*args, **kwargs)
        finally:
            session.in_call = False
            session.seconds += time.perf_counter() - started

    return cast(F, call)


def lineage(kind: type) -> list[str]:
    return [base.__name__ for base in kind.__mro__]


class _EngineType(type):
    # Hidden from mypy, which would take any name to be there.
    if not TYPE_CHECKING:

        def __getattr__(cls, name):
            raise NoSuchName(lineage(cls), name)


class Exposed(metaclass=_EngineType):
    """Base of every engine type: its public methods become engine calls."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise NoSuchName(lineage(type(self)), name)

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("fake_unreal."):
            return
        ACCEPTS[cls.__name__] = (cls, *getattr(cls, "_also_accepts", ()))
        for name, member in list(vars(cls).items()):
            if name.startswith("_"):
                continue
            if isinstance(member, classmethod):
                setattr(cls, name, classmethod(engine_call(member.__func__)))
            elif inspect.isfunction(member):
                setattr(cls, name, engine_call(member))
