"""Moves a generator from configure time to build time."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildguard import paths
from buildguard.analysis.effect import Action
from buildguard.analysis.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS, Keywords
from buildguard.analysis.model import Event, Target
from buildguard.analysis.renewals import Renewal
from buildguard.analysis.sites import Frame, Site
from buildguard.analysis.values import is_known
from buildguard.fixes import edits
from buildguard.fixes.dependencies import check_declared, spell
from buildguard.fixes.edits import Edit, nested, only_if
from buildguard.fixes.index import USES, Index, common_frame, in_script, position_in, statement_of, words_of
from buildguard.fixes.programs import needs_of
from buildguard.fixes.rewrite import Refusal, Rewrite, where
from buildguard.fixes.spelling import absolute, base_of, label_for, literal, quoted, slot_of
from buildguard.syntax.blocks import Block, Statement, walk
from buildguard.syntax.reader import Command

_STREAMS = {"INPUT_FILE": "<", "OUTPUT_FILE": ">", "ERROR_FILE": "2>"}
_RESULTS = ("RESULT_VARIABLE", "RESULTS_VARIABLE", "ERROR_VARIABLE", "OUTPUT_VARIABLE")
_SHELL_WORDS = frozenset({"<", ">", ">>", "<<", "|", "||", "&&", "&>", "1>", "2>", "2>&1", "1>&2"})


def _check_outputs(index: Index, renewal: Renewal) -> None:
    path, site, shown = renewal.path, renewal.cause.site, index.model.show(renewal.path)
    if renewal.cause.path != path or renewal.cause.effect.folder or not is_known(paths.name(path)):
        raise Refusal("CMake needs the files at configure time, since only the generator knows their names")
    if index.tree.is_checked_in(path):
        raise Refusal(f"{shown} is checked in, and `clean` would delete it")
    for event in (*index.model.by_path[path], *index.copies_of(path), *index.listings_of(path)):
        needs_it = event.action in USES or event.source or event.action is Action.LIST
        if event.site.command is site.command or event.site.command.name == "install" or event.site.excludes(site):
            continue
        if not event.job or not needs_it:
            raise Refusal(f"CMake needs {shown} at configure time, at {where(event.site.command)}")
        if path not in event.job.depends or event.job.site.frame.directory is not site.frame.directory:
            raise Refusal(f"the command at {where(event.site.command)} counts on {shown} being there already")
    words = (paths.name(path), slot_of(renewal.cause).text)
    for command in (
        c for file in index.model.files if (script := index.tree.scripts.get(file)) for c in script.commands
    ):
        probes = command.name.startswith(("check_", "try_")) or (command.name == "if" and "EXISTS" in command.text)
        if probes and any(word in command.text for word in words):
            raise Refusal(f"CMake needs {shown} at configure time, at {where(command)}")
    for event in index.model.events:
        if event.action is Action.RUN and not event.job and event.site.order > site.order:
            if event.site.command is not site.command and paths.name(path) in index.tree.text(event.path):
                raise Refusal(f"the program at {where(event.site.command)} may need {shown} at configure time")


def _failure_checks(index: Index, site: Site, results: list[str]) -> list[Statement]:
    """The if() blocks that only report a failure, which the build tool will now do."""
    following = site.frame.body[position_in(site.frame, site.command) + 1 :]
    mention = re.compile("|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-])" for name in results) or "(?!)")
    checks: list[Statement] = []
    for statement in following:
        commands = list(walk([statement]))
        if not isinstance(statement, Block) or statement.name != "if" or not mention.search(commands[0].text):
            break
        if any(command.name not in ("if", "else", "message") for command in commands):
            break
        checks.append(statement)
    rest = (
        c for c in index.tree.scripts[site.command.source.path].commands if c.start > (checks or [site.command])[-1].end
    )
    for command in rest:
        if (found := mention.search(command.text)) and re.search(rf"_VARIABLE\s+{re.escape(found[0])}\b", command.text):
            break
        if found and (command.name in ("if", "elseif") or f"${{{found[0]}}}" in command.text):
            raise Refusal(f"CMake needs the program's result at configure time, at {where(command)}")
    return checks


def _command_line(command: Command, keywords: Keywords) -> str:
    def spelled(start: int, count: int) -> str:
        return " ".join(command.spelling(argument) for argument in command.arguments[start : start + count])

    def stream(*names: str) -> str:
        return "".join(f" {_STREAMS[s.keyword]} {spelled(s.start, 1)}" for s in keywords.each(*names))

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


def _inputs(index: Index, sites: list[Site], outputs: Sequence[str]) -> tuple[list[str], list[str]]:
    """The files that the generator reads, and their spellings."""
    files, spellings = [], []
    for site in sites:
        events = index.model.by_site[site]
        needs = needs_of(index, events, [words_of(site.command)[1:]])
        if needs.unlisted:
            raise Refusal(f"DEPENDS cannot say when the generator has to run again, as {needs.unlisted}")
        own = [path for path in needs.files if path not in outputs]
        for path in own:
            check_declared(index, path, site.frame)
        files += own
        spellings.append([spell(index, site.command, site.frame, path) for path in own])
    if not files:
        raise Refusal("the generator names no input, so nothing would make it run again")
    if any(own != spellings[0] for own in spellings):
        raise Refusal("the calls of this command read different files, which it does not name itself")
    return files, spellings[0]


def _users(index: Index, renewals: Sequence[Renewal]) -> list[Target]:
    """The targets that do not get the command by listing its output among their sources."""
    users: dict[Target, None] = {}
    for renewal in renewals:
        readers, home = index.project.readers.of(renewal.path), renewal.cause.site.frame.directory
        if not all(reader.sure and (reader.target or reader.job) for reader in readers):
            raise Refusal(f"not every target that uses {index.model.show(renewal.path)} is known")
        listing = [t for t in index.project.build.targets if renewal.path in index.project.build.listed(t)]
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


def _attach(index: Index, renewals: Sequence[Renewal], outputs: list[str], code: list[str]) -> list[Edit]:
    users, site = _users(index, renewals), renewals[0].cause.site
    if not users:
        return []
    once = len({renewal.cause.site for renewal in renewals}) == 1
    first = users[0]
    direct = len(users) == 1 and first.directory is site.frame.directory and index.supports(3, 1)
    if direct and first.site.order < site.order and site.implies(first.site):
        code.append(f"target_sources({first.name} PRIVATE {quoted(outputs)})")
        return []
    if not once:
        raise Refusal("the command runs several times, for targets that are defined later or elsewhere")
    if direct and first.site.order > site.order and first.site.implies(site) and not site.callers:
        frame, statement = _place_after(site, first)
        if frame is first.site.frame:
            named = [literal(index.model, renewal.path, frame) for renewal in renewals]
            return [edits.after(statement, [f"target_sources({first.name} PRIVATE {quoted(named)})"])]
    # One target owns the command, or several would run it at the same time.
    owner = index.fresh_name(f"generate_{label_for(renewals[0].path)}")
    code.append(f"add_custom_target({owner} DEPENDS {quoted(outputs)})")
    later = []
    for target in users:
        line = [f"add_dependencies({target.name} {owner})"]
        if target.site.order < site.order:
            code += line if site.implies(target.site) else only_if(f"TARGET {target.name}", line)
        else:
            frame, statement = _place_after(site, target)
            needed = [owner] * (not target.site.implies(site)) + [target.name] * (frame is not target.site.frame)
            condition = " AND ".join(f"TARGET {name}" for name in needed)
            later.append(edits.after(statement, only_if(condition, line) if needed else line))
    return later


def _outputs(index: Index, causes: list[Event]) -> list[str]:
    return list(dict.fromkeys(absolute(index, slot_of(cause)) for cause in causes))


def move(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    causes = [renewal.cause for renewal in renewals]
    site, files = causes[0].site, [renewal.path for renewal in renewals]
    command = site.command
    if command.name != "execute_process" or not all(r.by_program for r in renewals) or in_script(site.frame):
        return None
    if any(cause.action is Action.EDIT or cause.effect.tool == "redirect" for cause in causes):
        return None
    for renewal in renewals:
        _check_outputs(index, renewal)
    sites = list(dict.fromkeys(event.site for event in index.by_command[command]))
    if set(sites) != {cause.site for cause in causes} or len(files) < len(sites):
        raise Refusal("some calls of this command make files that the build does not ask for")
    keywords = Keywords(words_of(command), EXECUTE_PROCESS)
    checks = _failure_checks(index, site, keywords.all(*_RESULTS))
    inputs, depends = _inputs(index, sites, files)
    outputs = _outputs(index, causes)
    lines = [f"OUTPUT {quoted(outputs)}", f"COMMAND {_command_line(command, keywords)}", f"DEPENDS {quoted(depends)}"]
    if "WORKING_DIRECTORY" in keywords:
        lines.append(f'WORKING_DIRECTORY "{base_of(command)}"')
    code = ["add_custom_command(", *nested([*lines, "VERBATIM)"])]
    attached = _attach(index, renewals, outputs, code)
    return Rewrite(
        "generate at build time with add_custom_command",
        [edits.instead(command, code), *map(edits.drop, checks), *attached],
        ["the generator runs again only when a file in DEPENDS changes, and in the build's environment"],
        files,
        inputs,
    )
