"""The doors inside the editor: its menus, requests from a terminal, the commandlet, and what runs on each tick."""
