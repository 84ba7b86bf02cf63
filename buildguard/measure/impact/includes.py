"""Who includes whom. The compiler's records say which files it read, and their text says how."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from buildguard.analysis.queries.includes import Directive, directives
from buildguard.common import lookups, paths
from buildguard.common.files import stamp_of
from buildguard.measure.buildsystem.graph import Edge
from buildguard.syntax.source import decode

_MACRO = re.compile(r"[A-Z][A-Z0-9_]+")
_UPWARDS = re.compile(r"^.*\.\./")


class Include(NamedTuple):
    directive: Directive
    ending: str  # of the path of the file that it includes
    is_whole_path: bool

    def may_mean(self, header: str) -> bool:
        """Of two headers that a search path could give, a compile's record tells which it was."""
        if self.is_whole_path:
            return header == self.ending
        return header.endswith(self.ending) and header != self.directive.includer


ByName = dict[str, list[Include]]  # by the last part of what they include
Includers = dict[str, list[Directive]]  # by the file that holds them


def text_of(path: str) -> str:
    """Empty for what cannot be read."""
    try:
        return decode(lookups.content(path)) if stamp_of(path) else ""
    except OSError:
        return ""


class Includes:
    def __init__(self, steps: Collection[Edge]) -> None:
        self._recorded: set[str] = set()
        for step in steps:
            self._recorded.update(step.headers)
        self._in_file: dict[str, ByName] = {}
        self._in_scanned_files: ByName = {}
        self._includers: dict[str, Includers] = {}
        self.chain = cache(self._chain)  # many targets are reached through one compile

    def directives_in(self, path: str) -> ByName:
        if path not in self._in_file:
            found = self._in_file[path] = {}
            self._includers.clear()
            for directive in directives(path, text_of(path)):
                name = paths.name(directive.spelled)
                include = self._resolved(directive)
                found.setdefault(name, []).append(include)
                self._in_scanned_files.setdefault(name, []).append(include)
        return self._in_file[path]

    def _resolved(self, directive: Directive) -> Include:
        beside = paths.join(paths.parent(directive.includer), directive.spelled)
        if paths.is_absolute(directive.spelled) or (directive.quoted and beside in self._recorded):
            return Include(directive, beside, is_whole_path=True)
        ending = paths.join("/", _UPWARDS.sub("", directive.spelled))
        return Include(directive, ending, is_whole_path=False)

    def scan(self, files: Iterable[str]) -> None:
        for path in sorted(set(files).difference(self._in_file)):
            self.directives_in(path)

    def includers_of(self, header: str) -> Includers:
        """Of the files that have been scanned, those with directives that may mean this header."""
        if header not in self._includers:
            found = self._includers[header] = {}
            for include in sorted(self._in_scanned_files.get(paths.name(header), ())):
                if include.may_mean(header):
                    found.setdefault(include.directive.includer, []).append(include.directive)
        return self._includers[header]

    def _chain(self, step: Edge, header: str) -> list[str]:
        """From a step's source to one of its recorded headers."""
        source = step.inputs[0]
        # The compiler lists files as it first meets them, so an includer stands before its header.
        files = list(dict.fromkeys([source, *step.headers]))
        chain = [header]
        while chain[-1] != source:
            position = files.index(chain[-1])
            del files[position]
            chain.append(self._includer(chain[-1], files[:position], files[position:]))
        return chain[::-1]

    def _includer(self, header: str, before: Sequence[str], after: Sequence[str]) -> str:
        """Failing all else the source, as for a header that a flag brings in."""
        name = paths.name(header)
        for path in reversed(before):
            if name in self.directives_in(path) and self._includes(path, header):
                return path
        for path in reversed(before):
            if any(map(_MACRO.fullmatch, self.directives_in(path))):
                return path
        is_in_order = list(after) != sorted(after)  # CMake's own scanner sorts its lists
        later = () if is_in_order else after
        return next((path for path in later if self._includes(path, header)), before[0])

    def _includes(self, path: str, header: str) -> bool:
        alike = self.directives_in(path).get(paths.name(header), ())
        return any(include.may_mean(header) for include in alike)
