"""The verbs, and what runs them for every door."""
