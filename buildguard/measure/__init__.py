"""Real configures and builds, and the CMake line behind each needless step.

May use `linter` and the packages below it.
"""
