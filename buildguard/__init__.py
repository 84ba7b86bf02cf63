"""Keep incremental CMake builds incremental. Only the names in `__all__` are public."""

from __future__ import annotations

import os
from typing import Any

from buildguard.errors import BuildguardError

__version__ = "0.1.0"
__all__ = ["BuildguardError", "__version__", "audit", "lint"]


def lint(*paths: str | os.PathLike[str]) -> dict[str, Any]:
    """Lint folders or files, and return the report that `buildguard lint --format json` prints."""
    from buildguard.linting import run_lint
    from buildguard.report.json_format import to_data

    return to_data(run_lint([os.fspath(path) for path in paths]))


def audit(source: str | os.PathLike[str] = ".") -> dict[str, Any]:
    """Audit a project as its .buildguard.yaml says, and return the report of `buildguard audit --format json`."""
    from buildguard.auditing.command import run_audit
    from buildguard.auditing.request import Request
    from buildguard.report.json_format import to_data

    return to_data(run_audit(Request(os.fspath(source))))
