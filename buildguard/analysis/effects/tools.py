"""What a command line does to files, and whether what it prints changes by itself.

Programs are looked up in `rules/tools.yaml`. Others are judged by the look of their arguments.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cache, cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from buildguard.analysis.effects.known_tools import (
    CopyLine,
    KnownCall,
    Word,
    copy_line,
    has_option,
    texts_of,
)
from buildguard.analysis.model.actions import RENEWS, Action, Effect, resolve
from buildguard.analysis.model.values import UNKNOWN
from buildguard.common import paths
from buildguard.config import catalog
from buildguard.config.tool_entry import Tool
from buildguard.syntax import shell
from buildguard.syntax.keywords import words as word_set

_SHELLS = word_set("sh bash dash zsh ksh cmd")
_INTERPRETERS = _SHELLS | word_set("python py perl ruby node lua luajit tclsh php pwsh powershell")
_SCRIPT_SUFFIXES = (".py", ".sh", ".pl")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_MOST_WRAPPERS = 8  # such as `env` and `cmake -E chdir`, around one program
_COMPILER = re.compile(r"(.*-)?(gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?")
_VERSION_SUFFIX = re.compile(r"(?<=[a-z])[\d.]+$")
_BEFORE_PROGRAM = re.compile(r"[A-Za-z_]\w*=|--unset=|(--|--modify|then|else|do)$")
_SHELL_CODE_OPTION = re.compile(r"-\w*c|/[cC]")
_OPTION_AND_VALUE = re.compile(r"(-[\w-]+|[A-Za-z_]\w*)=(.*)", re.S)
_OUTPUT_OPTION = re.compile(
    r"-o|--?(?:[\w-]{0,60}[-_])?(?:out|output|outfile|outdir|outputdir|dest|destination|dst)"
    r"(?:[-_]?(?:file|dir|directory|path|folder|header|source|name|root|h|c|cpp)){0,4}",
    re.I,
)
_QUERY_OPTION = re.compile(
    r"--(?:list(?:[-_](?!file)[\w-]+)?|dry[-_]run|print[-_](?:out|dep|file|gen)[\w-]*|help|version)"
)
_CHANGING_PYTHON_CALL = re.compile(
    r"time\.(?:time(?:_ns)?|now|utcnow|strftime)\(|date\.today\(|(?P<random>uuid[14]\(|random\.)"
)
_GIVEN_TIME = re.compile(r"(?:gmtime|localtime)\((?!\)|.*time\.time)")


class Volatility(StrEnum):
    """What a tool's entry can say that it `yields`."""

    CLOCK = "clock"
    COMMIT = "commit"
    RANDOM = "random"


class ChangingOutput(NamedTuple):
    kind: str  # to compare with `Volatility`
    args: Sequence[str] = ()  # the words that decide it


class _Call(NamedTuple):
    tool: Tool | None
    name: str  # with the subcommand, if the entry is for one
    args: list[Word]


@cache
def _built_in_by_name() -> dict[str, Tool]:
    return _by_name(Tool(**entry) for entry in catalog.load("tools"))


def _by_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    return {name.lower(): tool for tool in tools for name in tool.names}


