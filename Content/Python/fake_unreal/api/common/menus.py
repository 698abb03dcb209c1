"""The editor's menus."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from fake_unreal.api.common.objects import Object, default_object_of
from fake_unreal.api.common.subsystems import require_slate
from fake_unreal.core.base import hidden
from fake_unreal.core.base.slate import MenuItem
from fake_unreal.core.session import current
from fake_unreal.values import EnumBase, Name, StructBase, Text

# Any menu whose name starts with one of these counts as one that the editor has.
_BUILT_IN_MENUS = ("LevelEditor.", "ContentBrowser.")


class MultiBlockType(EnumBase):
    NONE = 0
    MENU_ENTRY = 4
    SEPARATOR = 5


class ToolMenuStringCommandType(EnumBase):
    COMMAND = 0
    PYTHON = 1
    CUSTOM = 2


@dataclass
class ToolMenuOwner(StructBase):
    """The name by which a script later removes all its entries."""

    name: Name | str = "None"


@dataclass
class ToolMenuEntry(StructBase):
    """An entry that is being prepared for `ToolMenu.add_menu_entry`."""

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
        """Nothing shows a tool tip here."""

    def set_string_command(self, type: ToolMenuStringCommandType, custom_type: Name | str, string: str) -> None:
        """Only a Python command does anything when it is clicked."""
        self._item.command = string if type is ToolMenuStringCommandType.PYTHON else ""


class ToolMenu(Object):
    """One menu or submenu. An entry replaces an earlier one of the same section and name."""

    _module = "ToolMenus"

    def _add(self, section: Name | str, name: Name | str, item: MenuItem) -> None:
        items = current().slate.menus.setdefault(self._obj.props[hidden.MENU_NAME], {})
        items[str(section), str(name)] = item

    def add_section(
        self,
        section_name: Name | str,
        label: Text | str = "",
        insert_name: Name | str = "None",
        insert_type: Any = None,
        alignment: Any = None,
    ) -> None:
        """A section's heading is not an entry, so there is nothing to keep."""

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
        submenu = f"{self._obj.props[hidden.MENU_NAME]}.{name}"
        self._add(section_name, name, MenuItem(str(owner), str(label), submenu=submenu))
        return ToolMenus.get().extend_menu(submenu)


class ToolMenus(Object):
    """The register of all menus."""

    _module = "ToolMenus"

    @classmethod
    def get(cls) -> ToolMenus:
        require_slate("ToolMenus")
        return default_object_of(ToolMenus)

    def extend_menu(self, name: Name | str) -> ToolMenu:
        menu = ToolMenu()
        menu._obj.props[hidden.MENU_NAME] = str(name)
        return menu

    def find_menu(self, name: Name | str) -> ToolMenu | None:
        exists = str(name) in current().slate.menus or str(name).startswith(_BUILT_IN_MENUS)
        return self.extend_menu(name) if exists else None

    def unregister_owner_by_name(self, owner_name: Name | str) -> None:
        for items in current().slate.menus.values():
            for place, item in list(items.items()):
                if item.owner == str(owner_name):
                    del items[place]

    def refresh_all_widgets(self) -> None:
        """A change to a menu shows at once here."""
