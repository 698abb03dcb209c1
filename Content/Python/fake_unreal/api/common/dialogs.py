"""Message boxes, forms and progress bars."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fake_unreal.api.common.objects import Object
from fake_unreal.api.common.subsystems import require_slate
from fake_unreal.core.base.guard import Exposed
from fake_unreal.core.base.slate import Dialog
from fake_unreal.core.session import current
from fake_unreal.values import EnumBase, StructBase, Text

# How long a user looks at a dialog.
_TICKS_WHILE_OPEN = 3
_SECONDS_PER_TICK = 0.5


class AppMsgType(EnumBase):
    OK = 0
    YES_NO = 1
    OK_CANCEL = 2


class AppReturnType(EnumBase):
    NO = 0
    YES = 1
    CANCEL = 4
    OK = 5


@dataclass
class EditorDialogLibraryObjectDetailsViewOptions(StructBase):
    """How a form is laid out."""

    show_object_name: bool = False
    allow_search: bool = False
    allow_resizing: bool = False
    min_width: int = 0
    min_height: int = 0
    value_column_width_ratio: float = 0.0


def show(dialog: Dialog) -> None:
    """Show a modal dialog. Slate goes on ticking while it is open, so tick callbacks run inside the call."""
    require_slate("A dialog")
    session = current()
    session.slate.dialogs.append(dialog)
    if not session.launch.unattended:
        for _ in range(_TICKS_WHILE_OPEN):
            session.slate.tick(_SECONDS_PER_TICK)


def ask(dialog: Dialog, enter_confirms: bool = False) -> Any:
    """Show a dialog, and return what the user answers. That is None if nobody does, as in an unattended editor."""
    show(dialog)
    session = current()
    return None if session.launch.unattended else session.slate.next_answer(enter_confirms)


class EditorDialog(Object):
    """A test queues its answers with `Editor.answer` and `Editor.press_enter`."""

    _module = "EditorScriptingUtilities"

    @classmethod
    def show_message(
        cls,
        title: Text | str,
        message: Text | str,
        message_type: AppMsgType,
        default_value: AppReturnType = AppReturnType.NO,
        message_category: Any = None,
    ) -> AppReturnType:
        """On 5.8 the first button has the focus, so Enter confirms whatever the default is (Dialogs.cpp)."""
        dialog = Dialog(str(title), str(message))
        if message_type is AppMsgType.OK:
            show(dialog)
            return default_value
        answer = ask(dialog, enter_confirms=current().launch.version == "5.8")
        if answer is None:
            return default_value
        if message_type is AppMsgType.YES_NO:
            return AppReturnType.YES if answer else AppReturnType.NO
        return AppReturnType.OK if answer else AppReturnType.CANCEL

    @classmethod
    def show_object_details_view(cls, title: Text | str, out_object: Object, options: Any = None) -> bool:
        """Show an object's properties as a form. An answer that is a text is typed into the first of them."""
        texts = [str(value) for value in out_object._obj.props.values() if isinstance(value, (str, Text))]
        answer = ask(Dialog(str(title), "\n".join(texts), options))
        if isinstance(answer, str):
            first_property = next(iter(out_object._properties))
            out_object.set_editor_property(first_property, answer)
        elif isinstance(answer, Mapping):
            out_object.set_editor_properties(answer)
        return answer is not None and answer is not False


class ScopedSlowTask(Exposed):
    """A progress bar. Each of its steps ticks Slate."""

    def __init__(self, work: float, desc: Text | str = "", enabled: bool = True) -> None:
        self._can_cancel = False

    def __enter__(self) -> ScopedSlowTask:
        return self

    def __exit__(self, type: Any, value: Any, traceback: Any) -> None:
        pass

    def make_dialog(self, can_cancel: bool = False, allow_in_pie: bool = False) -> None:
        require_slate("A progress dialog")
        self._can_cancel = can_cancel

    def enter_progress_frame(self, work: float = 1.0, desc: Text | str = "") -> None:
        session = current()
        session.slate.progress.append(str(desc))
        if not session.launch.commandlet:
            session.slate.tick(1 / 60)

    def should_cancel(self) -> bool:
        slate = current().slate
        return self._can_cancel and slate.cancel_after is not None and len(slate.progress) >= slate.cancel_after
