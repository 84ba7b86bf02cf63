"""Options and printing that the commands share."""

from __future__ import annotations

import contextlib
import os
import sys
from dataclasses import replace
from enum import StrEnum
from typing import Annotated, NoReturn

import typer

from buildguard.cli.destinations import Destinations
from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.report.formats import Format, render
from buildguard.report.invocation import Invocation
from buildguard.report.view import View, printable
from buildguard.results.findings import Severity
from buildguard.results.reports import Report
from buildguard.syntax.source import decode


class PlainFormat(StrEnum):
    text = "text"
    json = "json"


FormatOption = Annotated[
    list[Format] | None,
    typer.Option("--format", help="The report's format; one for each --output. [default: text]"),
]
OutputOption = Annotated[
    list[str] | None,
    typer.Option(
        "--output",
        metavar="FILE",
        help="Write a report to FILE, and print text as well. May be repeated. "
        "Without --format, the suffix chooses: .json, .sarif, .md or .html.",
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
    bool, typer.Option("--verbose", "-v", help="Show each finding in full, and rewrites as diffs.")
]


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


def terminal_view(
    notes: bool = False, verbose: bool = False, invocation: Invocation | None = None
) -> View:
    colour = not os.environ.get("NO_COLOR") and bool(
        os.environ.get("FORCE_COLOR") or sys.stdout.isatty()
    )
    invocation = invocation or Invocation(typed=tuple(sys.argv[1:]))
    return View(paths.real("."), notes, colour, verbose, invocation)


def _write_files(report: Report, destinations: Destinations, view: View) -> list[str]:
    """Returns what went wrong. One file that fails must not cost the others."""
    failures = []
    for file in destinations.all_files():
        try:
            file.write(render(report, file.format, replace(view, colour=False)))
        except OSError as error:
            failures.append(f"{file.path}: the report was not written: {error.strerror}")
    return failures


def _print(report: Report, chosen: Format, view: View) -> None:
    text = render(report, chosen, view)
    emit(text if chosen is Format.text else text.encode("utf-8", "replace"))
    if chosen is Format.concise:
        from buildguard.report.concise_format import remarks

        say("\n".join(remarks(report, view)))


def finish(report: Report, destinations: Destinations, view: View) -> NoReturn:
    failures = _write_files(report, destinations, view)
    _print(report, destinations.printed, view)
    if failures:
        raise BuildguardError("; ".join(failures))
    raise typer.Exit(1 if report.fails else 0)