class Tools:
    def __init__(
        self, own: Sequence[Tool] = (), reveal: Callable[[str], str] = lambda text: text
    ) -> None:
        """`reveal` gives the likely text of a partly unknown program name."""
        self._own = own
        self._reveal = reveal

    @cached_property
    def _by_name(self) -> dict[str, Tool]:
        return _built_in_by_name() | _by_name(self._own)

    def program_name(self, text: str) -> str:
        name = paths.name(self._reveal(text)).lower().removesuffix(".exe")
        if name in self._by_name or name.endswith(_SCRIPT_SUFFIXES):
            return name
        if _COMPILER.fullmatch(name):
            return "cc"
        return _VERSION_SUFFIX.sub("", name)

    def effects(self, argv: Sequence[str], working: str, in_shell: bool = False) -> list[Effect]:
        """`in_shell` is for build steps, whose words the build tool hands to a shell."""
        if in_shell:
            return list(self._shell_effects(argv, working))
        return list(self._program_effects(_words(enumerate(argv)), working))

    def changing_output(self, argv: Sequence[str]) -> ChangingOutput | None:
        """The value that a command prints, if that changes by itself."""
        if len(argv) > 2 and argv[1] == "-c" and (output := _python_output(argv[2])):
            return output
        for words in filter(None, self._programs_in(argv)):
            tool, _, args = self._look_up(words)
            texts = texts_of(args)
            if tool and tool.yields and not _any_matches(tool.unless, texts):
                return ChangingOutput(tool.yields, texts)
        return None

    def _programs_in(self, argv: Sequence[str]) -> list[list[Word]]:
        is_shell = len(argv) > 2 and self.program_name(argv[0]) in _SHELLS
        if is_shell and argv[1].lower() in ("-c", "/c"):
            code = shell.split(" ".join(argv[2:]))
            return [_words(command.words) for command in shell.simple_commands(code)]
        return [_words(enumerate(argv))]

    def _look_up(self, words: list[Word]) -> _Call:
        name = self.program_name(words[0].text)
        args = words[1:]
        if name == "git":
            args = _from_git_subcommand(args)
        for count in (2, 1):
            subcommand = texts_of(args[:count])
            whole_name = " ".join([name, *subcommand]).lower()
            tool = self._by_name.get(whole_name)
            if tool and len(args) >= count and _has_options_of(tool, subcommand):
                return _Call(tool, whole_name, args[count:])
        return _Call(self._by_name.get(name), name, args)

    def _shell_effects(self, argv: Sequence[str], working: str) -> Iterator[Effect]:
        # `test -f x || ...` and `cmp a b || cp a b` are guards.
        has_test = "if" in argv or "test" in argv[:1] or "[" in argv[:1]
        for command in shell.simple_commands(argv):
            words = _words(command.words)
            if len(words) > 1 and words[0].text == "cd":
                working = resolve(working, words[-1].text)
                continue
            effects = list(self._program_effects(words, working))
            for sign, index, target in command.redirects:
                action = _redirect_action(sign)
                line = " ".join(argv)
                effects.append(
                    Effect(action, target, working, index, content=line, tool="redirect")
                )
            if has_test or command.conditional:
                effects = [_guarded(effect) for effect in effects]
            yield from effects

    def _program_effects(self, words: list[Word], working: str, depth: int = 0) -> Iterable[Effect]:
        while words and _BEFORE_PROGRAM.match(words[0].text):
            words = words[1:]
        if not words or depth > _MOST_WRAPPERS:
            return ()
        call = self._look_up(words)
        texts = texts_of(call.args)
        if call.name == "env":
            return self._program_effects(call.args, working, depth + 1)
        if call.name.partition(" ")[0] == "git":
            working = _git_folder(words, len(call.args), working)
        if call.name == "cmake":
            if texts[:2] in (["-E", "env"], ["-E", "time"]):
                return self._program_effects(call.args[2:], working, depth + 1)
            if texts[:2] == ["-E", "chdir"] and len(texts) > 2:
                return self._program_effects(call.args[3:], resolve(working, texts[2]), depth + 1)
            if "-P" in texts[:-1]:
                script = texts[texts.index("-P") + 1]
                return [Effect(Action.RUN_CMAKE, script, working, argv=tuple(texts), tool="cmake")]
        return self._unwrapped_effects(words, call, working)

    def _unwrapped_effects(self, words: list[Word], call: _Call, working: str) -> Iterator[Effect]:
        tool, name, args = call
        if name in _SHELLS and len(args) > 1 and _SHELL_CODE_OPTION.fullmatch(args[0].text):
            code = shell.split(" ".join(texts_of(args[1:])))
            for effect in self._shell_effects(code, working):
                yield replace(effect, index=None)
        elif tool and (name not in _INTERPRETERS or _edits_in_place(tool, args)):
            program = words[0].text
            if "/" in program:
                yield Effect(Action.READ, program, working, tool=name)
            yield from KnownCall(tool, name, args, working).effects()
        else:
            yield from self._script_effects(words, name, working)

    def _script_effects(self, words: list[Word], name: str, working: str) -> Iterator[Effect]:
        script = words[0].text
        args = words[1:]
        if _is_interpreter(name, args):
            script, args = _script_and_its_args(args)
            if script:
                name = self.program_name(script)
        if script and (tool := self._by_name.get(name)):
            yield Effect(Action.READ, script, working, tool=name)
            yield from KnownCall(tool, name, args, working).effects()
            return
        argv = tuple(texts_of(words))
        yield Effect(Action.RUN, script, working, tool=name, argv=argv)
        yield from _guessed_effects(name, args, working, may_write=not is_query(argv))


def read_copy(program: str, args: Sequence[str]) -> CopyLine | None:
    """`program` is as an effect names it. None if only the project's own settings know it."""
    tool = _built_in_by_name().get(program)
    return copy_line(tool, _words(enumerate(args))) if tool else None


