"""What a generator uses besides the files that its command line names. Judged from its script, and warily."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from buildguard.analysis.model.actions import WRITES, Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.common.regexes import possessive
from buildguard.fixes.index import USES, Index

_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., ]+)", re.M)
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]*\w")
_REMARK = possessive(r'\A(?:#.*\n|\s)*+"""(?s:.*?)"""|^[ \t]*#.*', re.M)
_SURROUNDINGS = re.compile(
    r"\b(?:i?glob|rglob|GLOB|GLOB_RECURSE|listdir|scandir|iterdir|os\.walk|opendir|readdir\w*|subprocess|popen|environ"
    r"|getenv|os\.system|git|hg|svn|datetime|strftime|urlopen)\b|\$ENV\{|/\*\.\w|\bfind +[\"$.]|\$\((?:date|ls)\b"
)
_ASKS_THE_WORLD = frozenset(
    {"git", "hg", "svn", "svnversion", "date", "find", "ls", "curl", "wget", "make"}
)


@dataclass
class Needs:
    files: list[str] = field(default_factory=list)
    text: str = ""  # of its scripts
    unlisted: str = ""  # why no list of files can say when it has to run
    unread: str = ""  # a program whose code is not at hand


def _modules(index: Index, script: str, text: str) -> Iterator[str]:
    for package, names in _IMPORT.findall(text) if script.endswith(".py") else ():
        parts = [name.split()[0] for name in names.split(",") if name.strip()]
        for name in (package, *(f"{package}.{part}" for part in parts)) if package else parts:
            stem = f"{paths.parent(script)}/{name.strip('.').replace('.', '/')}"
            yield from filter(index.tree.is_file, (f"{stem}.py", f"{stem}/__init__.py"))


def _named_files(index: Index, text: str, folders: set[str]) -> Iterator[str]:
    for name in dict.fromkeys(_FILE_NAME.findall(text)):
        if "." in name or (name.isupper() and re.search(rf"[\"'/]{name}[\"']", text)):
            found = index.files_named.get(name, [])
            # Of several files with one name, those whose folder the script names too, or that are beside it.
            near = (
                p
                for p in found
                if paths.parent(p) in folders or paths.name(paths.parent(p)) in text
            )
            yield from list(near) or found if len(found) > 1 else found


def needs_of(index: Index, events: Sequence[Event], lines: Sequence[Sequence[str]]) -> Needs:
    model, tree, needs = index.model, index.tree, Needs()
    own = {event.path for event in events if event.action in WRITES}
    own |= {path for path, event in index.project.generators.outputs.items() if event in events}
    texts = []
    for event in events:
        path = event.path if event.action in USES else event.source
        if event.action is Action.LIST or (path not in own and tree.is_folder(path)):
            needs.unlisted = f"it reads the folder {model.show(path or event.path)}"
        elif (
            path and path not in own and (tree.is_file(path) or path in index.project.build.written)
        ):
            needs.files.append(path)
        elif path and path not in own and event.action is not Action.RUN:
            if path in index.project.build.declared or path in index.project.generators.outputs:
                needs.files.append(path)
            elif event.job and path in event.job.depends:
                continue
            elif not is_known(path) or (
                path != BUILD and event.action is Action.READ and path.startswith(BUILD)
            ):
                needs.unlisted = f"it reads {model.show(path)}, which the analysis cannot place"
        if event.action is Action.RUN:
            scripts = [event.path] if tree.is_file(event.path) else []
            for script in scripts:  # grows with the modules that they import
                texts.append(_REMARK.sub("", tree.text(script)))
                scripts += [
                    path for path in _modules(index, script, texts[-1]) if path not in scripts
                ]
            needs.files += scripts
            if not scripts and any(word in ("-c", "-e") for word in event.effect.argv):
                texts.append(" ".join(event.effect.argv))
            elif not scripts and not model.target(event.effect.argv[0].rpartition("/")[2]):
                needs.unread = model.show(event.effect.tool)
    needs.text = "\n".join(texts)
    outputs = {paths.name(path) for path in own}
    folders = {
        place
        for e in events
        if e.action is Action.RUN
        for place in (e.effect.base, paths.parent(e.path))
    }
    named = [
        path for path in _named_files(index, needs.text, folders) if paths.name(path) not in outputs
    ]
    needs.files = list(dict.fromkeys([*needs.files, *named]))
    programs = {
        paths.name(model.holes.show(line[0])).lower()
        for line in lines
        if line and "-E" not in line[1:2]
    }
    asked = [
        name
        for name in _ASKS_THE_WORLD
        if name in programs or f"${{{name}_executable}}" in programs
    ]
    if found := asked or _SURROUNDINGS.findall(needs.text):
        needs.unlisted = f"it uses `{min(found).strip()}`"
    return needs
