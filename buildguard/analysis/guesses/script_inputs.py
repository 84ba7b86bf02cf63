"""What the text of a generator script suggests that it reads: modules, files and the world.

A rewrite that misses an input leaves a stale file behind, so most of this errs towards too many.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set

from buildguard.analysis.model.source_tree import Tree
from buildguard.common import paths
from buildguard.common.regexes import possessive

_TOP_LEVEL_IMPORT = re.compile(r"^(?:from|import)[ \t]+(\w+)", re.M)
_ANY_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., ]+)", re.M)
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]*\w")
_DOCSTRING_OR_COMMENT = possessive(r'\A(?:#.*\n|\s)*+"""(?s:.*?)"""|^[ \t]*#.*', re.M)
_ASKS_THE_WORLD = re.compile(
    r"\b(?:i?glob|rglob|GLOB|GLOB_RECURSE|listdir|scandir|iterdir|os\.walk|opendir|readdir\w*"
    r"|subprocess|popen|environ|getenv|os\.system|git|hg|svn|datetime|strftime|urlopen)\b"
    r"|\$ENV\{"  # CMake
    r"|/\*\.\w+|\bfind +[\"$.]|\$\((?:date|ls)\b"  # shell
)
_PROGRAMS_THAT_ASK_THE_WORLD = frozenset(
    {"git", "hg", "svn", "svnversion", "date", "find", "ls", "curl", "wget", "make"}
)


def modules_beside(script: str, text: str) -> list[str]:
    """Where the script's top-level imports would be. Enough for a hint, unlike `all_code`."""
    return [f"{paths.parent(script)}/{name}.py" for name in _TOP_LEVEL_IMPORT.findall(text)]


def all_code(tree: Tree, script: str) -> dict[str, str]:
    """The script and each of the project's modules that it reaches, without their remarks."""
    code: dict[str, str] = {}
    files = [script]
    for path in files:  # grows with the modules that they import
        if path not in code:
            code[path] = _DOCSTRING_OR_COMMENT.sub("", tree.text(path))
            files += _imported_files(tree, path, code[path])
    return code


def _imported_files(tree: Tree, script: str, text: str) -> Iterator[str]:
    if not script.endswith(".py"):
        return
    for module in _imported_modules(text):
        stem = f"{paths.parent(script)}/{module.strip('.').replace('.', '/')}"
        yield from filter(tree.is_file, (f"{stem}.py", f"{stem}/__init__.py"))


def _imported_modules(text: str) -> Iterator[str]:
    """In `from a import b`, both `a` and `a.b` may be modules."""
    for package, imported in _ANY_IMPORT.findall(text):
        names = [item.split()[0] for item in imported.split(",") if item.strip()]
        if package:
            yield package
            yield from (f"{package}.{name}" for name in names)
        else:
            yield from names


def possible_file_names(text: str) -> Iterator[str]:
    """Words with a dot, and the likes of VERSION where they stand in quotes."""
    for word in dict.fromkeys(_FILE_NAME.findall(text)):
        if "." in word or (word.isupper() and re.search(rf"[\"'/]{word}[\"']", text)):
            yield word


def likely_meant(namesakes: Sequence[str], text: str, near: Set[str]) -> Sequence[str]:
    """Of files with one name, those whose folder the script names too, or that are near it."""

    def is_likely(path: str) -> bool:
        folder = paths.parent(path)
        return folder in near or paths.name(folder) in text

    if len(namesakes) < 2:
        return namesakes
    return list(filter(is_likely, namesakes)) or namesakes


def call_to_the_world(programs: Set[str], text: str) -> str:
    """A program or call whose result depends on more than the files that are named, if any."""
    found = [
        name
        for name in _PROGRAMS_THAT_ASK_THE_WORLD
        if name in programs or f"${{{name}_executable}}" in programs
    ]
    return min(found or _ASKS_THE_WORLD.findall(text), default="").strip()
