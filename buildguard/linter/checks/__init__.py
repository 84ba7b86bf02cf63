"""One module a rule, named after the rule's id. Each has `check(project)`, which yields faults.

May use what `linter` may.
"""
