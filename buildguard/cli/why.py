from __future__ import annotations

import json
from typing import Annotated

import typer

from buildguard.cli import output as out
from buildguard.cli.output import BuildFolderArgument, PlainFormat, PlainFormatOption

TargetOption = Annotated[
    list[str] | None,
    typer.Option("--target", metavar="NAME", help="Only the steps that this target needs."),
]


def why(
    build_dir: BuildFolderArgument,
    targets: TargetOption = None,
    report_format: PlainFormatOption = PlainFormat.text,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show every group.")] = False,
) -> None:
    """Say why steps are about to run, and why the last build ran its steps.

    Changes nothing, and runs none of the project's code.

    \b
    Examples:
      buildguard why build
      buildguard why build --target app
    """
    from buildguard.commands.why import run_why
    from buildguard.report.why_format import answer_data, answer_text

    answer = run_why(build_dir, targets or [])
    if report_format == PlainFormat.json:
        out.emit(json.dumps(answer_data(answer), indent=2) + "\n")
    else:
        out.emit(answer_text(answer, out.terminal_view(verbose=verbose)))
