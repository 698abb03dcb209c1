"""World state without the engine. A snapshot is a payload of the persistence manager with a header of ours.

Keeping saves:   `store`, `trash`, `retention`, `snapshot_file`, `json_file`, and `save_files` to open any kind of save.
The project now: `settings`, `project_files`, `core_redirects`, and `current_project`, which gathers them.
Judging a save:  `load_check` gives the verdict, from what `forecast` finds. `lint` judges the settings.
Changing a save: `rewriting` applies `renames`, which follow `rules`, and the `level_names` of a way of running.
Restoring:       `late_restore` prepares a payload, and `restore_report` tells what came of it.
`diff` compares two payloads, and `private_records` knows the engine's faults with private values.
"""
