"""Moves a generator from configure time to build time."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import Event, Target
from buildguard.analysis.model.sites import Directory, Frame, Site
from buildguard.analysis.model.values import is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import (
    USES,
    Index,
    common_frame,
    in_script,
    position_in,
    statement_of,
    words_of,
)
from buildguard.fixes.methods.dependencies import check_declared, is_from_list, own_words, spell
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.safety.generator_needs import needs_of
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit, nested, only_if
from buildguard.fixes.text.path_code import REFERENCE, Slot, base_of, could_be, label_for, quoted
from buildguard.syntax.blocks import Block, Statement, walk
from buildguard.syntax.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS, Keywords
from buildguard.syntax.reader import Command

_STREAMS = {"INPUT_FILE": "<", "OUTPUT_FILE": ">", "ERROR_FILE": "2>"}
_RESULTS = ("RESULT_VARIABLE", "RESULTS_VARIABLE", "ERROR_VARIABLE", "OUTPUT_VARIABLE")
_UNSTEADY = ("clock", "random", "commit")
_SHELL_WORDS = frozenset({"<", ">", ">>", "<<", "|", "||", "&&", "&>", "1>", "2>", "2>&1", "1>&2"})


def _process_of(site: Site) -> tuple[Command, Frame]:
    """The command that starts the program, which for a write in a child script is not the write itself."""
    command, frame = site.command, site.frame
    for outer in site.frame.lineage():
        if outer.kind == "script" and outer.parent and isinstance(outer.opener, Command):
            command, frame = outer.opener, outer.parent
    return command, frame


def _runs_of(index: Index, command: Command) -> dict[Site, list[Event]]:
    """Each run of a process, with all that it does."""
    runs: dict[Site, list[Event]] = {}
    site = None
    for event in index.model.events:
        site = event.site if event.site.command is command else site
        if site and _process_of(event.site)[0] is command:
            runs.setdefault(site, []).append(event)
    return runs


def _output(index: Index, site: Site, path: str) -> str:
    """A script is usually given its output as -DNAME=path."""
    slots = (Slot.whole(site.command, argument).text for argument in site.command.arguments)
    given = [text.partition("=")[2] for text in slots if text.startswith("-D")]
    named = [
        text for text in given if text.startswith("$") and "/" in text and could_be(text, path)
    ]
    return named[0] if len(named) == 1 else spell(index, site.command, site.frame, path)


def _check_outputs(index: Index, renewal: Renewal, site: Site) -> None:
    path, shown = renewal.path, index.model.show(renewal.path)
    if renewal.cause.path != path or renewal.cause.effect.folder or not is_known(paths.name(path)):
        raise Refusal(
            "CMake needs the files at configure time, since only the generator knows their names"
        )
    if renewal.cause.action is Action.APPEND:
        raise Refusal(f"the program only appends to {shown}")
    if index.tree.is_checked_in(path):
        raise Refusal(f"{shown} is checked in, and `clean` would delete it")
    for event in (*index.model.by_path[path], *index.copies_of(path), *index.listings_of(path)):
        needs_it = event.action in USES or event.source or event.action is Action.LIST
        if (
            _process_of(event.site)[0] is site.command
            or event.site.command.name == "install"
            or event.site.excludes(site)
        ):
            continue
        if not event.job or not needs_it:
            raise Refusal(f"CMake needs {shown} at configure time, at {where(event.site.command)}")
        if (
            path not in event.job.depends
            or event.job.site.frame.directory is not site.frame.directory
        ):
            raise Refusal(
                f"the command at {where(event.site.command)} counts on {shown} being there already"
            )
    words = (paths.name(path), _output(index, site, path))
    for command in (command for script in index.scripts for command in script.commands):
        if command.name == "set" and command.text.partition("(")[2].lstrip().startswith("ENV{"):
            raise Refusal(
                f"the build would not have the environment that is set at {where(command)}"
            )
        probes = command.name.startswith(("check_", "try_")) or (
            command.name == "if" and "EXISTS" in command.text
        )
        if probes and any(word in command.text for word in words):
            raise Refusal(f"CMake needs {shown} at configure time, at {where(command)}")
    for event in index.model.events:
        if event.action is Action.RUN and not event.job and event.site.order > site.order:
            if event.site.command is not site.command and paths.name(path) in index.tree.text(
                event.path
            ):
                raise Refusal(
                    f"the program at {where(event.site.command)} may need {shown} at configure time"
                )


def _failure_checks(index: Index, site: Site, results: list[str]) -> list[Statement]:
    """The if() blocks that only report a failure, which the build tool will now do."""
    following = site.frame.body[position_in(site.frame, site.command) + 1 :]
    mention = re.compile(
        "|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-])" for name in results) or "(?!)"
    )
    checks: list[Statement] = []
    for statement in following:
        commands = list(walk([statement]))
        if (
            not isinstance(statement, Block)
            or statement.name != "if"
            or not mention.search(commands[0].text)
        ):
            break
        if any(command.name not in ("if", "else", "message") for command in commands):
            break
        checks.append(statement)
    rest = (
        c
        for c in index.tree.scripts[site.command.source.path].commands
        if c.start > (checks or [site.command])[-1].end
    )
    for command in rest:
        if (found := mention.search(command.text)) and re.search(
            rf"_VARIABLE\s+{re.escape(found[0])}\b", command.text
        ):
            break
        if found and (command.name in ("if", "elseif") or f"${{{found[0]}}}" in command.text):
            raise Refusal(
                f"CMake needs the program's result at configure time, at {where(command)}"
            )
    return checks


def _command_line(command: Command, keywords: Keywords) -> str:
    def spelled(start: int, count: int) -> str:
        return " ".join(
            command.spelling(argument) for argument in command.arguments[start : start + count]
        )

    def stream(*names: str) -> str:
        return "".join(
            f" {_STREAMS[s.keyword]} {spelled(s.start, 1)}" for s in keywords.each(*names)
        )

    lines = keywords.each("COMMAND")
    odd = (
        w
        for w in keywords.all("COMMAND")
        if w in _SHELL_WORDS or w in CUSTOM_COMMAND or re.search(r"\$<|\n|\\n|;|\$\(|^$", w)
    )
    if keywords.all("") or any(odd):
        raise Refusal("a build step would read the command line differently")
    if len(lines) > 1:
        raise Refusal("in a build step, a failure early in the pipeline would go unnoticed")
    return spelled(lines[0].start, len(lines[0].values)) + stream(*_STREAMS)


def _inputs(
    index: Index, runs: dict[Site, list[Event]], outputs: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The files that the generator reads, and their spellings."""
    files, spellings = [], []
    for site, events in runs.items():
        needs = needs_of(index, events, [words_of(site.command)[1:]])
        if needs.unlisted:
            raise Refusal(
                f"DEPENDS cannot say when the generator has to run again, as {needs.unlisted}"
            )
        own = [path for path in needs.files if path not in outputs]
        if needs.unread and not own:
            raise Refusal("the generator names no input, so nothing would make it run again")
        if any(
            hole.kind in _UNSTEADY
            for hole in index.model.holes.origins(*(event.content for event in events))
        ):
            raise Refusal("what the generator writes changes with the time or the commit")
        # Named one by one, the files of a list would stay as they are today.
        if any(
            is_from_list(e) and e.path in own and not own_words(index, site.command, e.path)
            for e in events
        ):
            raise Refusal("its inputs are in a list that holds other arguments too")
        for path in own:
            check_declared(index, path, site.frame)
        files += own
        spellings.append(
            list(dict.fromkeys(spell(index, site.command, site.frame, path) for path in own))
        )
    if any(own != spellings[0] for own in spellings):
        raise Refusal(
            "the calls of this command read different files, which it does not name itself"
        )
    return files, spellings[0]


