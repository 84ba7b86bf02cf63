"""Findings, causes and reports: data only.

May use `syntax` and `common`.
"""
