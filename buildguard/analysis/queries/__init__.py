"""Questions to a finished model: who reads a file, what guards a line, what is renewed.

May use every other part of `analysis`.
"""
