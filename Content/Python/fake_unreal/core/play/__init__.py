"""Playing: the game's copy of the open map, and streaming its levels in and out."""
