"""What a CMake command or a program does to files. The linter and the audit share this.

May use `analysis.model`, `config`, `syntax` and `common`.
"""
