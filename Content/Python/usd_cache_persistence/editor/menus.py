"""The menus. The editor imports this at every start, so it is a table and little else."""

from __future__ import annotations

import unreal

OWNER = "USDCachePersistence"
# The entries for snapshots are replaced as snapshots come and go, so they have an owner of their own.
SNAPSHOT_OWNER = "USDCachePersistenceSnapshots"
TOOLS = "LevelEditor.MainMenu.Tools"
ASSET_MENU = "ContentBrowser.AssetContextMenu"

# A row is the name of a function in `cache_actions` or `world_actions`, a label, and a tool tip. Rows are by section.
Row = tuple[str, str, str]
Rows = dict[str, tuple[Row, ...]]
WHY = ("why", "Why Is This Asset Here?", "Which stages made the selected asset, and what keeps it.")
CACHE: Rows = {
    "Look": (
        ("status", "Status", "What the cache holds, and what to do next."),
        ("report", "Report", "Open a page that shows what is wrong, and where the space went."),
        ("check", "Check", "Find stages that have changed, missing files and broken entries."),
        ("stages", "List Stages", "Each stage's state, size and warm time."),
        ("entries", "List Entries", "Every asset in the cache."),
        WHY,
    ),
    "Keep Ready": (
        ("fix", "Fix...", "Fix every problem that needs no decision. It shows its plan, and asks first."),
        ("update_level", "Update This Level", "Point this level at the newest revisions of its USD assets."),
        ("warm_level", "Warm This Level", "Generate and save the assets of this level's stage actors."),
        (
            "warm_policy",
            "Warm All in the Policy",
            "Generate and save the assets of every stage and map in the policy file.",
        ),
        ("pin_actors", "Pin Selected Stage Actors", "Protect these stages' assets from being pruned."),
        ("unpin", "Unpin...", "Let a pinned stage or asset be pruned again."),
    ),
    "Free Space": (
        ("budget", "Budget", "Show which stages each size limit would keep warm."),
        ("prune", "Prune...", "Show which cached assets are no longer needed, and ask before removing them."),
        ("undo", "Undo Last Prune", "Take back the last prune, or a relink or a fix if that came later."),
    ),
    "Set Up": (
        ("open_policy", "Open Policy File", "Edit the size limits, the pins, and the stages to keep warm."),
        ("selftest", "Self-Test...", "Check that this engine behaves as the plugin assumes."),
    ),
}
SAVE_AND_RESUME = "Save and Resume"
WORLD: Rows = {
    SAVE_AND_RESUME: (("save", "Save...", "Snapshot the running game."),),
    "Snapshots": (
        ("snapshots", "List Snapshots", "Every map's snapshots."),
        ("diff", "Compare Snapshots...", "Show what changed between two snapshots."),
        ("check_saves", "Check Snapshots", "Find out whether the snapshots will still load, and what would be lost."),
        (
            "migrate",
            "Migrate Snapshot...",
            "Write a copy of a snapshot with renamed actors, classes and levels updated.",
        ),
        ("forget", "Forget Snapshot...", "Move a snapshot, or the old autosaves, to the trash."),
    ),
    "Share": (
        ("import_file", "Import...", "Make a snapshot of a save game, or of a file that was exported."),
        ("export", "Export...", "Write a snapshot to a file, or into a copy of a save game."),
    ),
    "Selected Actors": (
        ("eject", "Eject Selected Actors", "Turn placed actors into spawned ones."),
        ("move_to_persistent", "Move Selected Actors to Persistent Level", "Keep them when their level streams out."),
        ("move_to_level", "Move Selected Actors to Level...", "Recreate them in another loaded level."),
    ),
    "Set Up": (("lint", "Check Settings", "Find mistakes in the persistence settings."),),
}
# The right-click menu of a cache acts on that cache.
NOT_ON_A_CACHE = ("why", "selftest")


def _add(menu: unreal.ToolMenu, section: str, row: Row, *arguments: object, owner: str = OWNER) -> None:
    """Add an entry that calls its action with `arguments`."""
    action, label, tip = row
    # Entries of one name replace each other.
    name = f"Ucp.{action}{hash(arguments)}" if arguments else f"Ucp.{action}"
    entry = unreal.ToolMenuEntry(name=name, owner=unreal.ToolMenuOwner(owner), type=unreal.MultiBlockType.MENU_ENTRY)
    entry.set_label(label)
    entry.set_tool_tip(tip)
    # The engine takes a command for a file name if it holds ".py", so no dot may reach it as one.
    values = ", ".join(map(ascii, (action, *arguments))).replace(".", "\\x2e")
    command = f"import usd_cache_persistence.editor.actions as _ucp; _ucp.run({values})"
    entry.set_string_command(unreal.ToolMenuStringCommandType.PYTHON, "", command)
    menu.add_menu_entry(section, entry)


def _fill(menu: unreal.ToolMenu, sections: Rows) -> None:
    for section, rows in sections.items():
        menu.add_section(section, section)
        for row in rows:
            _add(menu, section, row)


def _fill_for_selected_cache(menu: unreal.ToolMenu) -> None:
    for section, rows in CACHE.items():
        menu.add_section(section, section)
        for row in rows:
            if row[0] not in NOT_ON_A_CACHE:
                # True is the action's `selected` argument.
                _add(menu, section, row, True)


def register() -> None:
    """Add our menus to Tools and to the content browser, in place of any that were added before."""
    menus = unreal.ToolMenus.get()
    for owner in (OWNER, SNAPSHOT_OWNER):
        menus.unregister_owner_by_name(owner)
    tools = menus.extend_menu(TOOLS)
    _fill(tools.add_sub_menu(OWNER, OWNER, "UsdCache", "USD Cache"), CACHE)
    _fill(tools.add_sub_menu(OWNER, OWNER, "WorldState", "World State"), WORLD)
    for cache_class in ("UsdAssetCache2", "UsdAssetCache3"):
        right_click = menus.extend_menu(f"{ASSET_MENU}.{cache_class}")
        _fill_for_selected_cache(right_click.add_sub_menu(OWNER, "GetAssetActions", "UsdCache", "USD Cache"))
    _add(menus.extend_menu(ASSET_MENU), OWNER, WHY)
    menus.refresh_all_widgets()


def list_snapshots(names: list[str]) -> None:
    """Replace the entries that resume a snapshot."""
    menus = unreal.ToolMenus.get()
    menus.unregister_owner_by_name(SNAPSHOT_OWNER)
    submenu = menus.extend_menu(f"{TOOLS}.WorldState")
    for name in names:
        row = ("resume", f"Resume {name}", "Start a fresh play session from this snapshot.")
        _add(submenu, SAVE_AND_RESUME, row, name, owner=SNAPSHOT_OWNER)
