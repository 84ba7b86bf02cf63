"""Missed rebuilds: what the processes read and wrote, set against what the build follows.

`check.py` is the way in. `steps.py` and `configure.py` find the misses, `lines.py` places them, and
`findings.py` reports them. Only `unseen_steps.py` and `careful_writers.py` run anything.
"""
