"""The game that is running in the editor, and its persistence manager.

`running` finds the game and wraps the manager, and `play_session` remembers what we did to it. `saving` takes a
snapshot, `restore` puts one into a running game, and `resuming` starts and stops play around that. `streaming` unloads
and loads cells for it. `actors` ejects and moves actors. `settings` and `classes` answer from the editor what `world`
otherwise reads from files, and `streaming_log` has it write down a map's cells.
"""
