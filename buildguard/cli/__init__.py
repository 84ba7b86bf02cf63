"""The command line: one module a command, and the only code that prints or exits.

May use any package.
"""

from buildguard.cli.app import main

__all__ = ["main"]
