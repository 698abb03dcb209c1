"""The bytes of package files. Nothing here knows of objects in memory.

There are two kinds of file. An *own* package is one that the headless engine made (`own_package`, `layout`). A *real*
package is one that a real editor wrote: it is read through `real_package`, and changed in place by `rewriter`.

This reader shares no code with the plugin's, so that a mistake in one of them shows up against the other.
"""
