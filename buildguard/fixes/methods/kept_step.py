"""For a build step whose program cannot be redirected: a script puts unchanged files back."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.analysis.model.project_model import KEEP_UNCHANGED, Job, JobKind
from buildguard.analysis.queries.renewals import Renewal
from buildguard.fixes.index import Index, words_of
from buildguard.fixes.methods.arguments import section_end
from buildguard.fixes.methods.dependencies import add_to
from buildguard.fixes.methods.file_names import spell
from buildguard.fixes.methods.helper_files import helper
from buildguard.fixes.methods.step_commands import (
    after_commands,
    before_commands,
    changes_folder,
    has_commands,
)
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.path_code import is_surely_absolute, literal, quoted
from buildguard.syntax.keywords import CUSTOM_COMMAND
from buildguard.syntax.reader import Argument, Command

_MOST_NAMED = 12


def keep_unchanged(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    job = renewals[0].cause.job
    if not job or not _has_commands_in_one_place(job):
        return None
    command = job.site.command
    files = [renewal.path for renewal in renewals]
    _check_files(index, files)
    script = helper(index, KEEP_UNCHANGED, mark=f"{KEEP_UNCHANGED} before")
    script_code = quoted([literal(index.model, script.path, job.site.frame)])
    files_code = _declared_files(index, command, files) or _named_files(index, job, files)

    def call(mode: str) -> str:
        return f"${{CMAKE_COMMAND}} -P {script_code} {mode} {files_code}"

    changes = [before_commands(command, call("before")), after_commands(command, call("after"))]
    if job.kind == JobKind.COMMAND:
        changes.append(add_to(command, "DEPENDS", script_code))
    shown = index.model.show(script.path)
    return Rewrite(
        "put back the files that come out unchanged",
        changes,
        doubts=[f"it adds {shown}, which sets the old files aside while the step runs"],
        outputs=files,
        new_files=script.new_files,
    )


def _has_commands_in_one_place(job: Job) -> bool:
    command = job.site.command
    if job.kind not in (JobKind.COMMAND, JobKind.TARGET) or not has_commands(command):
        return False
    return all(event.site.traced_command is command for event in job.events)


def _check_files(index: Index, files: list[str]) -> None:
    for path in files:
        if index.tree.is_checked_in(path):
            raise Refusal(f"{index.model.show(path)} is checked in, and must not be moved")


def _declared_files(index: Index, command: Command, files: list[str]) -> str:
    """The words of OUTPUT and BYPRODUCTS, which are right in every call. Empty if they miss one."""
    jobs = [job for job in index.model.jobs if job.site.command is command]
    declared = [path for job in jobs for path in (*job.outputs, *job.byproducts)]
    arguments = [*_section(command, "OUTPUT"), *_section(command, "BYPRODUCTS")]
    if not set(files) <= set(declared) or any(map(index.tree.is_checked_in, declared)):
        return ""
    # Relative ones are in the build folder, which is where the script runs unless told otherwise.
    are_absolute = all(is_surely_absolute(argument.text) for argument in arguments)
    if changes_folder(command) and not are_absolute:
        return ""
    return " ".join(map(command.spelling, arguments))


def _section(command: Command, keyword: str) -> list[Argument]:
    words = words_of(command)
    if keyword not in words:
        return []
    start = words.index(keyword) + 1
    return command.arguments[start : section_end(command, start, CUSTOM_COMMAND)]


def _named_files(index: Index, job: Job, files: list[str]) -> str:
    if sum(other.site.command is job.site.command for other in index.model.jobs) > 1:
        raise Refusal("the calls of this command write different files, which it does not declare")
    if len(files) > _MOST_NAMED:
        raise Refusal(f"the step writes {len(files):,} files, and declares none of them")
    return quoted([spell(index, job.site, path) for path in files])
