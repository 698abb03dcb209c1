"""Splitting one cache's warm among the workers of a render farm, and merging their results."""
