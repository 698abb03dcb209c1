"""Work that spans several caches, or several of the other commands."""
