"""Edits to CMake text: how code is spelled and laid out, and how files are saved.

May use what `fixes` may.
"""
