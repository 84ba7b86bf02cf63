"""What each CMake command does to files.

The linter feeds it evaluated text, and the audit feeds it CMake's trace.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from buildguard.analysis.effects.tools import Tools, shifted
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.common import paths
from buildguard.syntax.cmake_regex import Undecided, regex
from buildguard.syntax.keywords import EXECUTE_PROCESS, Keywords, words

KEEP_TIMESTAMPS = "keep_timestamps_begin"
READ_MODES = words(
    "READ STRINGS TIMESTAMP SIZE MD5 SHA1 SHA224 SHA256 SHA384 SHA512 "
    "SHA3_224 SHA3_256 SHA3_384 SHA3_512"
)
_COPY_KEYWORDS = words(
    "DESTINATION FILE_PERMISSIONS DIRECTORY_PERMISSIONS NO_SOURCE_PERMISSIONS "
    "USE_SOURCE_PERMISSIONS FOLLOW_SYMLINK_CHAIN FILES_MATCHING PATTERN REGEX EXCLUDE PERMISSIONS"
)
_GENERATE_KEYWORDS = words(
    "OUTPUT INPUT CONTENT CONDITION TARGET NEWLINE_STYLE ESCAPE_QUOTES @ONLY FILE_PERMISSIONS"
)
_ARCHIVE_KEYWORDS = words(
    "INPUT DESTINATION PATTERNS PATTERNS_EXCLUDE ENCODING LIST_ONLY VERBOSE TOUCH"
)
_EXEC_PROGRAM_KEYWORDS = words("ARGS OUTPUT_VARIABLE RETURN_VALUE")
_ACTION_ON_EACH_PATH = {
    "TOUCH": Action.TOUCH,
    "TOUCH_NOCREATE": Action.TOUCH,
    "REMOVE": Action.REMOVE,
    "REMOVE_RECURSE": Action.REMOVE,
    "MAKE_DIRECTORY": Action.MAKE_FOLDER,
}
_ACTION_ON_SECOND_PATH = {
    "COPY_FILE": Action.COPY,
    "RENAME": Action.RENAME,
    "CREATE_LINK": Action.MIRROR,
}


@dataclass(frozen=True)
class Context:
    source: str
    binary: str
    working: str  # of the cmake process
    tools: Tools


_Describer: TypeAlias = Callable[[list[str], Context], Iterator[Effect]]


def _file_write(args: list[str], context: Context) -> Iterator[Effect]:
    action = Action.APPEND if args[0] == "APPEND" else Action.WRITE
    yield Effect(action, args[1], context.source, index=1, content="".join(args[2:]))


def _file_read(args: list[str], context: Context) -> Iterator[Effect]:
    yield Effect(Action.READ, args[1], context.source, index=1)


def _file_on_each_path(args: list[str], context: Context) -> Iterator[Effect]:
    mode = args[0]
    action = _ACTION_ON_EACH_PATH[mode]
    for index, path in enumerate(args[1:], 1):
        if path:
            yield Effect(action, path, context.source, index, folder=mode == "REMOVE_RECURSE")


def _file_from_path_to_path(args: list[str], context: Context) -> Iterator[Effect]:
    mode, source, destination = args[:3]
    action = _ACTION_ON_SECOND_PATH[mode]
    if "ONLY_IF_DIFFERENT" in args or "NO_REPLACE" in args:
        action = Action.UPDATE
    base = context.source if mode == "RENAME" else context.working
    yield Effect(action, destination, base, index=2, source=resolve(base, source))


def _file_copy(args: list[str], context: Context) -> Iterator[Effect]:
    keywords = Keywords(args[1:], _COPY_KEYWORDS)
    sources = keywords.all("")
    options = tuple(args[1 + len(sources) :])
    for source in sources:
        destination = keywords.all("DESTINATION")[0]
        if not source.endswith(("/", "/.")):
            destination += "/" + paths.name(source)
        yield Effect(
            Action.MIRROR,
            destination,
            context.binary,
            source=resolve(context.source, source),
            folder=True,
            argv=options,
        )


def _file_generate(args: list[str], context: Context) -> Iterator[Effect]:
    keywords = Keywords(args, _GENERATE_KEYWORDS)
    output = keywords.each("OUTPUT")[0]
    template = keywords.one("INPUT")
    yield Effect(
        Action.UPDATE,
        output.values[0],
        context.binary,
        index=output.start,
        source=resolve(context.source, template) if template else "",
        content="".join(keywords.all("CONTENT")),
    )


def _file_download(args: list[str], context: Context) -> Iterator[Effect]:
    url, destination = args[1:3]
    if destination.isupper():  # a keyword, so nothing is saved
        return
    is_checked = "EXPECTED_HASH" in args or "EXPECTED_MD5" in args
    action = Action.UPDATE if is_checked else Action.WRITE
    yield Effect(action, destination, context.binary, index=2, content=url)


def _file_extract(args: list[str], context: Context) -> Iterator[Effect]:
    if "LIST_ONLY" in args:
        return
    action = Action.WRITE if "TOUCH" in args else Action.UPDATE
    keywords = Keywords(args, _ARCHIVE_KEYWORDS)
    for archive in keywords.each("INPUT"):
        yield Effect(Action.READ, archive.values[0], context.source, index=archive.start)
    is_partial = "PATTERNS" in keywords or "PATTERNS_EXCLUDE" in keywords
    renews_all = action is Action.WRITE and not is_partial
    destination = keywords.one("DESTINATION", ".")
    yield Effect(action, destination, context.binary, folder=True, extracts=renews_all)


_FILE_MODES: dict[str, _Describer] = {
    "WRITE": _file_write,
    "APPEND": _file_write,
    "COPY": _file_copy,
    "INSTALL": _file_copy,
    "GENERATE": _file_generate,
    "CONFIGURE": _file_generate,
    "DOWNLOAD": _file_download,
    "ARCHIVE_EXTRACT": _file_extract,
    **dict.fromkeys(READ_MODES, _file_read),
    **dict.fromkeys(_ACTION_ON_EACH_PATH, _file_on_each_path),
    **dict.fromkeys(_ACTION_ON_SECOND_PATH, _file_from_path_to_path),
}


def _file(args: list[str], context: Context) -> Iterator[Effect]:
    if describe := _FILE_MODES.get(args[0]):
        yield from describe(args, context)


def _configure_file(args: list[str], context: Context) -> Iterator[Effect]:
    template = resolve(context.source, args[0])
    yield Effect(Action.UPDATE, args[1], context.binary, index=1, source=template)


def _write_file(args: list[str], context: Context) -> Iterator[Effect]:
    path, *rest = args
    action = Action.APPEND if "APPEND" in rest else Action.WRITE
    content = "".join(arg for arg in rest if arg != "APPEND") + "\n"
    yield Effect(action, path, context.working, index=0, content=content)


def _execute_process(args: list[str], context: Context) -> Iterator[Effect]:
    keywords = Keywords(args, EXECUTE_PROCESS)
    working = resolve(context.working, keywords.one("WORKING_DIRECTORY", "."))
    for command in keywords.each("COMMAND"):
        yield from shifted(context.tools.effects(command.values, working), command.start)
    for stream in keywords.each("INPUT_FILE", "OUTPUT_FILE", "ERROR_FILE"):
        action = Action.READ if stream.keyword == "INPUT_FILE" else Action.WRITE
        if stream.values and stream.values[0] not in ("/dev/null", "NUL"):
            yield Effect(action, stream.values[0], working, stream.start, tool=stream.keyword)


def _exec_program(args: list[str], context: Context) -> Iterator[Effect]:
    keywords = Keywords(args, _EXEC_PROGRAM_KEYWORDS)
    program, *folders = keywords.all("")
    working = resolve(context.working, folders[0] if folders else ".")
    line = " ".join([program, *keywords.all("ARGS")])
    yield from context.tools.effects(["sh", "-c", line], working)


def _keep_timestamps(args: list[str], context: Context) -> Iterator[Effect]:
    for pattern in args:
        yield Effect(Action.PRESERVE, pattern, context.source)


TABLE: dict[str, _Describer] = {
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


def is_copied(effect: Effect, path: str) -> bool:
    """Whether a file passes the PATTERN and REGEX options of file(COPY)."""
    options = () if effect.tool else effect.argv
    is_selected = "FILES_MATCHING" not in options
    for index, keyword in enumerate(options[:-1]):
        if keyword not in ("PATTERN", "REGEX"):
            continue
        pattern = options[index + 1]
        if options[index + 2 : index + 3] == ("EXCLUDE",):
            folders = [folder for folder in paths.parents(path) if len(folder) > len(effect.source)]
            if any(_matches(keyword, pattern, name) for name in (path, *folders)):
                return False
        elif _matches(keyword, pattern, path):
            is_selected = True
    return is_selected


def _matches(keyword: str, pattern: str, path: str) -> bool:
    try:
        if keyword == "REGEX":
            return bool(regex(pattern, path).search(path))
        return bool(paths.glob_pattern(f"**/{pattern}").match(path))
    except Undecided:
        return False
