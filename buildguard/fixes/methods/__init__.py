"""One module a kind of rewrite. `fixes.choice` lists them in the order that they are tried.

The modules that it does not list are parts of several rewrites, or of a large one:

- `arguments` and `file_names`: where a command's sections end, and how new code names its files.
- `generator_blocks`: the neighbouring generators that one repair serves.
- `step_commands`: where further COMMANDs go in a custom command or target.
- `helper_files`: the CMake files that `timestamp_helper` and `kept_step` add to a project.
- `generator_outputs`: which arguments tell a program where to write.
- `move_obstacles` and `move_targets`: what stops `custom_command`, and who gets its outputs.
- `staging_removals`: the removals that `staging_file` makes needless.
- `hidden_dependencies` and `hidden_link_inputs`: what every repair of a rebuild has to bring along.

May use `safety`, `text` beside it, and what `fixes` may.
"""
