"""Moves a generator from configure time to build time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.model.sites import Site
from buildguard.analysis.queries.renewals import Renewal
from buildguard.fixes.index import Index, in_script, process_of, words_of
from buildguard.fixes.methods import move_obstacles
from buildguard.fixes.methods.dependencies import check_declared
from buildguard.fixes.methods.file_names import is_from_list, own_words, spell
from buildguard.fixes.methods.list_words import words_behind_variables
from buildguard.fixes.methods.move_targets import attach, targets_to_attach
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.safety.generator_needs import needs_of
from buildguard.fixes.safety.process_keywords import has_stray_words
from buildguard.fixes.text import edits
from buildguard.fixes.text.path_code import Slot, base_of, could_be, quoted
from buildguard.syntax.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS, Keywords
from buildguard.syntax.reader import Command

_Runs: TypeAlias = dict[Site, list[Event]]  # each run of a process, with all that it does

_DOUBT = (
    "the generator runs again only when a file in DEPENDS changes, and in the build's environment"
)
_NO_TIMEOUT = "a build step has no TIMEOUT"
_NOT_GENERATED = frozenset({Action.EDIT, Action.TOUCH, Action.RENAME, Action.REMOVE})
_STREAMS = {"INPUT_FILE": "<", "OUTPUT_FILE": ">", "ERROR_FILE": "2>"}
_RESULTS = ("RESULT_VARIABLE", "RESULTS_VARIABLE", "ERROR_VARIABLE", "OUTPUT_VARIABLE")
_UNSTEADY = ("clock", "random", "commit")
_SHELL_WORDS = frozenset({"<", ">", ">>", "<<", "|", "||", "&&", "&>", "1>", "2>", "2>&1", "1>&2"})
_SPECIAL_IN_A_STEP = re.compile(r"\$<|\n|\\n|;|\$\(")


class _Inputs(NamedTuple):
    files: list[str]  # of all runs
    spellings: list[str]  # the same in each run


def move(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    cause = renewals[0].cause
    command, frame = process_of(cause.site)
    if command.name != "execute_process" or in_script(frame) or cause.job:
        return None
    if any(renewal.cause.action in _NOT_GENERATED for renewal in renewals):
        return None
    files = [renewal.path for renewal in renewals]
    runs = _runs_of(index, command)
    sites = list(runs)
    outputs = _outputs(index, runs, renewals)
    keywords = Keywords(words_of(command), EXECUTE_PROCESS)
    for site, events in runs.items():
        _check_words_of_variables(site, events, keywords)
    reports = move_obstacles.failure_reports(index, sites[0], keywords.all(*_RESULTS))
    inputs = _inputs(index, runs, files)
    code = _custom_command(command, keywords, outputs, inputs.spellings)
    users = targets_to_attach(index, files, frame.directory)
    attachment = attach(index, users, sites, outputs)
    changes = [
        edits.instead(command, code + attachment.code),
        *map(edits.drop, reports),
        *attachment.edits,
    ]
    return Rewrite(
        "generate at build time with add_custom_command",
        changes,
        doubts=[_DOUBT, _NO_TIMEOUT] if "TIMEOUT" in keywords else [_DOUBT],
        outputs=files,
        inputs=inputs.files,
    )


def _runs_of(index: Index, command: Command) -> _Runs:
    runs: _Runs = {}
    site = None
    for event in index.by_process.get(command, ()):
        if event.site.command is command:
            site = event.site
        if site:
            runs.setdefault(site, []).append(event)
    return runs


def _check_words_of_variables(site: Site, events: list[Event], keywords: Keywords) -> None:
    """A variable can bring a keyword, or a word that a shell would take for its own."""
    own = [event for event in events if event.site.command is site.command]
    brought = [word for event in own for word in event.effect.argv]
    listed = words_behind_variables(site)
    streams = [event.effect.tool for event in own if event.effect.tool in _STREAMS]
    if has_stray_words(site.command) or not all(stream in keywords for stream in streams):
        raise Refusal("a variable may give the command further keywords")
    if any(word in EXECUTE_PROCESS or _is_read_differently(word) for word in (*brought, *listed)):
        raise Refusal("a build step would read the command line differently")


def _outputs(index: Index, runs: _Runs, renewals: Sequence[Renewal]) -> list[str]:
    """The spellings for OUTPUT, which have to be the same in each run."""
    first, *others = [_outputs_of_run(index, site, runs[site], renewals) for site in runs]
    directories = {site.frame.directory for site in runs}
    written_twice = len({renewal.path for renewal in renewals}) < len(renewals)
    if any(other != first for other in others) or len(directories) > 1 or written_twice:
        raise Refusal("the calls of this command differ in ways that it does not name itself")
    return first


def _outputs_of_run(
    index: Index, site: Site, events: list[Event], renewals: Sequence[Renewal]
) -> list[str]:
    spellings = [
        _movable_output(index, site, renewal) for renewal in renewals if renewal.cause in events
    ]
    written = {event.path for event in events if event.action in WRITES}
    if not spellings or not written.issubset(renewal.path for renewal in renewals):
        raise Refusal("the command also makes files that the build does not ask for")
    return spellings


def _movable_output(index: Index, site: Site, renewal: Renewal) -> str:
    """The file's spelling. Refuses if something needs the file before the build would make it."""
    path = renewal.path
    move_obstacles.check_can_be_output(index, renewal)
    move_obstacles.check_uses(index, site, path)
    spelling = _defined_path(site.command, path) or spell(index, site, path)
    move_obstacles.check_project_code(index, path, spelling)
    move_obstacles.check_later_programs(index, site, path)
    return spelling


