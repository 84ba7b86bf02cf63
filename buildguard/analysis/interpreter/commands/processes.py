"""Commands that run programs at configure time."""

from __future__ import annotations

import re
from itertools import pairwise

from buildguard.analysis.effects.tools import ChangingOutput, Volatility
from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.interpreter.commands.clocks import clock
from buildguard.analysis.interpreter.commands.events import read_value, record_command, written_text
from buildguard.analysis.interpreter.commands.listed_files import record_listed_files
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.model.actions import WRITES, Action, resolve
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import Hole
from buildguard.common import limits, paths
from buildguard.syntax.keywords import EXECUTE_PROCESS, Keywords, words

_KEYWORDS = EXECUTE_PROCESS | {"ARGS", "RETURN_VALUE"}
_RESULTS = words("OUTPUT_VARIABLE ERROR_VARIABLE RESULT_VARIABLE RESULTS_VARIABLE RETURN_VALUE")
_MAY_BE_INPUT = (Action.READ, Action.MENTION, Action.RUN)
_LONGEST_PROGRAM = 16  # in items, with its launcher and options
_SUBMODULE_PATH = re.compile(r'path[ \t]*=[ \t]*"?([^\r\n"#;]*[^ \t\r\n"#;])')


def _execute_process(ev: Evaluator, args: list[str]) -> None:
    command = "exec_program" if ev.built_in == "exec_program" else "execute_process"
    args = _spread(ev, args)
    ev.work += len(args) >> 1
    ev.work += limits.WORK_PER_STEP
    site = ev.site()
    events = record_command(ev, command, args, spread=True)
    keywords = Keywords(args, _KEYWORDS)
    lines = _command_lines(command, args, keywords)
    is_output_used = "OUTPUT_VARIABLE" in keywords or any(e.action in WRITES for e in events)
    folder = ev.holes.variants(keywords.one("WORKING_DIRECTORY", "."))[0]
    working = resolve(ev.working, folder)
    printed = _printed(ev, lines if is_output_used else [], events, site, working)
    for event in events:
        if event.effect.tool in ("OUTPUT_FILE", "redirect"):
            event.content = printed
        elif event.source:
            event.content = written_text(ev, event.source, event.site)
    record_listed_files(ev, events)
    _set_results(ev, keywords, printed)


def _spread(ev: Evaluator, args: list[str]) -> list[str]:
    """A search in many places gives a choice of programs, which is no command line."""
    spread = []
    for previous, arg in pairwise(["", *args]):
        items = ev.holes.spread([arg])
        is_searched = ev.find_modules and previous == "COMMAND" and len(items) > _LONGEST_PROGRAM
        spread += [arg] if is_searched else items
    return spread


def _command_lines(command: str, args: list[str], keywords: Keywords) -> list[list[str]]:
    if command == "exec_program":
        code = " ".join([args[0], *keywords.all("ARGS")])
        return [["sh", "-c", code]]
    return [section.values for section in keywords.each("COMMAND") if section.values]


def _set_results(ev: Evaluator, keywords: Keywords, printed: str) -> None:
    for section in keywords.each(*_RESULTS):
        if not section.values:
            continue
        if section.keyword == "OUTPUT_VARIABLE":
            value = printed
        elif ev.holes[printed].kind == "process":
            value = ev.holes.derived(printed)
        else:  # the exit code does not change with the time or the commit that is printed
            value = ev.holes.derived()
        ev.variables.set(section.values[0], value)


def _printed(
    ev: Evaluator, lines: list[list[str]], events: list[Event], site: Site, working: str
) -> str:
    """What a pipeline prints: a value that changes by itself, or one made from its inputs."""
    for line in lines:
        output = ev.tools.changing_output(line)
        if not output and len(lines) == 1 and hints_of(ev.model, events).prints_commit:
            output = ChangingOutput(Volatility.COMMIT)
        if not output:
            continue
        if output.kind == Volatility.CLOCK:
            return clock(ev, _date_format(output), site)
        if output.kind == Volatility.RANDOM:
            return ev.holes.add(Hole("random", site=site))
        if output.kind == Volatility.COMMIT and not _is_other_repository(ev, line, working):
            return ev.holes.add(Hole("commit", site=site))
    return _made_from_inputs(ev, lines, events, site)


def _date_format(output: ChangingOutput) -> str:
    return "".join(arg[1:] for arg in output.args if arg.startswith("+"))


def _made_from_inputs(
    ev: Evaluator, lines: list[list[str]], events: list[Event], site: Site
) -> str:
    files = [event.path for event in events if event.action in _MAY_BE_INPUT and event.path]
    inputs = [read_value(ev, path, site) for path in files]
    for line in lines:
        inputs += line
    return ev.holes.add(Hole("process", inputs=tuple(inputs), site=site))


def _is_other_repository(ev: Evaluator, line: list[str], working: str) -> bool:
    """A submodule or a fetched dependency, whose commit does not change with the project's."""
    if "-C" in line[:-1]:
        working = resolve(working, line[line.index("-C") + 1])
    root = ev.model.root
    submodules = _SUBMODULE_PATH.findall(ev.tree.text(f"{root}/.gitmodules"))
    others = [f"{BUILD}/_deps", *(f"{root}/{path}" for path in submodules)]
    # A submodule that asks about itself is the project, as far as its own code knows.
    asker = ev.command.source.path
    return any(
        paths.is_within(working, other) and not paths.is_within(asker, other) for other in others
    )


HANDLERS: dict[str, Handler] = {
    "execute_process": _execute_process,
    "exec_program": _execute_process,
}
