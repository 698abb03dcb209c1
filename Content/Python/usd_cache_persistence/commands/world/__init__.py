"""A file for each `world` verb. Its docstring is the verb's line in the help, and its `Request` is the verb."""
