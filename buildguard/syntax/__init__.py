"""Text to commands, blocks and words, with exact spans: CMake's, and a little of C's and the
shell's.

May use `common`.
"""
