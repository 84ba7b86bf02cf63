"""Findings for the files that could not be parsed, unless they are templates."""

from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.common import paths
from buildguard.config import catalog
from buildguard.linter.discovery import Survey
from buildguard.results.findings import Category, Finding, Place, Severity

_PLACEHOLDER = re.compile(r"\{\{|\{%|<%|%\w+%|@[A-Za-z_][\w.+/-]*+@|^[ \t]*+\$\{\w+\}", re.M)
_COMMAND = re.compile(r"^[ \t\ufeff]*+\w++[ \t]*+\(", re.M)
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
            severity=Severity.ERROR if is_used else _severity_if_unused(source.text),
            message=str(error),
            place=Place.at(source, error.offset, message="this file was not analysed"),
            subjects=[paths.name(path)],
            advice=catalog.rule("syntax-error").advice,
        )


def _severity_if_unused(text: str) -> Severity:
    """Other tools' files are named *.cmake too, such as Conan's profiles."""
    is_other_language = bool(text.strip()) and not _COMMAND.search(text)
    return Severity.NOTE if is_other_language else Severity.WARNING
