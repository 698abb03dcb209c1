"""The USD plugin: both asset caches, and the stage actor that fills them from real USD."""
