"""What keeps a generator at configure time: CMake's own need for its files or for its result."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from buildguard.analysis.model.actions import USES, Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, position_in, process_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.syntax.blocks import Block, Statement, walk
from buildguard.syntax.reader import Command


def is_part_of(event: Event, process: Command) -> bool:
    command, _ = process_of(event.site)
    return command is process


def check_can_be_output(index: Index, renewal: Renewal) -> None:
    """Refuses a file that OUTPUT cannot name."""
    path = renewal.path
    cause = renewal.cause
    if cause.path != path or cause.effect.folder or not is_known(paths.name(path)):
        raise Refusal(
            "CMake needs the files at configure time, since only the generator knows their names"
        )
    if cause.action is Action.APPEND:
        raise Refusal(f"the program only appends to {index.model.show(path)}")
    if index.tree.is_checked_in(path):
        raise Refusal(f"{index.model.show(path)} is checked in, and `clean` would delete it")


def check_uses(index: Index, site: Site, path: str) -> None:
    """Refuses unless each other use of the file is in a build step that would wait for it."""
    shown = index.model.show(path)
    if path in index.model.configure_depends and not index.copies_of(path):
        raise Refusal(f"CMake needs {shown} at configure time")
    for event in (*index.model.by_path[path], *index.copies_of(path), *index.listings_of(path)):
        command = event.site.command
        if is_part_of(event, site.command):
            continue
        if command.name == "install" or event.site.excludes(site):
            continue
        job = event.job
        if not job or not _reads(event):
            raise Refusal(f"CMake needs {shown} at configure time, at {where(command)}")
        if path not in job.depends or job.site.frame.directory is not site.frame.directory:
            raise Refusal(f"the command at {where(command)} counts on {shown} being there already")


def check_other_outputs(index: Index, site: Site, code: str) -> None:
    """Refuses if CMake later reads a file that nothing provides, and that the generator names.

    `code` is its command line and its scripts.
    """
    model = index.model
    later = [e for e in model.events if not e.job and e.site.order > site.order]
    reads = [
        e.path if e.action in USES else e.source for e in later if not is_part_of(e, site.command)
    ]
    for path in filter(paths.suffix, (*sorted(model.configure_depends), *reads)):
        is_provided = index.tree.is_checked_in(path) or model.is_written(path)
        is_own = paths.is_within(path, BUILD) or paths.is_within(path, index.tree.root)
        if is_own and not is_provided and paths.name(path) in code:
            raise Refusal(f"CMake needs {model.show(path)} at configure time")


def check_project_code(index: Index, path: str, spelling: str) -> None:
    """Judges the text of every command, whether it was evaluated or not."""
    names = (paths.name(path), spelling)
    for script in index.scripts:
        for command in script.commands:
            if _sets_environment(command):
                raise Refusal(
                    f"the build would not have the environment that is set at {where(command)}"
                )
            if _is_probe(command) and any(name in command.text for name in names):
                shown = index.model.show(path)
                raise Refusal(f"CMake needs {shown} at configure time, at {where(command)}")


def check_later_programs(index: Index, site: Site, path: str) -> None:
    for event in index.model.events:
        if event.action is not Action.RUN or event.job or event.site.order <= site.order:
            continue
        command = event.site.command
        if command is not site.command and paths.name(path) in index.tree.text(event.path):
            shown = index.model.show(path)
            raise Refusal(f"the program at {where(command)} may need {shown} at configure time")


def failure_reports(index: Index, site: Site, results: Sequence[str]) -> list[Statement]:
    """The if() blocks that only report a failure, which the build tool will now do.

    Refuses if other code uses one of the variables that hold the program's results.
    """
    following = site.frame.body[position_in(site.frame, site.command) + 1 :]
    if not results:
        return []
    mention = re.compile("|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-])" for name in results))
    reports = list(takewhile(lambda statement: _only_reports(statement, mention), following))
    end = reports[-1].end if reports else site.command.end
    commands = index.tree.scripts[site.command.source.path].commands
    _check_results_unused([command for command in commands if command.start > end], mention)
    return reports


def _only_reports(statement: Statement, mention: re.Pattern[str]) -> bool:
    if not isinstance(statement, Block) or statement.name != "if":
        return False
    if not mention.search(statement.clauses[0].head.text):
        return False
    return all(command.name in ("if", "else", "message") for command in walk([statement]))


def _check_results_unused(commands: list[Command], mention: re.Pattern[str]) -> None:
    for command in commands:
        found = mention.search(command.text)
        if not found:
            continue
        name = found[0]
        if re.search(rf"_VARIABLE\s+{re.escape(name)}\b", command.text):
            return  # from here on it holds another result
        if command.name in ("if", "elseif") or f"${{{name}}}" in command.text:
            place = where(command)
            raise Refusal(f"CMake needs the program's result at configure time, at {place}")


def _reads(event: Event) -> bool:
    return event.action in USES or event.action is Action.LIST or bool(event.source)


def _sets_environment(command: Command) -> bool:
    return command.name == "set" and command.text.partition("(")[2].lstrip().startswith("ENV{")


def _is_probe(command: Command) -> bool:
    if command.name == "if":
        return "EXISTS" in command.text
    return command.name.startswith(("check_", "try_"))
