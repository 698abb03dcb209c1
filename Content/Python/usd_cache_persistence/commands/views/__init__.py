"""Results: each prints as text and converts to JSON."""
