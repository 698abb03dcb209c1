"""USD stages as files: finding them by pattern, listing what each depends on, and noticing when that changes.

`dependencies.read_stage` is the way in to the modules that import `pxr`. The others (`patterns`, `digests`,
`selections`, `sequences`, `versions`) do not import it, so that a command which only looks starts quickly.
"""
