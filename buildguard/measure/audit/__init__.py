"""The scenarios, and the verdicts on their steps, on contracts and on the linter's findings.

May use every other part of `measure`.
"""
