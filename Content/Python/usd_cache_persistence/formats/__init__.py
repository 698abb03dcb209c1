"""The files that Unreal and its users write, read without the engine. Nothing here knows of a project.

Paths:       `names`.
Text files:  `text` (encodings), `ini` (our policy file), `engine_ini` (the engine's config) and `uproject`.
Binary data: `archive` (numbers and strings), `object_versions` and `tags`. All that follows is built on these.
Packages:    `summary` and its `summary_layout`, `name_table`, `package`, and `usd_exports` for USD objects.
             `blueprints` reads a Blueprint's variables and components, and `maps` a map's actors and grids.
World state: `values`, `records` and `payload`; `savegame` and `payload_files` for the files that a payload comes in.
             `value_types` describes what a property holds. `streaming_log` lists a map's World Partition cells.
             `properties` shows values to people. `value_json`, `payload_json` and `json_input` let people edit them.
"""
