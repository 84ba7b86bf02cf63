"""Findings, causes and reports: their data, and whether they fail a run.

May use `syntax` and `common`.
"""
