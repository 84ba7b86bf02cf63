"""What a command line does to files, from `rules/tools.yaml` and, for other programs, from the look of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from buildguard.analysis.model.actions import RENEWS, Action, Effect, resolve
from buildguard.analysis.model.values import UNKNOWN
from buildguard.common import paths
from buildguard.config import catalog
from buildguard.config.tool_entry import Tool
from buildguard.syntax import shell

_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "cmd"})
_INTERPRETERS = _SHELLS | {
    "python",
    "py",
    "perl",
    "ruby",
    "node",
    "lua",
    "luajit",
    "tclsh",
    "php",
    "pwsh",
    "powershell",
}
_OUTPUT_OPTION = re.compile(
    r"-o|--?(?:[\w-]{0,60}[-_])?(?:out|output|outfile|outdir|outputdir|dest|destination|dst)(?:[-_]?(?:file|dir|directory|path"
    r"|folder|header|source|name|root|h|c|cpp)){0,4}",
    re.I,
)
_CHANGING_CALL = re.compile(
    r"time\.(?:time(?:_ns)?|now|utcnow|strftime)\(|date\.today\(|(?P<random>uuid[14]\(|random\.)"
)
_QUERY_OPTION = re.compile(
    r"--(?:list(?:[-_](?!file)[\w-]+)?|dry[-_]run|print[-_](?:out|dep|file|gen)[\w-]*|help|version)"
)
_SPLIT_OPTION = re.compile(r"(-[\w-]+|[A-Za-z_]\w*)=(.*)", re.S)
_OPERANDS = {
    "inputs": Action.READ,
    "outputs": Action.WRITE,
    "touched": Action.TOUCH,
    "removed": Action.REMOVE,
    "folders": Action.MAKE_FOLDER,
    "unknown": Action.MENTION,
}
_COPIES = {
    "copy": Action.COPY,
    "update": Action.UPDATE,
    "move": Action.RENAME,
    "link": Action.MIRROR,
}

Words = list[tuple[int, str]]


@cache
def _built_in() -> list[Tool]:
    return [Tool(**entry) for entry in catalog.load("tools")]


def is_query(argv: Sequence[str]) -> bool:
    """A generator that is only asked what it would write."""
    for arg, following in zip(argv, [*argv[1:], "-"], strict=False):
        if _QUERY_OPTION.fullmatch(arg) and (
            following.startswith("-") or arg not in ("--list", "--version")
        ):
            return True
    return False


def _looks_like_path(text: str) -> bool:
    return (
        ("/" in text or "." in text[1:] or text[:1] >= UNKNOWN)
        and "://" not in text
        and "\n" not in text
    )


def _has_option(args: Words, options: Sequence[str]) -> bool:
    """Also inside a cluster such as `-pi`, and before a glued value such as `-i.bak`."""
    for _, arg in args:
        letters = re.match(r"-([a-zA-Z]{1,4})(?![a-zA-Z])", arg)
        if any(
            arg == o or arg.startswith(o + "=") or (letters and len(o) == 2 and o[1] in letters[1])
            for o in options
        ):
            return True
    return False


class Tools:
    def __init__(
        self, own: Sequence[Tool] = (), reveal: Callable[[str], str] = lambda text: text
    ) -> None:
        """`reveal` gives the likely text of a partly unknown program name."""
        self._own, self._reveal = own, reveal

    @cached_property
    def _by_name(self) -> dict[str, Tool]:
        return {name.lower(): tool for tool in (*_built_in(), *self._own) for name in tool.names}

    def program_name(self, text: str) -> str:
        name = paths.name(self._reveal(text)).lower().removesuffix(".exe")
        if name in self._by_name or name.endswith((".py", ".sh", ".pl")):
            return name
        if re.fullmatch(r"(.*-)?(gcc|g\+\+|clang|clang\+\+)(-[\d.]+)?", name):
            return "cc"
        return re.sub(r"(?<=[a-z])[\d.]+$", "", name)

    def effects(self, argv: Sequence[str], working: str, in_shell: bool = False) -> list[Effect]:
        """`in_shell` is for build steps, whose words the build tool hands to a shell."""
        if not in_shell:
            return list(self._program(list(enumerate(argv)), working))
        found = []
        for words, redirects, conditional in shell.simple_commands(argv):
            if len(words) > 1 and words[0][1] == "cd":
                working = resolve(working, words[-1][1])
                continue
            effects = list(self._program(words, working))
            for sign, index, target in redirects:
                action = (
                    Action.READ
                    if sign == "<"
                    else Action.APPEND
                    if sign.endswith(">>")
                    else Action.WRITE
                )
                effects.append(
                    Effect(action, target, working, index, content=" ".join(argv), tool="redirect")
                )
            # `test -f x || ...` and `cmp a b || cp a b` are guards.
            guarded = conditional or "if" in argv or "test" in argv[:1] or "[" in argv[:1]
            found += [
                replace(e, action=Action.UPDATE) if guarded and e.action in RENEWS else e
                for e in effects
            ]
        return found

    def yields(self, argv: Sequence[str]) -> tuple[str, Sequence[str]]:
        """The kind of changing value that a command prints, if any, and the words that decide it."""
        words = list(enumerate(argv))
        if len(argv) > 2 and argv[1] == "-c" and (python := _CHANGING_CALL.search(argv[2])):
            implied = "%Y" if ".year" in argv[2] else "%d" * ("date.today" in argv[2])
            return "random" if python["random"] else "clock", [
                "+" + ("".join(re.findall(r"%\w", argv[2])) or implied)
            ]
        if (
            len(argv) > 2
            and self.program_name(argv[0]) in _SHELLS
            and argv[1].lower() in ("-c", "/c")
        ):
            calls = [call.words for call in shell.simple_commands(shell.split(" ".join(argv[2:])))]
        else:
            calls = [words]
        for call in filter(None, calls):
            tool, _, args = self._lookup(call)
            texts = [text for _, text in args]
            if (
                tool
                and tool.yields
                and not any(re.fullmatch(p, text) for p in tool.unless for text in texts)
            ):
                return tool.yields, texts
        return "", ()

    def _lookup(self, words: Words) -> tuple[Tool | None, str, Words]:
        name, args = self.program_name(words[0][1]), words[1:]
        if name == "git":
            while args and args[0][1].startswith("-"):
                args = args[2 if args[0][1] in ("-C", "-c", "--git-dir", "--work-tree") else 1 :]
        for count in (2, 1):
            longer = " ".join([name, *(text for _, text in args[:count])]).lower()
            if len(args) >= count and longer in self._by_name:
                return self._by_name[longer], longer, args[count:]
        return self._by_name.get(name), name, args

    def _program(self, words: Words, working: str, depth: int = 0) -> Iterator[Effect]:
        while words and re.match(r"[A-Za-z_]\w*=|--unset=|(then|else|do)$", words[0][1]):
            words = words[1:]
        if not words or depth > 8:
            return
        tool, name, args = self._lookup(words)
        texts = [text for _, text in args]
        if name == "env" or (name == "cmake" and texts[:2] in (["-E", "env"], ["-E", "time"])):
            yield from self._program(args if name == "env" else args[2:], working, depth + 1)
        elif name == "cmake" and texts[:2] == ["-E", "chdir"] and len(args) > 2:
            yield from self._program(args[3:], resolve(working, texts[2]), depth + 1)
        elif name == "cmake" and "-P" in texts[:-1]:
            yield Effect(
                Action.RUN_CMAKE,
                texts[texts.index("-P") + 1],
                working,
                argv=tuple(texts),
                tool=name,
            )
        elif name in _SHELLS and len(texts) > 1 and re.fullmatch(r"-\w*c|/[cC]", texts[0]):
            inner = self.effects(shell.split(" ".join(texts[1:])), working, in_shell=True)
            yield from (replace(effect, index=None) for effect in inner)
        elif tool and (name not in _INTERPRETERS or _has_option(args, tool.in_place)):
            if "/" in words[0][1]:
                yield Effect(Action.READ, words[0][1], working, tool=name)
            yield from self._known(tool, name, args, working)
        else:
            yield from self._script(words, name, working)

    def _script(self, words: Words, name: str, working: str) -> Iterator[Effect]:
        script, args = words[0][1], words[1:]
        argv = tuple(text for _, text in words)
        if name in _INTERPRETERS or (
            name[:1] >= UNKNOWN and args and args[0][1].endswith((".py", ".pl", ".sh"))
        ):
            options = next(
                (i for i, (_, text) in enumerate(args) if not text.startswith("-")), len(args)
            )
            inline = any(text in ("-c", "-e", "-m") for _, text in args[:options])
            script = "" if inline or options == len(args) else args[options][1]
            name = self.program_name(args[options][1]) if script else name
            args = args[options + 1 :]
        if tool := self._by_name.get(name) if script else None:
            yield Effect(Action.READ, script, working, tool=name)
            yield from self._known(tool, name, args, working)
            return
        yield Effect(Action.RUN, script, working, tool=name, argv=argv)
        previous, query = "", is_query(argv)
        for index, text in args:
            joined = _SPLIT_OPTION.fullmatch(text)
            option, value = (joined[1], joined[2]) if joined else (previous, text)
            previous = text
            if not value or value.startswith("-"):
                continue
            if _OUTPUT_OPTION.fullmatch(option) and not query:
                yield Effect(
                    Action.WRITE,
                    value,
                    working,
                    index,
                    folder=not paths.suffix(value),
                    tool=name,
                    guessed=True,
                )
            elif _looks_like_path(value):
                yield Effect(Action.MENTION, value, working, index, tool=name)

    def _known(self, tool: Tool, name: str, args: Words, working: str) -> Iterator[Effect]:
        keeps = tool.keeps_unchanged or _has_option(args, tool.keeping)
        write = Action.UPDATE if keeps else Action.WRITE
        if tool.opaque:
            yield Effect(
                Action.RUN, "", working, tool=name, argv=(name, *(text for _, text in args))
            )
        yield from (
            Effect(write, path, working, folder=not paths.suffix(path), tool=name)
            for path in tool.writes
        )
        valued = (*tool.inputs, *tool.outputs, *tool.output_folders, *tool.values, *tool.program)
        operands: Words = []
        remaining = iter(args)
        for index, text in remaining:
            option = next((o for o in valued if text == o or text.startswith(o + "=")), None)
            option = option or next((o for o in valued if len(o) == 2 and text.startswith(o)), None)
            if option is None:
                if not text.startswith("-"):
                    operands.append((index, text))
                continue
            index, value = (
                next(remaining, (index, ""))
                if text == option
                else (index, text[len(option) :].lstrip("="))
            )
            if value and option in tool.inputs:
                yield Effect(Action.READ, value, working, index, tool=name)
            elif value not in ("", "-", "/dev/null") and option in (
                *tool.outputs,
                *tool.output_folders,
            ):
                value = re.sub(r"^[\w=,]{2,}:", "", value)  # protoc's `--cpp_out=lite:folder`
                yield Effect(
                    write, value, working, index, folder=option in tool.output_folders, tool=name
                )
        if tool.program and not _has_option(args, tool.program):
            operands = operands[1:] if operands and operands[0][1] else operands[2:]
        operands = [operand for operand in operands if operand[1]]
        if _has_option(args, tool.in_place):
            yield from (
                Effect(Action.EDIT, text, working, index, tool=name) for index, text in operands
            )
        elif tool.operands in _COPIES and len(operands) > 1:
            action = Action.MIRROR if keeps else _COPIES[tool.operands]
            yield from _copies(action, tool.recursive, name, operands, working)
        elif tool.operands in _OPERANDS or tool.operands == "input-output":
            for position, (index, text) in enumerate(operands):
                action = _OPERANDS.get(tool.operands, Action.WRITE if position else Action.READ)
                action = write if action is Action.WRITE else action
                yield Effect(action, text, working, index, folder=tool.recursive, tool=name)


def _copies(
    action: Action, recursive: bool, name: str, operands: Words, working: str
) -> Iterator[Effect]:
    *sources, (index, destination) = operands
    for _, source in sources:
        origin = resolve(working, source)
        into = (
            len(sources) > 1
            or destination.endswith("/")
            or (paths.suffix(source) and not paths.suffix(destination))
        )
        if into and not recursive:
            yield Effect(
                action, f"{destination}/{paths.name(origin)}", working, source=origin, tool=name
            )
        else:
            folder = recursive or not paths.suffix(source)
            yield Effect(
                action, destination, working, index, source=origin, folder=folder, tool=name
            )
