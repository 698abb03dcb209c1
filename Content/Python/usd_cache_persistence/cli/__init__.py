"""The `ucp` command: running a verb on the files, in an open editor or in a new one; install; farms; the demo.

Nothing here runs inside the editor, so it may use other libraries.
"""
