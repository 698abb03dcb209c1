"""The doors inside the editor: menus, the commandlet and tick hooks."""
