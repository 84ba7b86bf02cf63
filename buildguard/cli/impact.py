from __future__ import annotations

import gc
from enum import StrEnum
from typing import Annotated

import typer

from buildguard.cli import output as out
from buildguard.cli.output import BuildFolderArgument


class ImpactFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


FilesArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[FILE]...", help="From here, or from the source folder."),
]
BranchOption = Annotated[
    str | None,
    typer.Option("--base", metavar="REF", help="The files changed since the merge base with REF."),
]
GoalOption = Annotated[
    list[str] | None,
    typer.Option("--target", metavar="NAME", help="Count only what this target needs."),
]
ImpactFormatOption = Annotated[ImpactFormat, typer.Option("--format", help="The output's format.")]


def impact(
    build_dir: BuildFolderArgument,
    files: FilesArgument = None,
    base: BranchOption = None,
    targets: GoalOption = None,
    report_format: ImpactFormatOption = ImpactFormat.text,
) -> None:
    """Say what a change rebuilds, or which files cost most.

    Without FILE or --base, ranks files by rebuild time times their commits in the last year.
    Builds nothing and changes nothing.

    \b
    Examples:
      buildguard impact build
      buildguard impact build src/types.h
      buildguard impact build --base origin/main --format markdown
    """
    from buildguard.commands.impact import run_impact
    from buildguard.report import impact_format, impact_json

    gc.disable()  # nearly all that is allocated is kept until the exit
    answer = run_impact(build_dir, files or [], base, targets or [])
    if report_format == ImpactFormat.json:
        out.emit(impact_json.render(answer))
    elif report_format == ImpactFormat.markdown:
        out.emit(impact_format.as_markdown(answer).encode("utf-8", "replace"))
    else:
        out.emit(impact_format.as_text(answer, out.terminal_view()))
