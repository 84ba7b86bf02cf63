"""From a fault to edits. Each kind of repair has methods, and the first that applies is taken.

To add a rewrite, write a `Method` in a module of `fixes/methods/`, and enter it in `_METHODS`
under the kind of repair that it makes. Its examples go in `tests/fixes/test_fix_rewrites.py` or,
if it takes a build to judge them, in `test_fix_builds.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from buildguard.analysis.model.actions import RENEWS, Action
from buildguard.analysis.model.project_model import CacheWrite, Event, JobKind
from buildguard.analysis.queries.bundled import bundle_around
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, index_of, words_of
from buildguard.fixes.methods import (
    cache_variables,
    configure_depends,
    copies,
    custom_command,
    dependencies,
    early_declaration,
    kept_step,
    missing_output,
    staging_file,
    staging_folder,
    staging_step,
    switches,
    target_dependencies,
    text_comparison,
    timestamp_helper,
)
from buildguard.fixes.methods.hidden_dependencies import add_hidden_dependencies
from buildguard.fixes.methods.values import shared_flags, shared_header
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.text.path_code import REFERENCE
from buildguard.linter.diagnosis import Diagnosis
from buildguard.linter.fault import (
    BuildAlways,
    Confine,
    Declare,
    DeclareEarlier,
    Fault,
    Follow,
    MakeOutput,
    Repair,
    WaitFor,
    Watch,
    WatchGlob,
)
from buildguard.linter.value_faults import compiles_of

# A method gets the repairs that one command needs, all of the kind that it is entered under. It
# returns None if the code is not of its form, and raises Refusal, with a reason for the user, if
# it is but the rewrite could be wrong. Either way, the next method is tried.
Method: TypeAlias = Callable[[Index, Sequence[Any]], Rewrite | None]

MOVE = "move"  # tried only on request
REDIRECT = "redirect"  # the planner applies it last

_PIPELINE = (
    "the COMMANDs of one execute_process run at the same time, as a pipeline; "
    "if one needs another's files or folder, give it a call of its own"
)
_OLDER_THAN_INPUT = "while a file stays older than its input, Make runs the command on every build"

# In the order that they are tried. A method whose rewrite has failed is excluded by its name.
_METHODS: Mapping[type, Mapping[str, Method]] = {
    # A file gets a new timestamp though its content is the same.
    Renewal: {
        MOVE: custom_command.move,
        "copy": copies.careful_copy,
        "touch": copies.touch_once,
        "compare": text_comparison.compare_first,
        "stage": staging_file.stage,
        "keep block": timestamp_helper.keep_for_block,
        REDIRECT: staging_folder.redirect,
        "step": staging_step.redirect_step,
        "keep": timestamp_helper.keep_timestamps,
        "keep in step": kept_step.keep_unchanged,
        "stage each call": staging_file.stage_each_call,
    },
    # A custom command runs on every build, since it never makes its OUTPUT.
    MakeOutput: {
        "real output": missing_output.name_real_output,
        "stamp": missing_output.touch_stamp,
    },
    # A commit hash or a time reaches sources that do not use it.
    Confine: {"header": shared_header.confine, "flags": shared_flags.confine},
    # A build step uses or makes a file without saying so.
    Declare: {
        "declare": dependencies.declare,
        "declare path": partial(dependencies.declare, literally=True),
    },
    # CMake reads a file, and does not run again when that changes.
    Watch: {
        "watch": configure_depends.watch,
        "watch path": partial(configure_depends.watch, literally=True),
    },
    # A link or a compile reads a file without saying so, or does not wait for it.
    Follow: {"follow": target_dependencies.follow},
    WaitFor: {"wait": target_dependencies.wait_for},
    # Nothing looks for new sources, or for changed ones in an external project.
    WatchGlob: {"watch glob": switches.watch_glob},
    BuildAlways: {"build always": switches.build_always},
    # The second CMake run finds a cache entry that the first read too early.
    DeclareEarlier: {"hoist": early_declaration.hoist},
    # A cache entry grows with each run.
    CacheWrite: {
        "reset": cache_variables.start_afresh,
        "plain": cache_variables.plain_variable,
        "once": cache_variables.add_once,
    },
}


def rewrite_for(item: Diagnosis, excluded: Collection[str] = (MOVE,)) -> Rewrite:
    """The repair of the whole fault, without the excluded methods. Raises Refusal if it fails."""
    if not item.project or not item.fault or not item.fault.repairs:
        raise Refusal("no rewrite can be right")
    index = index_of(item.project)
    whole = Rewrite("")
    for repairs in _by_command(item.fault.repairs):
        whole.absorb(_first_that_applies(index, repairs, excluded))
    _guard_against_staleness(index, item.fault, whole)
    _check_written_code(index, whole)
    _check_own_files(index, whole)
    _check_templates(index, whole)
    return whole


def _guard_against_staleness(index: Index, fault: Fault, rewrite: Rewrite) -> None:
    """For the repairs after which some steps run less often."""
    repairs = fault.repairs
    sinks = [repair.sink for repair in repairs if isinstance(repair, Confine)]
    spared = [reader for sink in sinks for reader in compiles_of(index.project, sink)]
    if any(isinstance(repair, Renewal | MakeOutput | Confine) for repair in repairs):
        add_hidden_dependencies(index, rewrite, spared)
    jobs = {repair.cause.job for repair in repairs if isinstance(repair, Renewal)}
    for job in filter(None, jobs):
        if job.kind == JobKind.COMMAND and not index.project.build.always_runs(job):
            rewrite.inputs += filter(index.tree.is_file, job.depends)
            rewrite.doubts.append(_OLDER_THAN_INPUT)


def _first_that_applies(index: Index, repairs: list[Repair], excluded: Collection[str]) -> Rewrite:
    remark = ""
    reasons = []
    for name, method in _METHODS[type(repairs[0])].items():
        if name in excluded:
            continue
        try:
            rewrite = method(index, repairs)
        except Refusal as refusal:
            if name == MOVE:
                remark = f"not moved to build time: {refusal}"
            else:
                reasons.append(str(refusal))
            continue
        if rewrite:
            rewrite.methods = [name]
            rewrite.remark = remark or rewrite.remark or _about_pipeline(repairs[0])
            return rewrite
    raise Refusal(reasons[0] if reasons else "no rewrite is known for this form")


def _about_pipeline(repair: Repair) -> str:
    """Several generators in one call look like a sequence, and are none."""
    if not isinstance(repair, Renewal) or repair.cause.site.command.name != "execute_process":
        return ""
    words = words_of(repair.cause.site.command)
    is_meant_as_pipe = "OUTPUT_FILE" in words or "OUTPUT_VARIABLE" in words
    return _PIPELINE if words.count("COMMAND") > 1 and not is_meant_as_pipe else ""


def _by_command(repairs: Sequence[Repair]) -> Iterable[list[Repair]]:
    """The repairs that one method has to make together."""
    groups: dict[object, list[Repair]] = {}
    for repair in repairs:
        if isinstance(repair, Renewal):
            for arm in _with_other_arms(repair):
                writer = (arm.cause.site.command, arm.cause.effect.tool)
                groups.setdefault(writer, []).append(arm)
        else:
            groups.setdefault(_section_of(repair), []).append(repair)
    return groups.values()


def _section_of(repair: Repair) -> object:
    """What the repairs share that go into one place."""
    if isinstance(repair, Confine):
        return repair.sink.site.command
    if isinstance(repair, MakeOutput):
        return repair.job.site.command
    return repair.keyword if isinstance(repair, Declare) else type(repair)


def _with_other_arms(renewal: Renewal) -> list[Renewal]:
    """A file that each arm of a condition writes in its own way needs a repair in each."""
    if renewal.cause.action is Action.REMOVE:
        return [renewal]
    causes = [renewal.cause]
    for write in renewal.writes:
        never_runs = write.site.excludes(write.site)
        if never_runs or write.action not in RENEWS or write.action is Action.APPEND:
            continue
        if all(write.site.excludes(cause.site) for cause in causes):
            causes.append(write)
    return [_in_arm_of(cause, renewal) for cause in causes]


def _in_arm_of(cause: Event, renewal: Renewal) -> Renewal:
    writes = [
        write for write in renewal.writes if write is cause or not write.site.excludes(cause.site)
    ]
    return replace(renewal, cause=cause, writes=writes)


def _check_written_code(index: Index, rewrite: Rewrite) -> None:
    """The code of cmake_language(EVAL) is in no file."""
    for edit in rewrite.edits:
        script = index.tree.scripts.get(edit.source.path)
        if not script or script.source is not edit.source:
            raise Refusal("the code is put together when CMake runs")


def _check_own_files(index: Index, rewrite: Rewrite) -> None:
    root = paths.real(index.tree.root)
    for path in rewrite.files:
        shown = index.model.show(path)
        if not paths.is_within(paths.real(path), root):
            raise Refusal(f"{shown} is outside the project, or a link that leads out of it")
        if index.tree.is_ignored(path):
            raise Refusal(f"{shown} is ignored by git, so it is not the project's own")
        bundle = bundle_around(index.tree, path)
        if bundle and not any(paths.is_within(named, bundle) for named in index.tree.named):
            folder = index.model.show(bundle)
            raise Refusal(f"{shown} is bundled code; to change it all the same, name {folder}")


def _check_templates(index: Index, rewrite: Rewrite) -> None:
    """configure_file() would replace the variables of the new code before it runs."""
    for edit in rewrite.edits:
        if not edit.source.path.endswith(".in"):
            continue
        new_code = " ".join([edit.text, *edit.code])
        used = set(REFERENCE.findall(new_code))
        if not used.issubset(REFERENCE.findall(edit.source.text)):
            raise Refusal(f"{index.model.show(edit.source.path)} is a template")
