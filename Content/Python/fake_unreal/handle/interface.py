"""Controls for menus, dialogs, progress bars and the selection."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from fake_unreal.core.base.slate import ENTER, Dialog
from fake_unreal.core.formats.paths import package_of
from fake_unreal.handle.life import LifeControls


class InterfaceControls(LifeControls):
    """What a user sees and clicks."""

    @property
    def dialogs(self) -> list[Dialog]:
        """The dialogs that were shown, the latest last."""
        return self._session.slate.dialogs

    @property
    def progress(self) -> list[str]:
        """The text of each step that a progress bar has shown."""
        return self._session.slate.progress

    @property
    def urls(self) -> list[str]:
        """The addresses that the editor was asked to open."""
        return self._session.slate.urls

    def answer(self, *answers: bool | str | Mapping[str, object]) -> None:
        """Queue answers to the next questions: yes or no, the text to type, or a form's values by property."""
        self._session.slate.answers += answers

    def press_enter(self) -> None:
        """Queue a press of Enter. Where it does nothing, the dialog takes the next answer."""
        self._session.slate.answers.append(ENTER)

    def cancel_after(self, steps: int | None) -> None:
        """Press Cancel once a progress dialog has shown this many more steps. With None, never press it."""
        self._session.slate.cancel_after = None if steps is None else len(self.progress) + steps

    def select(self, assets: Iterable[str] = (), actors: Iterable[Any] = ()) -> None:
        """Replace the selection in the content browser and in the level."""
        self._session.slate.selected_assets = [package_of(asset) for asset in assets]
        self._session.levels.selected_actors = [actor._obj for actor in actors]

    def menu(self, *labels: str, root: str = "LevelEditor.MainMenu.Tools") -> list[str]:
        """Return the labels in the submenu that these labels lead to."""
        slate = self._session.slate
        submenu = slate.find_item(root, labels).submenu
        return [item.label for item in slate.menus.get(submenu, {}).values()]

    def click(self, *labels: str, root: str = "LevelEditor.MainMenu.Tools") -> None:
        """Run the command of the entry that these labels lead to."""
        exec(self._session.slate.find_item(root, labels).command, {})
