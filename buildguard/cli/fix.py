from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from buildguard.cli import output as out
from buildguard.cli.build_options import (
    DefineOption,
    GeneratorOption,
    JobsOption,
    LikeOption,
    PresetOption,
    TargetOption,
    TimeoutOption,
)
from buildguard.cli.lint import PathsArgument
from buildguard.cli.progress import Printed
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import counted
from buildguard.linter.selection import Selection, unchecked_in
from buildguard.report.view import View, printable
from buildguard.syntax.source import encode

if TYPE_CHECKING:
    from buildguard.fixes.planner import Plan


class Form(StrEnum):
    copy_if_different = "copy-if-different"
    custom_command = "custom-command"


def _remark(name: str, text: str) -> Iterator[str]:
    if text:
        yield f"    {name}: " + text.replace("\n", "\n      ")


def _account(plans: list[Plan], view: View, written: bool) -> Iterator[str]:
    verb = "fixed" if written else "would fix"
    applied, left = (
        [a for plan in plans for a in plan.applied],
        [pair for plan in plans for pair in plan.left],
    )
    for item in sorted(
        applied, key=lambda item: (item.finding.place.path, item.finding.place.line)
    ):
        finding, rewrite = item.finding, item.rewrite
        yield f"{verb} {view.where(finding.place)} [{finding.rule}]: {finding.message}"
        yield from _remark("rewrite", rewrite.title)
        yield from _remark("unsafe", rewrite.reason)
        yield from _remark("note", rewrite.remark)
        yield from _remark(*item.verdict.partition(": ")[::2])
    for finding, reason in left:
        yield f"left {view.where(finding.place)} [{finding.rule}]: {finding.message}"
        yield from _remark("why", reason)
        yield from _remark("by hand", "" if reason else finding.advice)
    yield from (gain for plan in plans for gain in plan.gains)
    files = counted(sum(len(plan.changes) for plan in plans), "file")
    done = (
        f"{verb.capitalize()} {counted(len(applied), 'finding')} in {files}"
        if applied
        else "Nothing was changed"
    )
    yield f"{done}; {counted(len(left), 'finding')} left." if applied or left else "Nothing to fix."


def fix(
    paths: PathsArgument = None,
    diff: Annotated[bool, typer.Option("--diff", help="Print a patch, and write nothing.")] = False,
    unsafe: Annotated[
        bool, typer.Option("--unsafe", help="Also apply rewrites that may change behaviour.")
    ] = False,
    prefer: Annotated[
        Form, typer.Option("--prefer", help="The rewrite for generators.")
    ] = Form.copy_if_different,
    verify: Annotated[
        bool, typer.Option("--verify", help="Keep only the rewrites that real builds confirm.")
    ] = False,
    generator: GeneratorOption = None,
    preset: PresetOption = None,
    defines: DefineOption = None,
    like: LikeOption = None,
    targets: TargetOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Rewrite the CMake code behind errors and warnings.

    Runs none of the project's code, except with --verify, which builds scratch copies
    and takes the audit's options. Exit status 1 means that findings remain.

    \b
    Examples:
      buildguard fix --diff
      buildguard fix --unsafe --verify -D BUILD_TESTING=OFF
      buildguard fix --unsafe --prefer custom-command src/
    """
    # Imported here to keep the start of the other commands quick.
    from buildguard.fixes.planner import Options, planners_for
    from buildguard.fixes.text.disk import save
    from buildguard.fixes.text.patch import unified

    if not verify and any((generator, preset, defines, like, targets, jobs, timeout)):
        raise BuildguardError(
            "-G, --preset, -D, --like, --target, -j and --timeout are for --verify"
        )
    selection = Selection.of(paths or [])
    planners = planners_for(selection, Options(unsafe, prefer is Form.custom_command, diff))
    if verify:
        from buildguard.commands.verify import verifier
        from buildguard.measure.labs.options import BuildOptions

        options = BuildOptions(generator, preset, defines or [], like, targets or [], jobs, timeout)
        with Printed() as progress:
            plans = [verifier.verify(planner, options, progress) for planner in planners]
    else:
        plans = [planner.plan() for planner in planners]
    changes = [change for plan in plans for change in plan.changes]
    unchecked = (
        line for planner in planners for line in unchecked_in(planner.start.found, selection.root)
    )
    lines = [
        *_account(plans, out.terminal_view(), not diff),
        *(f"Not checked: {line}" for line in unchecked),
    ]
    account = "\n".join(lines)
    if diff:
        out.emit(encode(unified(changes, selection.root)))
        out.say(account)
    else:
        save(changes)
        out.emit(printable(account) + "\n")
    raise typer.Exit(1 if any(plan.left for plan in plans) or (diff and changes) else 0)
