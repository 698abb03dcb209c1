"""The menus. The editor imports this at every start, so it is a table and little else."""

from __future__ import annotations

import unreal

OWNER = "USDCachePersistence"
SNAPSHOT_OWNER = "USDCachePersistenceSnapshots"
TOOLS = "LevelEditor.MainMenu.Tools"
ASSET_MENU = "ContentBrowser.AssetContextMenu"

# Function in `actions`, label, tool tip.
CACHE = (
    ("status", "Status", "What the cache holds, and what to do next."),
    ("warm_level", "Warm This Level", "Cache and save what this level's stage actors generate."),
    ("pin_actors", "Pin Selected Stage Actors", "Never prune what these stages use."),
    ("why", "Why Is This Asset Here?", "Which stages made the selected asset, and what keeps it."),
    ("prune", "Prune...", "Show what can go, and ask before removing it."),
    ("undo", "Undo Last Prune", "Put back what the last prune removed."),
    ("report", "Report", "Open a page that shows where the space went."),
    ("open_policy", "Open Policy File", "Limits, pins and the stages to keep warm."),
    ("selftest", "Self-Test...", "Check that this engine behaves as the plugin assumes."),
)
WORLD = (
    ("save", "Save...", "Snapshot the running game."),
    ("eject", "Eject Selected Actors", "Turn placed actors into spawned ones."),
    ("move_to_persistent", "Move Selected Actors to Persistent Level", "Keep them when their level streams out."),
    ("move_to_level", "Move Selected Actors to Level...", "Recreate them in another loaded level."),
    ("snapshots", "List Snapshots", "Every map's snapshots."),
    ("lint", "Check Settings", "Find mistakes in the persistence settings."),
)
# The right-click menu of a cache acts on that cache.
ON_A_CACHE = ("status", "warm_level", "pin_actors", "prune", "undo", "report", "open_policy")


def _add(
    menu: unreal.ToolMenu, section: str, row: tuple[str, str, str], *arguments: object, owner: str = OWNER
) -> None:
    action, label, tip = row
    name = f"Ucp.{action}{hash(arguments) if arguments else ''}"
    entry = unreal.ToolMenuEntry(name=name, owner=unreal.ToolMenuOwner(owner), type=unreal.MultiBlockType.MENU_ENTRY)
    entry.set_label(label)
    entry.set_tool_tip(tip)
    # The engine takes a command for a file name if it holds ".py", so no dot may reach it as one.
    values = ", ".join(map(ascii, (action, *arguments))).replace(".", "\\x2e")
    command = f"import usd_cache_persistence.editor.actions as _ucp; _ucp.run({values})"
    entry.set_string_command(unreal.ToolMenuStringCommandType.PYTHON, "", command)
    menu.add_menu_entry(section, entry)


def register() -> None:
    menus = unreal.ToolMenus.get()
    for owner in (OWNER, SNAPSHOT_OWNER):
        menus.unregister_owner_by_name(owner)
    for name, label, rows in (("UsdCache", "USD Cache", CACHE), ("WorldState", "World State", WORLD)):
        submenu = menus.extend_menu(TOOLS).add_sub_menu(OWNER, OWNER, name, label)
        for row in rows:
            _add(submenu, "Commands", row)
    for cache_class in ("UsdAssetCache2", "UsdAssetCache3"):
        menu = menus.extend_menu(f"{ASSET_MENU}.{cache_class}")
        submenu = menu.add_sub_menu(OWNER, "GetAssetActions", "UsdCache", "USD Cache")
        for row in CACHE:
            if row[0] in ON_A_CACHE:
                _add(submenu, "Commands", row, True)
    _add(menus.extend_menu(ASSET_MENU), OWNER, CACHE[3])
    menus.refresh_all_widgets()


def list_snapshots(names: list[str]) -> None:
    menus = unreal.ToolMenus.get()
    menus.unregister_owner_by_name(SNAPSHOT_OWNER)
    submenu = menus.extend_menu(f"{TOOLS}.WorldState")
    for name in names:
        row = ("resume", f"Resume {name}", "Start a fresh play session from this snapshot.")
        _add(submenu, "Snapshots", row, name, owner=SNAPSHOT_OWNER)
