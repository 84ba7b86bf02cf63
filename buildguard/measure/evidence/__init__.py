"""What a run leaves to go by: changed files, CMake's trace, and what the linter knows.

May use `buildsystem`, `sandbox` beside it, and the packages below `measure`.
"""