def _users(index: Index, renewals: Sequence[Renewal], home: Directory) -> list[Target]:
    """The targets that do not get the command by listing its output among their sources."""
    users: dict[Target, None] = {}
    for renewal in renewals:
        readers = index.project.readers.of(renewal.path)
        if not all(reader.sure and (reader.target or reader.job) for reader in readers):
            raise Refusal(f"not every target that uses {index.model.show(renewal.path)} is known")
        listing = [
            t for t in index.project.build.targets if renewal.path in index.project.build.listed(t)
        ]
        if any(target.directory is not home for target in listing):
            raise Refusal(f"{index.model.show(renewal.path)} is a source in another directory")
        own = dict.fromkeys([*listing, *(reader.target for reader in readers if reader.target)])
        users |= own if list(own) != listing[:1] else {}
    if not all(is_known(target.name) for target in users):
        raise Refusal("the name of a target that uses the file is not known")
    return list(users)


def _place_after(site: Site, target: Target) -> tuple[Frame, Statement]:
    """The first place where both the command and the target are there, and which runs only once."""
    around = set(common_frame([site, target.site]).lineage())
    frame = target.site.frame
    for outer in target.site.frame.lineage():
        if outer not in around and outer.kind in ("function", "macro", "round") and outer.parent:
            frame = outer.parent
    statement = statement_of(frame, target.site)
    assert statement
    return frame, statement


