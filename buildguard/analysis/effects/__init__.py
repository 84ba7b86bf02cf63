"""What a CMake command or a program does to files. The linter and the audit share this.

May use `model` beside it, and the packages below `analysis`.
"""
