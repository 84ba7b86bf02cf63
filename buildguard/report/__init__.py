"""Results as text for people and programs: one module a format, and the wording they share.

May use `results`, `config` and `common`.
"""
