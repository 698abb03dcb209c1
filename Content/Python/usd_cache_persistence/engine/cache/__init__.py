"""The live cache: reading it, adding to it, removing from it, and the safe wrapper that users get as `cache.assets`."""
