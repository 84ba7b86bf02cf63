"""From faults to edits. `planner` repeats `choice` until nothing more can be repaired.

May use `linter` and the packages below it.
"""
