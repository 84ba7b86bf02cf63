"""Keeps a commit hash or a time from the sources that do not use it.

The macros move to a small header of their own, out of `shared_header` or `shared_flags`. In their
place stands a macro that names this header, and `users` include it where that macro is defined. So
the value is known just where it was before, and a build without CMake sees no change.
"""
