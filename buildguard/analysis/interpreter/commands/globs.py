"""file(GLOB), over the files that are there and those that the project has written so far."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.commands.filenames import relative
from buildguard.analysis.interpreter.evaluator import Evaluator
from buildguard.analysis.model.actions import Action, Effect, resolve
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import Hole, is_known
from buildguard.common import paths

_WILDCARD = re.compile(r"[*?\[]")


def _on_disk(ev: Evaluator, folder: str, rest: str, recursive: bool) -> list[str]:
    if not is_known(folder) or not paths.is_within(folder, ev.tree.root):
        return []
    if recursive:
        return list(ev.tree.walk(folder))
    found = [folder]
    for _ in rest.split("/"):
        found = [f"{parent}/{name}" for parent in found for name in ev.tree.listing(parent)]
    return found


def _matches(ev: Evaluator, pattern: str, recursive: bool) -> list[str]:
    wildcard = _WILDCARD.search(
        pattern, len(ev.tree.root) if paths.is_within(pattern, ev.tree.root) else 0
    )
    cut = pattern.rfind("/", 0, wildcard.start() if wildcard else None)
    folder, rest = pattern[:cut], pattern[cut + 1 :]
    if recursive:
        rest = "/**/".join(rest.rpartition("/")[::2]).lstrip("/")
    if rest.count("*") > 8:
        return [ev.holes.derived()]
    regex = paths.glob_pattern(rest)
    candidates = _on_disk(ev, folder, rest, recursive) + list(
        ev.model.written_under.get(folder, ())
    )
    ev.work += len(candidates) >> 3
    found = sorted({path for path in candidates if regex.match(path, cut + 1)})
    site = ev.site()
    effect = Effect(Action.LIST, folder, "", content=rest, folder=recursive)
    ev.model.add(Event(effect, Action.LIST, folder, site, ev.job))
    generated = paths.is_within(folder, BUILD) or not is_known(folder) or not found
    if generated and wildcard:
        # A program may have put files there whose names we cannot know.
        name = re.sub(
            r"[*?]+|\[.*?\]",
            lambda _: ev.holes.add(Hole("glob", f"{folder}/{rest}", site=site)),
            paths.name(rest),
        )
        found.append(ev.holes.choice(["", f"{folder}/{name}"]))
    return found


def glob(ev: Evaluator, args: list[str]) -> None:
    mode, output, *rest = args
    base, found = "", []
    remaining = iter(ev.holes.spread(rest))
    for arg in remaining:
        if arg in ("RELATIVE", "LIST_DIRECTORIES"):
            value = next(remaining, "")
            base = value if arg == "RELATIVE" else base
        elif arg not in ("CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS"):
            for pattern in ev.holes.variants(arg):
                found += _matches(
                    ev, resolve(ev.frame.directory.source, pattern), mode == "GLOB_RECURSE"
                )
    ev.variables.set(
        output,
        ";".join(relative(ev, path, base) for path in ev.holes.spread(found))
        if base
        else ";".join(found),
    )


def aux_source_directory(ev: Evaluator, args: list[str]) -> None:
    found = _matches(
        ev, resolve(ev.frame.directory.source, ev.holes.variants(args[0])[0]) + "/*.c*", False
    )
    ev.variables.set(args[1], ";".join(filter(None, [ev.variables.find(args[1]), *found])))
