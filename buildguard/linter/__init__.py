"""From a folder to its findings: discovery, the checks and suppressions. Runs none of the
project's code.

May use `analysis` and the packages below it.
"""
