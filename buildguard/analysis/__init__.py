"""What a project's CMake does to files and who reads them, worked out without starting any
process.

May use `config`, `results`, `syntax` and `common`, but not `common.git`.
"""
