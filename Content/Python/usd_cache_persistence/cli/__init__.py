"""The terminal side. Nothing here runs inside the editor."""
