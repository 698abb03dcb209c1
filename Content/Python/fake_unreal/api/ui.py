"""Menus, dialogs and progress."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fake_unreal.api.editor import require_slate
from fake_unreal.api.objects import Object, class_of, wrap
from fake_unreal.core.guard import Exposed, current
from fake_unreal.core.slate import ENTER, Dialog, MenuItem
from fake_unreal.values import EnumBase, Name, StructBase, Text


class MultiBlockType(EnumBase):
    NONE = 0
    MENU_ENTRY = 4
    SEPARATOR = 5


class ToolMenuStringCommandType(EnumBase):
    COMMAND = 0
    PYTHON = 1
    CUSTOM = 2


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
class ToolMenuOwner(StructBase):
    name: Name | str = "None"


@dataclass
class ToolMenuEntry(StructBase):
    name: Name | str = "None"
    owner: ToolMenuOwner = field(default_factory=ToolMenuOwner)
    type: MultiBlockType = MultiBlockType.NONE
    user_interface_action_type: Any = None
    tutorial_highlight_name: Name | str = "None"
    insert_position: Any = None
    should_close_window_after_menu_selection: bool = False
    script_object: Any = None
    style_name_override: Name | str = "None"

    def __post_init__(self) -> None:
        self._item = MenuItem(str(self.owner.name), str(self.name))

    def set_label(self, label: Text | str) -> None:
        self._item.label = str(label)

    def set_tool_tip(self, tool_tip: Text | str) -> None:
        pass

    def set_string_command(self, type: ToolMenuStringCommandType, custom_type: Name | str, string: str) -> None:
        self._item.command = string if type is ToolMenuStringCommandType.PYTHON else ""


class ToolMenu(Object):
    _module = "ToolMenus"

    def _add(self, section: object, name: object, item: MenuItem) -> None:
        current().slate.menus.setdefault(self._obj.props["#menu"], {})[str(section), str(name)] = item

    def add_section(
        self,
        section_name: Name | str,
        label: Text | str = "",
        insert_name: Name | str = "None",
        insert_type: Any = None,
        alignment: Any = None,
    ) -> None:
        """A section's heading is not an entry."""

    def add_menu_entry(self, section_name: Name | str, args: ToolMenuEntry) -> None:
        self._add(section_name, args.name, args._item)

    def add_sub_menu(
        self,
        owner: Name | str,
        section_name: Name | str,
        name: Name | str,
        label: Text | str,
        tool_tip: Text | str = "",
    ) -> ToolMenu:
        submenu = f"{self._obj.props['#menu']}.{name}"
        self._add(section_name, name, MenuItem(str(owner), str(label), submenu=submenu))
        return ToolMenus.get().extend_menu(submenu)


class ToolMenus(Object):
    _module = "ToolMenus"

    @classmethod
    def get(cls) -> ToolMenus:
        require_slate("ToolMenus")
        return wrap(current().default_object(class_of(ToolMenus)))

    def extend_menu(self, name: Name | str) -> ToolMenu:
        menu = ToolMenu()
        menu._obj.props["#menu"] = str(name)
        return menu

    def find_menu(self, name: Name | str) -> ToolMenu | None:
        known = str(name) in current().slate.menus or str(name).startswith(("LevelEditor.", "ContentBrowser."))
        return self.extend_menu(name) if known else None

    def unregister_owner_by_name(self, owner_name: Name | str) -> None:
        for items in current().slate.menus.values():
            for place in [place for place, item in items.items() if item.owner == str(owner_name)]:
                del items[place]

    def refresh_all_widgets(self) -> None:
        pass


def answer(title: object, message: object, asks: bool, enter_confirms: bool = False, options: Any = None) -> Any:
    """What the user answers; None if nobody does."""
    require_slate("A dialog")
    slate = current().slate
    slate.dialogs.append(Dialog(str(title), str(message), options))
    for _ in range(0 if current().launch.unattended else 3):
        current().tick_slate(0.5)
    while asks and slate.answers and not current().launch.unattended:
        given = slate.answers.pop(0)
        if given is not ENTER:
            return given
        if enter_confirms:
            return True
    return None


@dataclass
class EditorDialogLibraryObjectDetailsViewOptions(StructBase):
    show_object_name: bool = False
    allow_search: bool = False
    allow_resizing: bool = False
    min_width: int = 0
    min_height: int = 0
    value_column_width_ratio: float = 0.0


class EditorDialog(Object):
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
        given = answer(
            title, message, asks=message_type is not AppMsgType.OK, enter_confirms=current().launch.version == "5.8"
        )
        if given is None:
            return default_value
        if message_type is AppMsgType.YES_NO:
            return AppReturnType.YES if given else AppReturnType.NO
        return AppReturnType.OK if given else AppReturnType.CANCEL

    @classmethod
    def show_object_details_view(cls, title: Text | str, out_object: Object, options: Any = None) -> bool:
        texts = [str(value) for value in out_object._obj.props.values() if isinstance(value, (str, Text))]
        given = answer(title, "\n".join(texts), asks=True, options=options)
        given = {next(iter(out_object._properties)): given} if isinstance(given, str) else given
        if isinstance(given, Mapping):
            out_object.set_editor_properties(given)
        return given is not None and given is not False


class ScopedSlowTask(Exposed):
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
        current().slate.progress.append(str(desc))
        if not current().launch.commandlet:
            current().tick_slate(1 / 60)

    def should_cancel(self) -> bool:
        slate = current().slate
        return self._can_cancel and slate.cancel_after is not None and len(slate.progress) >= slate.cancel_after
