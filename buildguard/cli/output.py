"""Options and printing that the commands share."""

from __future__ import annotations

import contextlib
import os
import sys
from enum import StrEnum
from typing import Annotated, NoReturn

import typer

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.report.formats import render
from buildguard.report.view import View, printable
from buildguard.results.findings import Severity
from buildguard.results.reports import Report
from buildguard.syntax.source import decode


class Format(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"
    github = "github"
    gitlab = "gitlab"
    markdown = "markdown"
    html = "html"


class PlainFormat(StrEnum):
    text = "text"
    json = "json"


FormatOption = Annotated[
    Format | None, typer.Option("--format", help="The report's format. [default: text]")
]
OutputOption = Annotated[
    str | None,
    typer.Option(
        "--output", metavar="FILE", help="Write the report to FILE, and print text as well."
    ),
]
FailOnOption = Annotated[
    Severity, typer.Option("--fail-on", help="The lowest severity that gives exit status 1.")
]
BaseOption = Annotated[
    str | None,
    typer.Option(
        "--base", metavar="REF", help="Fail only on what is new since the merge base with REF."
    ),
]
BaselineOption = Annotated[
    str | None,
    typer.Option(
        "--baseline", metavar="REPORT.json", help="Fail only on what is not in a saved report."
    ),
]
PlainFormatOption = Annotated[PlainFormat, typer.Option("--format", help="The output's format.")]
BuildFolderArgument = Annotated[
    str, typer.Argument(metavar="BUILD_DIR", help="A folder that CMake has configured.")
]
NotesOption = Annotated[bool, typer.Option("--notes", help="List notes too.")]
VerboseOption = Annotated[
    bool, typer.Option("--verbose", "-v", help="Show every related place, and rewrites as diffs.")
]
_BY_SUFFIX = {
    ".json": Format.json,
    ".sarif": Format.sarif,
    ".md": Format.markdown,
    ".html": Format.html,
}


def say(text: str) -> None:
    with contextlib.suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


def emit(text: str | bytes) -> bool:
    """False if the reader has gone, which does not change the result."""
    try:
        if isinstance(text, bytes):
            sys.stdout.buffer.write(text)
        else:
            sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True


def emit_patch(patch: bytes) -> None:
    """Byte for byte, except to a terminal, which a file's control characters could steer."""
    if sys.stdout.isatty():
        emit(printable(decode(patch).replace("\r\n", "\n")))
    else:
        emit(patch)


def terminal_view(notes: bool = False, verbose: bool = False) -> View:
    colour = not os.environ.get("NO_COLOR") and bool(
        os.environ.get("FORCE_COLOR") or sys.stdout.isatty()
    )
    return View(paths.real("."), notes, colour, verbose)


def check_output(output: str | None) -> None:
    """Before the work, not after it."""
    if output and (os.path.isdir(output) or not os.access(os.path.dirname(output) or ".", os.W_OK)):
        raise BuildguardError(f"{output}: cannot write a report there")


def _write(path: str, mode: str, text: str) -> None:
    try:
        with open(path, mode, encoding="utf-8", errors="replace", newline="\n") as file:
            file.write(text)
    except OSError as error:
        raise BuildguardError(f"{path}: {error.strerror}") from None


def format_for(chosen: Format | None, output: str | None) -> Format:
    return chosen or _BY_SUFFIX.get(paths.suffix(output or ""), Format.text)


def finish(report: Report, chosen: Format | None, output: str | None, view: View) -> NoReturn:
    name = format_for(chosen, output)
    plain = View(view.folder, view.notes, False, view.verbose)
    if output:
        _write(output, "w", render(report, name, plain))
    if name == Format.github and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        _write(summary, "a", render(report, "markdown", plain))
    shown = Format.text if output else name
    text = render(report, shown, view)
    emit(text if shown == Format.text else text.encode("utf-8", "replace"))
    raise typer.Exit(1 if report.fails else 0)
