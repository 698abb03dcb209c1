"""Objects in memory: their classes, their outers, garbage collection and undo."""
