"""Findings for the files that could not be parsed, unless they are templates."""

from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.common import paths
from buildguard.linter.discovery import Survey
from buildguard.results.findings import Category, Finding, Place, Severity

_PLACEHOLDER = re.compile(r"\{\{|\{%|<%|%\w+%|@[A-Za-z_][\w.+/-]*+@|^[ \t]*+\$\{\w+\}", re.M)
_SCAFFOLD = re.compile(r"\w*+(?:\{\{|\{%|\{#|<%)")


def syntax_errors(survey: Survey) -> Iterator[Finding]:
    tree = survey.tree
    templates = {source for project in survey.projects for source in project.copied}
    for path, (source, error) in tree.broken.items():
        if path in templates:
            continue
        # Only a project generator fills these in, so it is a template even if a file includes it.
        if _SCAFFOLD.match(source.text, error.offset) or "{{" in path[len(tree.root) :]:
            continue
        is_used = path in survey.reached and not path.endswith(".in")
        if not is_used and _PLACEHOLDER.search(source.text):
            continue
        yield Finding(
            rule="syntax-error",
            category=Category.INPUT,
            severity=Severity.ERROR if is_used else Severity.WARNING,
            message=str(error),
            place=Place.at(source, error.offset, message="this file was not analysed"),
            subjects=[paths.name(path)],
        )
