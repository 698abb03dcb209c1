"""What a user would see: menus, dialogs and progress."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class MenuItem:
    """A command, or with `submenu` the way into another menu."""

    owner: str
    label: str
    command: str = ""
    submenu: str = ""


@dataclass(frozen=True)
class Dialog:
    title: str
    message: str
    # Those that a form was shown with.
    options: Any = None


# Among the queued answers, a press of the Enter key.
ENTER = object()


@dataclass
class Slate:
    menus: dict[str, dict[tuple[str, str], MenuItem]] = field(default_factory=dict)
    dialogs: list[Dialog] = field(default_factory=list)
    answers: list[Any] = field(default_factory=list)
    progress: list[str] = field(default_factory=list)
    # Seconds since the editor started. Only ticks move it.
    clock: float = 0.0
    cancel_after: int | None = None
    urls: list[str] = field(default_factory=list)
    selected_assets: list[str] = field(default_factory=list)
    selected_actors: list[Any] = field(default_factory=list)

    def follow(self, menu: str, labels: tuple[str, ...]) -> MenuItem:
        item = MenuItem("", "", submenu=menu)
        for label in labels:
            items = self.menus.get(item.submenu, {}).values()
            matches = [candidate for candidate in items if candidate.label == label]
            if len(matches) != 1:
                raise LookupError(f"{item.submenu} has {len(matches)} entries labelled {label!r}.")
            item = matches[0]
        return item
