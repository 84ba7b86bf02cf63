"""How a command spells a copy or a move, and whether each of its options is understood."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from buildguard.analysis.effects.known_tools import CopyLine, texts_of
from buildguard.analysis.effects.tools import read_copy
from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.project_model import Event
from buildguard.common import paths
from buildguard.fixes.index import words_of
from buildguard.fixes.rewrite import Refusal, where
from buildguard.fixes.text.path_code import REFERENCE, Slot
from buildguard.syntax.keywords import CUSTOM_COMMAND, EXECUTE_PROCESS, words
from buildguard.syntax.reader import Argument, Command

# By program, the options that ask for nothing but what CMake's own copies do anyway.
REPLACEABLE: Mapping[str, Set[str]] = {
    "cmake -e copy": words("-t"),
    "cp": words("-f --force -H -L --dereference --preserve=mode -t --target-directory"),
    "mv": words("-f --force"),
}
# Those that do the same to a staging file, which then passes it on.
_STAGEABLE: Mapping[str, Set[str]] = {
    "cp": REPLACEABLE["cp"] | words("-T --no-target-directory --remove-destination"),
    "mv": REPLACEABLE["mv"] | words("-T --no-target-directory"),
    "install": words("-c -D -m --mode -T --no-target-directory"),
}
_VERBOSE = words("-v --verbose")
_SHELL_SIGNS = words("&& || ; | > >> 2> 2>&1")
_ENDS_A_CALL = EXECUTE_PROCESS | CUSTOM_COMMAND | _SHELL_SIGNS


class CopyCall(NamedTuple):
    """A copy in the words of its command. The positions in `line` are those in `arguments`."""

    verb: Argument  # the word that names the copy
    arguments: list[Argument]
    line: CopyLine

    @property
    def sources(self) -> list[Argument]:
        return [self.arguments[source.position] for source in self.line.sources]


def call_of(event: Event) -> CopyCall:
    calls = _calls_like(event)
    own = [call for call in calls if event.argument in call.arguments]
    if not own:
        own = [call for call in calls if call.arguments and not _is_another_copy(call, event)]
    if len(own) != 1:
        raise Refusal(f"the copy at {where(event.site.command)} is not spelled out there")
    return own[0]


def check_options(call: CopyCall, runs: Sequence[Event], understood: Set[str]) -> None:
    """Refuses unless all options, in each of these runs, are written out and understood."""
    first = runs[0]
    place = where(first.site.command)
    for option in call.line.options:
        if option not in understood:
            raise Refusal(f"the copy at {place} would not keep the meaning of {option}")
    spelled = {option for other in _calls_like(first) for option in other.line.options}
    given = {option for run in runs for option in _options_given(run)}
    if not given <= spelled or _may_hide_options(call, first.effect.tool):
        raise Refusal(f"a variable may give options to the copy at {place}")


def can_copy_to_staging_file(copy: Event) -> bool:
    command = copy.site.command
    if not _calls_like(copy):
        return not _options_given(copy) and _is_program_source_destination(copy)
    understood = _STAGEABLE.get(copy.effect.tool, frozenset())
    if {"OUTPUT_VARIABLE", "OUTPUT_FILE"}.isdisjoint(words_of(command)):
        understood |= _VERBOSE
    try:
        check_options(call_of(copy), [copy], understood)
    except Refusal:
        return False
    return True


def source_words(copy: Event) -> list[Argument]:
    """The arguments that may spell its source: those of each call of its program."""
    return [source for call in _calls_like(copy) for source in call.sources]


def sources_given(copy: Event) -> list[str]:
    """All sources of the program's call, as it gets them."""
    line = read_copy(copy.effect.tool, copy.effect.argv)
    return texts_of(line.sources) if line else []


def source_as_given(copy: Event, slot: Slot) -> str:
    """A value for the slot that is relative just if the copy's source is."""
    effect = copy.effect
    for source in sources_given(copy):
        if resolve(effect.base, source) == effect.source:
            return source
    # Of CMake's own commands the analysis keeps only where the source is.
    return "/" if slot.text.startswith(("$", "/", "@")) else slot.text


def _options_given(copy: Event) -> list[str]:
    argv = copy.effect.argv
    line = read_copy(copy.effect.tool, argv)
    return line.options if line else [word for word in argv if word.startswith("-")]


def _may_hide_options(call: CopyCall, program: str) -> bool:
    """In `cp ${flags} a b` the variable may be empty here, and an option elsewhere."""
    if program.startswith("cmake ") or len(call.sources) < 2:
        return False
    return any(REFERENCE.fullmatch(source.text) for source in call.sources)


def _is_program_source_destination(copy: Event) -> bool:
    """Three words leave no room for an option."""
    command = copy.site.command
    if copy.argument not in command.arguments[3:]:
        return False
    position = command.arguments.index(copy.argument)
    return command.arguments[position - 3].text == "COMMAND"


def _calls_like(event: Event) -> list[CopyCall]:
    """The calls of the event's program in its command."""
    command = event.site.command
    program = event.effect.tool
    verb = program.rpartition(" ")[2]
    calls = []
    for position, argument in enumerate(command.arguments):
        if paths.name(argument.text) != verb:
            continue
        arguments = _call_from(command, position + 1)
        texts = [Slot.whole(command, each).text for each in arguments]
        if line := read_copy(program, texts):
            calls.append(CopyCall(argument, arguments, line))
    return calls


def _call_from(command: Command, start: int) -> list[Argument]:
    arguments = []
    for argument in command.arguments[start:]:
        if argument.text in _ENDS_A_CALL:
            break
        arguments.append(argument)
    return arguments


def _is_another_copy(call: CopyCall, event: Event) -> bool:
    """Whether one of its arguments is known as the destination of a copy in the same job."""
    if not event.job:
        return False
    destinations = [other.argument for other in event.job.events if other.source]
    return any(argument in destinations for argument in call.arguments)
