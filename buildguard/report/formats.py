"""One module a format. Each has `render(report, view)`."""

from __future__ import annotations

from enum import StrEnum
from importlib import import_module

from buildguard.report.view import View
from buildguard.results.reports import Report


class Format(StrEnum):
    text = "text"
    concise = "concise"
    json = "json"
    sarif = "sarif"
    github = "github"
    gitlab = "gitlab"
    markdown = "markdown"
    html = "html"


def render(report: Report, name: str, view: View) -> str:
    text: str = import_module(f"{__package__}.{name}_format").render(report, view)
    return text
