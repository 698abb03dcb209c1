"""A file for each `world` verb."""
