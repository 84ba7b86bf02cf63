from __future__ import annotations

import gc
from typing import Annotated

import typer

from buildguard.cli import output as out
from buildguard.cli.destinations import Destinations
from buildguard.cli.output import (
    BaselineOption,
    BaseOption,
    FailOnOption,
    FormatOption,
    NotesOption,
    OutputOption,
    VerboseOption,
)
from buildguard.report.formats import Format
from buildguard.report.invocation import Invocation, operands, repeated
from buildguard.results.findings import Severity

PathsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="[PATH]...", help="Folders or files. [default: .]")
]
SelectOption = Annotated[
    list[str] | None, typer.Option("--select", metavar="ID", help="Only these rules.")
]
IgnoreOption = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="ID", help="All but these rules.")
]
NoCacheOption = Annotated[
    bool, typer.Option("--no-cache", help="Neither use nor keep the results of other runs.")
]


def lint(
    paths: PathsArgument = None,
    base: BaseOption = None,
    baseline: BaselineOption = None,
    select: SelectOption = None,
    ignore: IgnoreOption = None,
    fail_on: FailOnOption = Severity.WARNING,
    formats: FormatOption = None,
    outputs: OutputOption = None,
    notes: NotesOption = False,
    verbose: VerboseOption = False,
    no_cache: NoCacheOption = False,
) -> None:
    """Find rebuild faults from the text alone.

    Runs none of the project's code, and needs no cmake, compiler or build folder.

    \b
    Examples:
      buildguard lint
      buildguard lint --base origin/main --format github
      buildguard lint cmake/Headers.cmake --verbose
    """
    # Imported here to keep the start of the other commands quick.
    from buildguard.commands.lint import run_lint

    gc.disable()  # nearly all that an analysis allocates is needed until the program ends
    destinations = Destinations.of(formats or [], outputs or [])
    report = run_lint(
        paths or [],
        select or [],
        ignore or [],
        base,
        baseline,
        shows_old=destinations.include(Format.json),
        cached=not no_cache,
    )
    report.fail_on = fail_on
    scope = (
        *repeated("--base", [base]),
        *repeated("--baseline", [baseline]),
        *repeated("--select", select or []),
        *repeated("--ignore", ignore or []),
        *operands(paths or []),
    )
    invocation = Invocation(scope=scope)
    out.finish(report, destinations, out.terminal_view(notes, verbose, invocation))
