"""Ninja and Make behind one protocol, their graph, and the account of what is out of date.

May use `sandbox`, `results` and `common`.
"""
