from __future__ import annotations

from typing import Annotated

import typer

from buildguard.cli import output as out
from buildguard.cli.build_options import (
    BuildDirOption,
    DefineOption,
    EditOption,
    GeneratorOption,
    JobsOption,
    LikeOption,
    PresetOption,
    TargetOption,
    TimeoutOption,
)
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
from buildguard.cli.progress import Printed
from buildguard.results.findings import Severity

SourceArgument = Annotated[
    str | None, typer.Argument(metavar="[SOURCE]", help="The project's folder. [default: .]")
]
ScenarioOption = Annotated[
    list[str] | None,
    typer.Option(
        "--scenario", metavar="NAME", help="noop, reconfigure, commit or edit. [default: all]"
    ),
]
WorkDirOption = Annotated[
    str | None,
    typer.Option(
        "--work-dir", metavar="DIR", help="Keep the scratch build here, for a warm next start."
    ),
]
QuickOption = Annotated[bool, typer.Option("--quick", help="Preprocess in place of compiling.")]
NoOverlayOption = Annotated[
    bool,
    typer.Option("--no-overlay", help="With --build-dir: run CMake in place, and build nothing."),
]
NoTraceOption = Annotated[
    bool,
    typer.Option("--no-trace", help="Do not use strace, and so measure no missed rebuilds."),
]


def audit(
    source: SourceArgument = None,
    generator: GeneratorOption = None,
    preset: PresetOption = None,
    defines: DefineOption = None,
    like: LikeOption = None,
    targets: TargetOption = None,
    jobs: JobsOption = None,
    scenarios: ScenarioOption = None,
    edits: EditOption = None,
    work_dir: WorkDirOption = None,
    quick: QuickOption = False,
    build_dir: BuildDirOption = None,
    no_overlay: NoOverlayOption = False,
    no_trace: NoTraceOption = False,
    timeout: TimeoutOption = None,
    base: BaseOption = None,
    baseline: BaselineOption = None,
    fail_on: FailOnOption = Severity.WARNING,
    formats: FormatOption = None,
    outputs: OutputOption = None,
    notes: NotesOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Measure needless and missed rebuilds, and name the CMake line.

    Builds a scratch copy, or an overlay of your own build, so it runs the project's code.

    \b
    Examples:
      buildguard audit -D BUILD_TESTING=OFF
      buildguard audit --quick --like build
      buildguard audit --build-dir build --output report.html --output report.json
      buildguard audit --base origin/main --format github
    """
    from buildguard.cli.follow_up import invocation_of
    from buildguard.commands.audit.request import Request
    from buildguard.commands.audit.run import run_audit
    from buildguard.measure.labs.options import BuildOptions

    destinations = Destinations.of(formats or [], outputs or [])
    options = BuildOptions(
        generator, preset, defines or [], like, targets or [], jobs, timeout, quick, not no_trace
    )
    request = Request(
        source=source,
        options=options,
        scenarios=scenarios or [],
        edits=edits or [],
        work_dir=work_dir,
        build_dir=build_dir,
        base=base,
        baseline=baseline,
        overlay=not no_overlay,
    )
    with Printed() as progress:
        report = run_audit(request, progress)
    report.fail_on = fail_on
    view = out.terminal_view(notes, verbose, invocation_of(request, report))
    out.finish(report, destinations, view)
