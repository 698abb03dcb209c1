"""The one way in which the plugin removes or overwrites something in a project, and the way back.

A command opens a `Transaction`, and carries out each `Change` as one step of it. `undo` takes back all steps of the
latest transaction. No other part of `cache` can delete a package.
"""
