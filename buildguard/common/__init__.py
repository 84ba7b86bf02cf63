"""Paths, errors, limits, git and other small things that any package may need.

May use no other package.
"""
