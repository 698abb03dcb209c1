"""A project's folder: its paths, its policy and who is working in it."""
