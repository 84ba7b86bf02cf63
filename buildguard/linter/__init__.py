"""From a folder to its findings. Runs none of the project's code.

`selection` picks the folders for the named paths, and `discovery` evaluates their projects.
`check_runner` runs the rules in `checks`, which yield faults. `diagnosis` makes findings of those,
and applies the settings and the `suppressions`.

May use `analysis` and the packages below it.
"""
