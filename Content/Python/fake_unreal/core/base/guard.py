"""The gate that every call into the engine passes. It checks the thread and the arguments' types, and counts."""

from __future__ import annotations

import functools
import inspect
import re
import threading
import time
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Callable, TypeVar, cast

from fake_unreal.core.base.missing_names import NoSuchName

F = TypeVar("F", bound=Callable[..., Any])

NOT_RUNNING = "No headless engine is running. Use the unreal_editor fixture, or call fake_unreal.install()."


class EngineCrash(BaseException):
    """The real editor would have crashed here. Like a crash, `except Exception` cannot stop it."""


class EnsureFailed(BaseException):
    """The real editor would have tripped an `ensure` here and gone on in a broken state."""


class CallGate:
    """What one run of the editor knows about the calls that Python makes."""

    def __init__(self) -> None:
        self.game_thread = threading.get_ident()
        # While this is set, a call comes from the engine itself and not from a script.
        self.in_call = False
        self.calls: Counter[str] = Counter()
        self.seconds = 0.0
        self.before_call: Callable[[str], None] | None = None

    def call_script(self, function: Callable[..., Any], *args: Any) -> Any:
        """Run a script's function from inside the engine. The calls that it makes are checked like any script's."""
        was_in_call = self.in_call
        self.in_call = False
        try:
            return function(*args)
        finally:
            self.in_call = was_in_call


# The gate of the running editor. The list is empty if none runs.
open_gates: list[CallGate] = []

# For each name in an annotation, the Python types that the engine converts to it. Engine types add themselves.
_CONVERTIBLE: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "bool": (int,),
    "int": (int,),
    "float": (int, float),
    "bytes": (bytes, bytearray),
    "type": (type,),
    "None": (type(None),),
    "Iterable": (Iterable,),
}
_ANYTHING = (object,)


def _types_convertible_to(annotation: str) -> tuple[type, ...]:
    alternatives = re.sub(r"\[.*\]", "", annotation).split(" | ")
    return tuple(kind for name in alternatives for kind in _CONVERTIBLE.get(name, _ANYTHING))


def _accepted_types(function: Callable[..., Any]) -> dict[str, tuple[type, ...]]:
    """Return what each parameter accepts, in the order of the parameters."""
    parameters = inspect.signature(function).parameters
    return {name: _types_convertible_to(function.__annotations__.get(name, "Any")) for name in parameters}


def engine_call(function: F) -> F:
    """Make a function as strict as the engine. Its annotations say what it accepts.

    Calls that the engine makes to itself pass unchecked and uncounted.
    """
    label = function.__qualname__
    # Filled at the first call, when every class that an annotation names exists. Most functions are never called, so
    # that also keeps the import quick.
    accepted: dict[str, tuple[type, ...]] = {}

    # Every engine call runs this, so it stays one function.
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        started = time.perf_counter()
        if not open_gates:
            raise RuntimeError(NOT_RUNNING)
        gate = open_gates[0]
        if threading.get_ident() != gate.game_thread:
            raise EngineCrash(f"{label} was called off the game thread.")
        if gate.in_call:
            return function(*args, **kwargs)
        if not accepted:
            accepted.update(_accepted_types(function))
        for name, value in (*zip(accepted, args), *kwargs.items()):
            kinds = accepted.get(name, _ANYTHING)
            # Python can iterate over a text, but the engine does not take one for an array.
            if not isinstance(value, kinds) or (kinds == (Iterable,) and isinstance(value, str)):
                raise TypeError(f"{label}: Failed to convert parameter '{name}' from {type(value).__name__}")
        gate.calls[label] += 1
        if gate.before_call:
            gate.before_call(label)
        gate.in_call = True
        try:
            return function(*args, **kwargs)
        finally:
            gate.in_call = False
            gate.seconds += time.perf_counter() - started

    return cast(F, call)


def lineage(kind: type) -> list[str]:
    """Return the names of a Python class and of its bases."""
    return [base.__name__ for base in kind.__mro__]


class _EngineType(type):
    # Hidden from mypy, which would take any name to be there.
    if not TYPE_CHECKING:

        def __getattr__(cls, name):
            raise NoSuchName(lineage(cls), name)


class Exposed(metaclass=_EngineType):
    """The base of every engine type. Its public methods become engine calls.

    A subclass lists in `_also_accepts` the Python types that the engine converts to it.
    """

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise NoSuchName(lineage(type(self)), name)

    def __init_subclass__(cls) -> None:
        # A script's own subclass is ordinary Python.
        if not cls.__module__.startswith("fake_unreal."):
            return
        _CONVERTIBLE[cls.__name__] = (cls, *getattr(cls, "_also_accepts", ()))
        for name, member in list(vars(cls).items()):
            if name.startswith("_"):
                continue
            if isinstance(member, classmethod):
                setattr(cls, name, classmethod(engine_call(member.__func__)))
            elif inspect.isfunction(member):
                setattr(cls, name, engine_call(member))
