"""The live cache: looking at it, writing it, and the safe wrapper."""
