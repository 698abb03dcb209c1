"""The events that tell a script when play begins and ends."""

from __future__ import annotations

import inspect
from typing import Callable

from fake_unreal.api.common.subsystems import EditorSubsystem
from fake_unreal.core.base.guard import Exposed
from fake_unreal.core.session import current


class MulticastDelegateBase(Exposed):
    """An event. Every one here passes its callables one bool, and the engine checks that they take it."""

    _callables: list[Callable[[bool], object]]

    def add_callable(self, callable: Callable[[bool], object]) -> None:
        if len(inspect.signature(callable).parameters) != 1:
            raise TypeError("Callable has the incorrect number of arguments (expected 1)")
        self._callables.append(callable)

    def remove_callable(self, callable: Callable[[bool], object]) -> None:
        if callable in self._callables:
            self._callables.remove(callable)


def _delegate_over(callables: list[Callable[[bool], object]]) -> MulticastDelegateBase:
    delegate = MulticastDelegateBase()
    delegate._callables = callables
    return delegate


class EditorUtilitySubsystem(EditorSubsystem):
    """Both events fire before the change that they announce."""

    _module = "Blutility"

    @property
    def on_begin_pie(self) -> MulticastDelegateBase:
        return _delegate_over(current().play.on_begin)

    @property
    def on_end_pie(self) -> MulticastDelegateBase:
        return _delegate_over(current().play.on_end)
