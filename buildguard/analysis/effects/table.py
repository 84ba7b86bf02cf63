"""What each CMake command does to files. The linter feeds it evaluated text, and the audit feeds it CMake's trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from buildguard.analysis.effects.tools import Tools
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.common import paths
from buildguard.syntax.cmake_regex import Undecided, regex
from buildguard.syntax.keywords import EXECUTE_PROCESS, Keywords, words

KEEP_TIMESTAMPS = "keep_timestamps_begin"
_COPY = words(
    "DESTINATION FILE_PERMISSIONS DIRECTORY_PERMISSIONS NO_SOURCE_PERMISSIONS USE_SOURCE_PERMISSIONS "
    "FOLLOW_SYMLINK_CHAIN FILES_MATCHING PATTERN REGEX EXCLUDE PERMISSIONS"
)
_GENERATE = words(
    "OUTPUT INPUT CONTENT CONDITION TARGET NEWLINE_STYLE ESCAPE_QUOTES @ONLY FILE_PERMISSIONS"
)
_ARCHIVE = words("INPUT DESTINATION PATTERNS LIST_ONLY VERBOSE TOUCH")
READ_MODES = words(
    "READ STRINGS TIMESTAMP SIZE MD5 SHA1 SHA224 SHA256 SHA384 SHA512 SHA3_224 SHA3_256 SHA3_384 SHA3_512"
)


@dataclass(frozen=True)
class Context:
    source: str
    binary: str
    working: str  # of the cmake process
    tools: Tools


def _file(args: list[str], at: Context) -> Iterator[Effect]:
    mode = args[0]
    if mode in ("WRITE", "APPEND"):
        yield Effect(Action[mode], args[1], at.source, 1, content="".join(args[2:]))
    elif mode in READ_MODES:
        yield Effect(Action.READ, args[1], at.source, 1)
    elif mode in ("TOUCH", "TOUCH_NOCREATE", "REMOVE", "REMOVE_RECURSE", "MAKE_DIRECTORY"):
        action = {"T": Action.TOUCH, "R": Action.REMOVE, "M": Action.MAKE_FOLDER}[mode[0]]
        for index, path in enumerate(args[1:], 1):
            if path:
                yield Effect(action, path, at.source, index, folder=mode == "REMOVE_RECURSE")
    elif mode in ("COPY_FILE", "RENAME", "CREATE_LINK"):
        action = (
            Action.RENAME
            if mode == "RENAME"
            else Action.MIRROR
            if mode == "CREATE_LINK"
            else Action.COPY
        )
        if "ONLY_IF_DIFFERENT" in args or "NO_REPLACE" in args:
            action = Action.UPDATE
        base = at.source if mode == "RENAME" else at.working
        yield Effect(action, args[2], base, 2, source=resolve(base, args[1]))
    elif mode in ("COPY", "INSTALL"):
        keywords = Keywords(args[1:], _COPY)
        filters = tuple(args[1 + len(keywords.all("")) :])
        for source in keywords.all(""):
            inside = "" if source.endswith(("/", "/.")) else "/" + paths.name(source)
            destination = keywords.all("DESTINATION")[0] + inside
            origin = resolve(at.source, source)
            yield Effect(
                Action.MIRROR, destination, at.binary, source=origin, folder=True, argv=filters
            )
    elif mode in ("GENERATE", "CONFIGURE"):
        keywords = Keywords(args, _GENERATE)
        output, template = keywords.each("OUTPUT")[0], keywords.one("INPUT")
        source = template and resolve(at.source, template)
        content = "".join(keywords.all("CONTENT"))
        yield Effect(
            Action.UPDATE, output.values[0], at.binary, output.start, source=source, content=content
        )
    elif mode == "DOWNLOAD" and not args[2].isupper():
        checked = "EXPECTED_HASH" in args or "EXPECTED_MD5" in args
        yield Effect(
            Action.UPDATE if checked else Action.WRITE, args[2], at.binary, 2, content=args[1]
        )
    elif mode == "ARCHIVE_EXTRACT" and "LIST_ONLY" not in args:
        action = Action.WRITE if "TOUCH" in args else Action.UPDATE
        yield Effect(
            action, Keywords(args, _ARCHIVE).one("DESTINATION", "."), at.binary, folder=True
        )


def is_copied(effect: Effect, path: str) -> bool:
    """Whether a file passes the PATTERN and REGEX options of file(COPY)."""
    words, matched = effect.argv, False
    for at, word in enumerate(words[:-1]):
        if word in ("PATTERN", "REGEX"):
            excluding = words[at + 2 : at + 3] == ("EXCLUDE",)
            names = (
                path,
                *(p for p in paths.parents(path) if excluding and len(p) > len(effect.source)),
            )
            if any(_matches(word, words[at + 1], name) for name in names):
                if excluding:
                    return False
                matched = True
    return matched or "FILES_MATCHING" not in words


def _matches(kind: str, pattern: str, path: str) -> bool:
    try:
        found = (
            regex(pattern, path).search(path)
            if kind == "REGEX"
            else paths.glob_pattern(f"**/{pattern}").match(path)
        )
    except Undecided:
        return False
    return bool(found)


def _configure_file(args: list[str], at: Context) -> Iterator[Effect]:
    yield Effect(Action.UPDATE, args[1], at.binary, 1, source=resolve(at.source, args[0]))


def _write_file(args: list[str], at: Context) -> Iterator[Effect]:
    content = "".join(arg for arg in args[1:] if arg != "APPEND") + "\n"
    yield Effect(
        Action.APPEND if "APPEND" in args[1:] else Action.WRITE,
        args[0],
        at.working,
        0,
        content=content,
    )


def _execute_process(args: list[str], at: Context) -> Iterator[Effect]:
    keywords = Keywords(args, EXECUTE_PROCESS)
    working = resolve(at.working, keywords.one("WORKING_DIRECTORY", "."))
    for command in keywords.each("COMMAND"):
        for effect in at.tools.effects(command.values, working):
            yield (
                effect
                if effect.index is None
                else replace(effect, index=effect.index + command.start)
            )
    for section in keywords.each("INPUT_FILE", "OUTPUT_FILE", "ERROR_FILE"):
        action = Action.READ if section.keyword == "INPUT_FILE" else Action.WRITE
        if section.values and section.values[0] not in ("/dev/null", "NUL"):
            yield Effect(action, section.values[0], working, section.start, tool=section.keyword)


def _exec_program(args: list[str], at: Context) -> Iterator[Effect]:
    keywords = Keywords(args, words("ARGS OUTPUT_VARIABLE RETURN_VALUE"))
    program, *folder = keywords.all("")
    line = " ".join([program, *keywords.all("ARGS")])
    yield from at.tools.effects(
        ["sh", "-c", line], resolve(at.working, folder[0] if folder else ".")
    )


def _keep_timestamps(args: list[str], at: Context) -> Iterator[Effect]:
    yield from (Effect(Action.PRESERVE, pattern, at.source) for pattern in args)


TABLE: dict[str, Callable[[list[str], Context], Iterator[Effect]]] = {
    "file": _file,
    "configure_file": _configure_file,
    "write_file": _write_file,
    "execute_process": _execute_process,
    "exec_program": _exec_program,
    KEEP_TIMESTAMPS: _keep_timestamps,
}


def effects_of(name: str, args: list[str], context: Context) -> list[Effect]:
    try:
        return list(TABLE[name](args, context))
    except (IndexError, ValueError):  # too few arguments: CMake would stop here
        return []