def _attach(
    index: Index, users: list[Target], sites: list[Site], outputs: list[str], code: list[str]
) -> list[Edit]:
    """Adds to the code of the command, and returns the edits for targets that are defined after it."""
    site, first = sites[0], users[0]
    direct = (
        len(users) == 1 and first.directory is site.frame.directory and index.supports(site, 3, 1)
    )
    if direct and all(first.site.order < own.order and own.implies(first.site) for own in sites):
        code.append(f"target_sources({first.name} PRIVATE {quoted(outputs)})")
        return []
    frame, statement = _place_after(site, first)
    if direct and first.site.order > sites[-1].order and frame is first.site.frame:
        fixed = all(
            name.endswith("_BINARY_DIR") for output in outputs for name in REFERENCE.findall(output)
        )
        if fixed and first.site.implies(site):
            return [
                edits.after(statement, [f"target_sources({first.name} PRIVATE {quoted(outputs)})"])
            ]
        if len(sites) > 1:
            name = index.fresh_name("generated_files", site.command)
            code.append(f"set_property(DIRECTORY APPEND PROPERTY {name.upper()} {quoted(outputs)})")
            fetch = f"get_property({name} DIRECTORY PROPERTY {name.upper()})"
            return [
                edits.after(statement, [fetch, f"target_sources({first.name} PRIVATE ${{{name}}})"])
            ]
    if len(sites) > 1:
        raise Refusal(
            "the command runs several times, for several targets or for one in another directory"
        )
    # One target owns the command, or several would run it at the same time.
    owner = index.fresh_name(f"generate_{label_for(outputs[0])}", site.command)
    code.append(f"add_custom_target({owner} DEPENDS {quoted(outputs)})")
    later = []
    for target in users:
        line = [f"add_dependencies({target.name} {owner})"]
        if target.site.order < site.order:
            code += line if site.implies(target.site) else only_if(f"TARGET {target.name}", line)
        else:
            frame, statement = _place_after(site, target)
            needed = [owner] * (not target.site.implies(site)) + [target.name] * (
                frame is not target.site.frame
            )
            condition = " AND ".join(f"TARGET {name}" for name in needed)
            later.append(edits.after(statement, only_if(condition, line) if needed else line))
    return later


def move(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    command, frame = _process_of(renewals[0].cause.site)
    if command.name != "execute_process" or in_script(frame) or renewals[0].cause.job:
        return None
    if any(
        renewal.cause.action in (Action.EDIT, Action.TOUCH, Action.RENAME, Action.REMOVE)
        for renewal in renewals
    ):
        return None
    runs, files = _runs_of(index, command), [renewal.path for renewal in renewals]
    spellings = []
    for site, events in runs.items():
        own = [renewal for renewal in renewals if renewal.cause in events]
        for renewal in own:
            _check_outputs(index, renewal, site)
        if not own or any(event.action in WRITES and event.path not in files for event in events):
            raise Refusal("the command also makes files that the build does not ask for")
        spellings.append([_output(index, site, renewal.path) for renewal in own])
    sites, outputs = list(runs), spellings[0]
    if (
        any(own != outputs for own in spellings)
        or len({site.frame.directory for site in sites}) > 1
        or len(set(files)) < len(files)
    ):
        raise Refusal("the calls of this command differ in ways that it does not name itself")
    keywords = Keywords(words_of(command), EXECUTE_PROCESS)
    checks = _failure_checks(index, sites[0], keywords.all(*_RESULTS))
    inputs, depends = _inputs(index, runs, files)
    lines = [f"OUTPUT {quoted(outputs)}", f"COMMAND {_command_line(command, keywords)}"]
    lines += [f"DEPENDS {quoted(depends)}"] * bool(depends)
    if "WORKING_DIRECTORY" in keywords:
        lines.append(f'WORKING_DIRECTORY "{base_of(command)}"')
    code = ["add_custom_command(", *nested([*lines, "VERBATIM)"])]
    users = _users(index, renewals, frame.directory)
    attached = _attach(index, users, sites, outputs, code) if users else []
    return Rewrite(
        "generate at build time with add_custom_command",
        [edits.instead(command, code), *map(edits.drop, checks), *attached],
        [
            "the generator runs again only when a file in DEPENDS changes, and in the build's environment"
        ],
        files,
        inputs,
    )
