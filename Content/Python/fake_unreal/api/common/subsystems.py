"""The editor's subsystems, and the older function libraries that pass their calls on to one."""

from __future__ import annotations

import functools
from typing import Any, Callable, TypeVar

from fake_unreal.api.common.objects import Object, class_of
from fake_unreal.core.base.guard import EngineCrash, engine_call
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.session import current

S = TypeVar("S")


class EditorSubsystem(Object):
    """The base of the objects that `get_editor_subsystem` gives."""

    _module = "UnrealEd"


class DeveloperSettings(Object):
    """The base of the pages of Project Settings."""

    _module = "DeveloperSettings"


def require_slate(what: str) -> None:
    """Crash as the engine does when a commandlet reaches for the user interface."""
    if current().launch.commandlet:
        raise EngineCrash(f"{what} needs Slate, and a commandlet has none.")


@engine_call
def get_editor_subsystem(subsystem: type[S]) -> S:
    """Return the one instance of a subsystem. In a game there is none."""
    session = current()
    klass = class_of(subsystem)
    if not session.launch.is_editor:
        return wrap(None)
    if klass not in session.subsystems:
        instance = session.runtime.new(klass, session.runtime.transient)
        instance.rooted = True
        session.subsystems[klass] = instance
    return wrap(session.subsystems[klass])


def forwarding(subsystem: type, *same_names: str, **renamed: str) -> Callable[[type[S]], type[S]]:
    """Return a decorator that gives a function library some of a subsystem's methods, as class methods.

    A keyword is the library's name for a method, and its value is the subsystem's.
    """

    def forwarder(method: Callable[..., Any]) -> Any:
        @functools.wraps(method)
        def forward(cls: type, *args: Any, **kwargs: Any) -> Any:
            return method(get_editor_subsystem(subsystem), *args, **kwargs)

        return classmethod(forward)

    def add_methods(library: type[S]) -> type[S]:
        for name in same_names:
            setattr(library, name, forwarder(getattr(subsystem, name)))
        for name, original_name in renamed.items():
            setattr(library, name, forwarder(getattr(subsystem, original_name)))
        return library

    return add_methods
