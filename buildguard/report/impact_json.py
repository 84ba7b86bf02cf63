"""`impact` for programs. docs/impact.md describes the fields; they only ever gain company."""

from __future__ import annotations

import json
from typing import Any

from buildguard.report.impact_wording import doubts
from buildguard.report.json_format import SCHEMA_VERSION
from buildguard.results.impact import Cost, FileImpact, Impact, Removal


def _figures(cost: Cost, is_partial: bool = False) -> dict[str, Any]:
    """Where nothing is known they are null, so that no program takes the change to be free."""
    figures = {
        "compiles": cost.compiles,
        "links": cost.links,
        "commands": cost.commands,
        "seconds": cost.seconds,
    }
    return dict.fromkeys(figures) if is_partial and not cost.steps else figures


def _removal(removal: Removal) -> dict[str, Any]:
    return {
        "path": removal.path,
        "line": removal.line,
        "header": removal.header[1:-1],
        "spares": _figures(removal.spares),
    }


def _file(file: FileImpact) -> dict[str, Any]:
    return {
        "path": file.path,
        **_figures(file.cost, is_partial=bool(file.doubt)),
        "at_most": file.cost.at_most,
        "unknown": file.doubt,
        "commits": file.commits,
        "targets": [
            {"name": target.name, **_figures(target.cost), "through": target.through}
            for target in file.targets
        ],
        "include": _removal(file.removal) if file.removal else None,
    }


def render(impact: Impact) -> str:
    total = {
        **_figures(impact.total, impact.is_partial),
        "at_most": impact.total.at_most,
        "complete": not impact.is_partial,
    }
    unknown = [f"the whole effect of {doubt}" for doubt in doubts(impact, len(impact.files))]
    data = {
        "schema_version": SCHEMA_VERSION,
        "total": total,
        "files": [_file(file) for file in impact.files],
        "skipped": unknown + impact.skipped,
    }
    return json.dumps(data, indent=2) + "\n"
