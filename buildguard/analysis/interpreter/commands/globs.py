"""file(GLOB), over the files that are there and those that the project has written so far."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.commands.filenames import relative
from buildguard.analysis.interpreter.evaluator import Evaluator
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.analysis.model.project_model import BUILD, Event, Glob
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import Hole, is_known
from buildguard.common import paths

_WILDCARD_START = re.compile(r"[*?\[]")
_WILDCARD = re.compile(r"[*?]+|\[.*?\]")
_BEFORE_ENDING = re.compile(r"\A.*[*?\]/]", re.S)
_MOST_STARS = 8


def glob(ev: Evaluator, args: list[str]) -> None:
    mode, output, *rest = args
    base = ""
    words = []
    remaining = iter(ev.holes.spread(rest))
    for arg in remaining:
        if arg == "RELATIVE":
            base = next(remaining, "")
        elif arg == "LIST_DIRECTORIES":
            next(remaining, "")
        elif arg not in ("CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS"):
            words += _patterns(ev, arg)

    is_watched = "CONFIGURE_DEPENDS" in (*ev.holes.spread(rest), *words)
    found = []
    for word in words:
        pattern = resolve(ev.frame.directory.source, word)
        matches = _matches(ev, pattern, recursive=mode == "GLOB_RECURSE")
        if base:
            matches = [relative(ev, path, base) for path in ev.holes.spread(matches)]
        _note_results(ev, pattern, matches, is_watched=is_watched)
        found += matches
    ev.variables.set(output, ";".join(found))


def _patterns(ev: Evaluator, argument: str) -> list[str]:
    """A find module's patterns in unknown folders all come to the same: some unknown files."""
    variants = ev.holes.variants(argument)
    if not ev.find_modules:
        return variants
    return [variant for variant in variants if is_known(variant)] or variants[:1]


def aux_source_directory(ev: Evaluator, args: list[str]) -> None:
    folder = resolve(ev.frame.directory.source, ev.holes.variants(args[0])[0])
    pattern = f"{folder}/*.c*"
    found = _matches(ev, pattern, recursive=False)
    _note_results(ev, pattern, found, is_watched=False)
    output = args[1]
    earlier = ev.variables.find(output)
    ev.variables.set(output, ";".join(filter(None, [earlier, *found])))


def _note_results(ev: Evaluator, pattern: str, results: list[str], *, is_watched: bool) -> None:
    """A known value has no history, so a glob's results are recognised by their spelling."""
    wildcard = _first_wildcard(pattern, ev.tree.root)
    if wildcard is not None:
        folder = paths.parent(pattern[:wildcard])
        origin = Glob(pattern, ev.site(), is_watched, folder)
        ev.globbed.update(dict.fromkeys(results, origin))


def _matches(ev: Evaluator, pattern: str, *, recursive: bool) -> list[str]:
    wildcard = _first_wildcard(pattern, ev.tree.root)
    slash = pattern.rfind("/", 0, wildcard)
    folder = pattern[:slash]
    below = pattern[slash + 1 :]
    if recursive:
        parent, _, name = below.rpartition("/")
        below = f"{parent}/**/{name}".lstrip("/")
    if below.count("*") > _MOST_STARS:
        return [ev.holes.derived()]

    found = _existing(ev, folder, below, recursive=recursive)

    site = ev.site()
    effect = Effect(Action.LIST, folder, "", content=below, folder=recursive)
    ev.model.add(Event(effect, Action.LIST, folder, site, ev.job))
    may_be_generated = paths.is_within(folder, BUILD) or not is_known(folder) or not found
    if may_be_generated and wildcard is not None:
        found.append(_unknown_match(ev, folder, below, site))
    return found


def _existing(ev: Evaluator, folder: str, pattern: str, *, recursive: bool) -> list[str]:
    candidates = _on_disk(ev, folder, pattern, recursive=recursive)
    candidates = [*candidates, *ev.model.written_under.get(folder, ())]
    ev.work += len(candidates) >> 6
    # Most candidates fail this test, which costs much less than to compile and run the pattern.
    ending = _BEFORE_ENDING.sub("", pattern)
    candidates = [path for path in candidates if path.endswith(ending)]
    if not candidates:
        return []
    ev.work += len(candidates) >> 3
    if pattern == f"**/{ending}":
        return sorted({path for path in candidates if paths.name(path) == ending})
    regex = paths.glob_pattern(pattern)
    return sorted({path for path in candidates if regex.match(path, len(folder) + 1)})


def _first_wildcard(pattern: str, root: str) -> int | None:
    """Where it is. The name of the project's own folder holds none, whatever its characters."""
    start = len(root) if paths.is_within(pattern, root) else 0
    match = _WILDCARD_START.search(pattern, start)
    return match.start() if match else None


def _on_disk(ev: Evaluator, folder: str, pattern: str, *, recursive: bool) -> list[str]:
    if not is_known(folder) or not paths.is_within(folder, ev.tree.root):
        return []
    if recursive:
        by_name = _files_below(ev, folder)
        name = paths.name(pattern)
        if not _WILDCARD_START.search(name):
            return by_name.get(name, [])
        return [path for alike in by_name.values() for path in alike]
    found = [folder]
    for _ in pattern.split("/"):
        found = [f"{parent}/{name}" for parent in found for name in ev.tree.listing(parent)]
    return found


def _files_below(ev: Evaluator, folder: str) -> dict[str, list[str]]:
    if folder not in ev.walked:
        by_name = ev.walked[folder] = {}
        for path in ev.tree.walk(folder):
            by_name.setdefault(paths.name(path), []).append(path)
    return ev.walked[folder]


def _unknown_match(ev: Evaluator, folder: str, pattern: str, site: Site) -> str:
    """A program may have put files there whose names we cannot know."""

    def unknown_part(_: re.Match[str]) -> str:
        return ev.holes.add(Hole("glob", f"{folder}/{pattern}", site=site))

    name = _WILDCARD.sub(unknown_part, paths.name(pattern))
    return ev.holes.choice(["", f"{folder}/{name}"])