def _defined_path(command: Command, path: str) -> str | None:
    """A script is usually given its output as -DNAME=path."""
    fitting = []
    for argument in command.arguments:
        name, _, value = Slot.whole(command, argument).text.partition("=")
        is_path = value.startswith("$") and "/" in value
        if name.startswith("-D") and is_path and could_be(value, path):
            fitting.append(value)
    return fitting[0] if len(fitting) == 1 else None


def _inputs(index: Index, runs: _Runs, outputs: Sequence[str]) -> _Inputs:
    files = []
    spellings = []
    for site, events in runs.items():
        read = _inputs_of_run(index, site, events, outputs)
        for path in read:
            check_declared(index, path, site.frame)
        files += read
        spellings.append(list(dict.fromkeys(spell(index, site, path) for path in read)))
    if any(own != spellings[0] for own in spellings):
        raise Refusal(
            "the calls of this command read different files, which it does not name itself"
        )
    return _Inputs(files, spellings[0])


def _inputs_of_run(
    index: Index, site: Site, events: list[Event], outputs: Sequence[str]
) -> list[str]:
    needs = needs_of(index, events, [words_of(site.command)[1:]])
    if needs.unlisted:
        raise Refusal(
            f"DEPENDS cannot say when the generator has to run again, as {needs.unlisted}"
        )
    arguments = [word for event in events for word in event.effect.argv]
    move_obstacles.check_other_outputs(index, site, code=" ".join([*arguments, needs.text]))
    files = [path for path in needs.files if path not in outputs]
    if needs.unread and not files:
        raise Refusal("the generator names no input, so nothing would make it run again")
    if _writes_unsteady_text(index, events):
        raise Refusal("what the generator writes changes with the time or the commit")
    # Named one by one, the files of a list would stay as they are today.
    for event in filter(is_from_list, events):
        if event.path in files and not own_words(index, site.command, event.path):
            raise Refusal("its inputs are in a list that holds other arguments too")
    return files


def _writes_unsteady_text(index: Index, events: list[Event]) -> bool:
    contents = [event.content for event in events]
    return any(hole.kind in _UNSTEADY for hole in index.model.holes.origins(*contents))


def _custom_command(
    command: Command, keywords: Keywords, outputs: list[str], depends: list[str]
) -> list[str]:
    lines = [f"OUTPUT {quoted(outputs)}", f"COMMAND {_command_line(command, keywords)}"]
    if depends:
        lines.append(f"DEPENDS {quoted(depends)}")
    if "WORKING_DIRECTORY" in keywords:
        lines.append(f'WORKING_DIRECTORY "{base_of(command)}"')
    return ["add_custom_command(", *edits.nested([*lines, "VERBATIM)"])]


def _command_line(command: Command, keywords: Keywords) -> str:
    if any(map(_is_read_differently, keywords.all("COMMAND"))):
        raise Refusal("a build step would read the command line differently")
    pipeline = keywords.each("COMMAND")
    if len(pipeline) > 1:
        raise Refusal("in a build step, a failure early in the pipeline would go unnoticed")
    line = _as_written(command, pipeline[0].start, count=len(pipeline[0].values))
    streams = keywords.each(*_STREAMS)
    # Two redirections to one file would overwrite each other.
    is_merged = "ERROR_FILE" in keywords and keywords.one("ERROR_FILE") == keywords.one(
        "OUTPUT_FILE"
    )
    for stream in streams:
        if not (is_merged and stream.keyword == "ERROR_FILE"):
            line += f" {_STREAMS[stream.keyword]} {_as_written(command, stream.start, count=1)}"
    return f"{line} 2>&1" if is_merged else line


def _is_read_differently(word: str) -> bool:
    return word in _SHELL_WORDS or word in CUSTOM_COMMAND or bool(_SPECIAL_IN_A_STEP.search(word))


def _as_written(command: Command, start: int, count: int) -> str:
    return " ".join(map(command.spelling, command.arguments[start : start + count]))