def shifted(effects: list[Effect], start: int) -> list[Effect]:
    """The effects of a command line that begins at this index of a CMake command's arguments."""
    return [
        effect if effect.index is None else replace(effect, index=effect.index + start)
        for effect in effects
    ]


def is_query(argv: Sequence[str]) -> bool:
    """A generator that is only asked what it would write."""
    for arg, following in pairwise([*argv, "-"]):
        has_value = arg in ("--list", "--version") and not following.startswith("-")
        if _QUERY_OPTION.fullmatch(arg) and not has_value:
            return True
    return False


def _words(numbered: Iterable[tuple[int, str]]) -> list[Word]:
    return [Word(position, text) for position, text in numbered]


def _has_options_of(tool: Tool, subcommand: list[str]) -> bool:
    """Names are matched in any case, but `install -D` is not `install -d`."""
    options = {word for word in subcommand if word.startswith("-")}
    return any(options.issubset(name.split()) for name in tool.names)


def _any_matches(patterns: Sequence[str], texts: list[str]) -> bool:
    return any(re.fullmatch(pattern, text) for pattern in patterns for text in texts)


def _from_git_subcommand(args: list[Word]) -> list[Word]:
    while args and args[0].text.startswith("-"):
        args = args[2:] if args[0].text in _GIT_OPTIONS_WITH_VALUE else args[1:]
    return args


def _git_folder(words: list[Word], own_count: int, working: str) -> str:
    """Only a -C before the subcommand's own arguments names a folder."""
    for option, value in pairwise(texts_of(words[: len(words) - own_count])):
        if option == "-C":
            working = resolve(working, value)
    return working


def _edits_in_place(tool: Tool, args: list[Word]) -> bool:
    """The options after an interpreter's script are the script's."""
    own = takewhile(lambda arg: not arg.text.endswith(_SCRIPT_SUFFIXES), args)
    return has_option(tool, list(own), tool.in_place)


def _redirect_action(sign: str) -> Action:
    if sign == "<":
        return Action.READ
    return Action.APPEND if sign.endswith(">>") else Action.WRITE


def _guarded(effect: Effect) -> Effect:
    return replace(effect, action=Action.UPDATE) if effect.action in RENEWS else effect


def _python_output(code: str) -> ChangingOutput | None:
    call = _CHANGING_PYTHON_CALL.search(code)
    if not call or (call[0] == "time.strftime(" and _GIVEN_TIME.search(code)):
        return None
    kind = Volatility.RANDOM if call["random"] else Volatility.CLOCK
    return ChangingOutput(kind, ["+" + _time_format_in(code)])  # as `date` would take it


def _time_format_in(code: str) -> str:
    if fields := re.findall(r"%\w", code):
        return "".join(fields)
    if ".year" in code:
        return "%Y"
    return "%d" if "date.today" in code else ""


def _is_interpreter(name: str, args: list[Word]) -> bool:
    if name in _INTERPRETERS:
        return True
    is_unknown = name[:1] >= UNKNOWN
    return is_unknown and bool(args) and args[0].text.endswith(_SCRIPT_SUFFIXES)


def _script_and_its_args(args: list[Word]) -> tuple[str, list[Word]]:
    """The script is empty where the interpreter runs a module, or code from the command line."""
    has_file = True
    for index, arg in enumerate(args):
        if not arg.text.startswith("-"):
            script = arg.text if has_file else ""
            return script, args[index + 1 :]
        if arg.text in ("-c", "-e", "-m"):
            has_file = False
    return "", []


def _guessed_effects(
    name: str, args: list[Word], working: str, *, may_write: bool
) -> Iterator[Effect]:
    previous = ""
    for index, text in args:
        joined = _OPTION_AND_VALUE.fullmatch(text)
        option = joined[1] if joined else previous
        value = joined[2] if joined else text
        previous = text
        if not value or value.startswith("-"):
            continue
        if may_write and _OUTPUT_OPTION.fullmatch(option):
            is_folder = not paths.suffix(value)
            yield Effect(
                Action.WRITE, value, working, index, folder=is_folder, tool=name, guessed=True
            )
        elif _looks_like_path(value):
            yield Effect(Action.MENTION, value, working, index, tool=name)


def _looks_like_path(text: str) -> bool:
    if "://" in text or "\n" in text:
        return False
    return "/" in text or "." in text[1:] or text[:1] >= UNKNOWN
