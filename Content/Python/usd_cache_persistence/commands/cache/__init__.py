"""A file for each `cache` verb."""
