"""A project's folder: where it keeps things, its policy file, its packages, and which editors have it open."""
