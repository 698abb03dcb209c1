"""Maps and their actors, and the level that is open in the editor."""
