"""From a step that ran to the file or flag that started it, and from there to a CMake line.

May use `evidence` and `buildsystem`.
"""
