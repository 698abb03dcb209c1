"""Menus, dialogs, progress and tick hooks."""
