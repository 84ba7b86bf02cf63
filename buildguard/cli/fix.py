from __future__ import annotations

from enum import StrEnum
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
from buildguard.cli.lint import IgnoreOption, NoCacheOption, PathsArgument, SelectOption
from buildguard.cli.output import FailOnOption
from buildguard.cli.progress import Printed
from buildguard.common.errors import BuildguardError
from buildguard.report.view import printable
from buildguard.results.findings import Severity


class Form(StrEnum):
    copy_if_different = "copy-if-different"
    custom_command = "custom-command"


BaseOption = Annotated[
    str | None,
    typer.Option(
        "--base", metavar="REF", help="Fix only what is new since the merge base with REF."
    ),
]
BaselineOption = Annotated[
    str | None,
    typer.Option(
        "--baseline", metavar="REPORT.json", help="Fix only what is not in a saved report."
    ),
]
DiffOption = Annotated[bool, typer.Option("--diff", help="Print a patch, and write nothing.")]
UnsafeOption = Annotated[
    bool, typer.Option("--unsafe", help="Also apply rewrites that may change behaviour.")
]
PreferOption = Annotated[Form, typer.Option("--prefer", help="The rewrite for generators.")]
VerifyOption = Annotated[
    bool, typer.Option("--verify", help="Fix what real builds show, and prove it with them.")
]


def fix(
    paths: PathsArgument = None,
    diff: DiffOption = False,
    unsafe: UnsafeOption = False,
    prefer: PreferOption = Form.copy_if_different,
    base: BaseOption = None,
    baseline: BaselineOption = None,
    select: SelectOption = None,
    ignore: IgnoreOption = None,
    fail_on: FailOnOption = Severity.WARNING,
    verify: VerifyOption = False,
    generator: GeneratorOption = None,
    preset: PresetOption = None,
    defines: DefineOption = None,
    like: LikeOption = None,
    targets: TargetOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    edits: EditOption = None,
    build_dir: BuildDirOption = None,
    no_cache: NoCacheOption = False,
) -> None:
    """Rewrite the CMake code behind errors and warnings.

    Runs none of the project's code, except with --verify, which audits each version
    and takes the audit's options. Exit status 1 means that findings remain.

    \b
    Examples:
      buildguard fix --diff
      buildguard fix --base origin/main
      buildguard fix --unsafe --verify -D BUILD_TESTING=OFF
      buildguard fix --unsafe --verify --build-dir build
      buildguard fix --unsafe --prefer custom-command src/
    """
    # Imported here to keep the start of the other commands quick.
    from buildguard.commands.fix import fails_at, run_fix
    from buildguard.commands.fix_filter import Filter
    from buildguard.fixes.options import Options
    from buildguard.report.fix_format import account

    build_options = (generator, preset, defines, like, targets, jobs, timeout, edits, build_dir)
    if not verify and any(build_options):
        names = "-G, --preset, -D, --like, --target, -j, --timeout, --edit and --build-dir"
        raise BuildguardError(f"{names} are for --verify")
    if fail_on == Severity.NOTE:
        raise BuildguardError("fix does not look at notes; use `buildguard lint --fail-on note`")
    asked = Filter.of(select or [], ignore or [], base, baseline)
    options = Options(unsafe=unsafe, move=prefer is Form.custom_command, dry=diff)
    if verify:
        from buildguard.commands.audit.request import Request
        from buildguard.commands.fix_run import make_fixes
        from buildguard.commands.verify import run
        from buildguard.measure.labs.options import BuildOptions

        build = BuildOptions(generator, preset, defines or [], like, targets or [], jobs, timeout)
        request = Request(options=build, edits=edits or [], build_dir=build_dir)
        if build_dir and not paths:
            paths = [run.project_of(build_dir)]
        with Printed() as progress:
            report = make_fixes(
                paths or [], options, asked, lambda choice: run.verify(choice, request, progress)
            )
    else:
        report = run_fix(paths or [], options, asked, cached=not no_cache)

    text = account(report, out.terminal_view())
    if report.patch is None:
        out.emit(printable(text) + "\n")
    else:
        out.emit_patch(report.patch)
        out.say(text)
    raise typer.Exit(1 if fails_at(fail_on, report) else 0)
