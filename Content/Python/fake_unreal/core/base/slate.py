"""What a user would see: menus, dialogs and progress."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

from fake_unreal.core.base.guard import CallGate

# Among the queued answers, a press of the Enter key.
ENTER = object()
# However long a frame took, callbacks are told of no more than this (SlateApplication.cpp).
_LONGEST_DELTA = 1 / 8


@dataclass
class MenuItem:
    """An entry of a menu. It either runs a Python `command` or opens a `submenu`."""

    owner: str
    label: str
    command: str = ""
    submenu: str = ""


@dataclass(frozen=True)
class Dialog:
    """A dialog that was shown."""

    title: str
    message: str
    # Those that a form was shown with.
    options: Any = None


class Slate:
    """The user interface: what has been shown, and what the user is going to do."""

    def __init__(self, gate: CallGate) -> None:
        self._gate = gate
        # The items of each menu, by their section and name.
        self.menus: dict[str, dict[tuple[str, str], MenuItem]] = {}
        self.dialogs: list[Dialog] = []
        self.answers: list[Any] = []
        self.progress: list[str] = []
        # The user presses Cancel once `progress` has this many steps.
        self.cancel_after: int | None = None
        self.urls: list[str] = []
        self.selected_assets: list[str] = []
        self.tick_callbacks: dict[object, Callable[[float], object]] = {}
        # Seconds since the editor started. Only ticks move it.
        self.clock = 0.0

    def tick(self, seconds: float) -> None:
        """Run the scripts' tick callbacks. A dialog and a progress bar do this from inside the call that shows them."""
        self.clock += seconds
        was_in_call = self._gate.in_call
        self._gate.in_call = False
        try:
            for handle, callback in list(self.tick_callbacks.items()):
                # An earlier callback may have unregistered this one.
                if handle in self.tick_callbacks:
                    callback(min(seconds, _LONGEST_DELTA))
        finally:
            self._gate.in_call = was_in_call

    def next_answer(self, enter_confirms: bool) -> Any:
        """Take what the user answers to a question, or None if nobody does."""
        while self.answers:
            answer = self.answers.pop(0)
            if answer is not ENTER:
                return answer
            if enter_confirms:
                return True
        return None

    def find_item(self, menu: str, labels: tuple[str, ...]) -> MenuItem:
        """Return the item that a user reaches from a menu by choosing these labels in turn."""
        item = MenuItem("", "", submenu=menu)
        for label in labels:
            items = self.menus.get(item.submenu, {}).values()
            matches = [candidate for candidate in items if candidate.label == label]
            if len(matches) != 1:
                raise LookupError(f"{item.submenu} has {len(matches)} entries labelled {label!r}.")
            item = matches[0]
        return item
