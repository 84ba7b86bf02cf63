"""The functions of the Python API. They import late, to keep every command's start quick."""

from __future__ import annotations

import os
from typing import Any


def lint(*paths: str | os.PathLike[str]) -> dict[str, Any]:
    """Lint folders or files, and return the report that `buildguard lint --format json` prints."""
    from buildguard.commands.lint import run_lint
    from buildguard.report.json_format import to_data

    return to_data(run_lint([os.fspath(path) for path in paths]))


def audit(source: str | os.PathLike[str] = ".") -> dict[str, Any]:
    """Audit a project as its .buildguard.yaml says, and return the report of `--format json`."""
    from buildguard.commands.audit.request import Request
    from buildguard.commands.audit.run import run_audit
    from buildguard.report.json_format import to_data

    return to_data(run_audit(Request(os.fspath(source))))
