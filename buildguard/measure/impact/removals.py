"""The #include without which a change to a header would cost least."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from buildguard.analysis.queries.includes import Directive
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.estimator import Estimator
from buildguard.measure.impact.includes import Includes, text_of
from buildguard.measure.impact.weights import Scale
from buildguard.results.causes import StepKind
from buildguard.results.impact import Cost, Removal

# The two ends of every compile's includes. No path is spelled like this.
_SOURCE, _CHANGE = "<source>", "<change>"
Included = Mapping[str, Sequence[str]]  # by includer


class _Link(NamedTuple):
    includer: str
    header: str


class _Ways:
    """All the includes that lead to some changed files."""

    def __init__(self, changed: Sequence[str], includes: Includes) -> None:
        self.directives: dict[_Link, Directive] = {}
        self._included: dict[str, list[str]] = {path: [_CHANGE] for path in changed}
        pending = deque(changed)
        while pending:
            header = pending.popleft()
            for directive in includes.directives_for(header):
                includer = directive.includer
                if includer not in self._included:
                    pending.append(includer)
                self._included.setdefault(includer, []).append(header)
                self.directives.setdefault(_Link(includer, header), directive)
        self._files = set(self._included)
        self._known: dict[tuple[frozenset[str], frozenset[str]], list[_Link]] = {}

    def vital_links(self, source: str, headers: Sequence[str]) -> list[_Link]:
        """The includes without any one of which a compile would not read a changed file."""
        read = frozenset(self._files.intersection(headers) - {source})
        direct = frozenset(self._included.get(source, ()))
        if (read, direct) not in self._known:  # many sources are alike in this
            self._known[read, direct] = list(_bridges(self._within(read, direct)))
        return [
            _Link(source, link.header) if link.includer == _SOURCE else link
            for link in self._known[read, direct]
        ]

    def _within(self, read: frozenset[str], direct: frozenset[str]) -> Included:
        allowed = read | {_CHANGE}
        included = {
            path: [header for header in self._included[path] if header in allowed] for path in read
        }
        # A flag or a macro has brought in what no file is seen to include.
        unexplained = read.difference(*included.values())
        return {**included, _SOURCE: sorted(direct & allowed | unexplained), _CHANGE: []}


def _shortest_way(included: Included) -> list[str]:
    """From the source to the change. Empty if there is none."""
    includer_of = {_SOURCE: _SOURCE}
    pending = deque([_SOURCE])
    while pending:
        path = pending.popleft()
        for header in included[path]:
            if header not in includer_of:
                includer_of[header] = path
                pending.append(header)
    way = [_CHANGE] if _CHANGE in includer_of else []
    while way and way[-1] != _SOURCE:
        way.append(includer_of[way[-1]])
    return way[::-1]


def _bridges(included: Included) -> Iterator[_Link]:
    """The links of one way that no detour gets around, which are thus on every way."""
    way = _shortest_way(included)
    position_of = {path: position for position, path in enumerate(way)}
    furthest = 0  # where on the way the detours so far can end
    seen: set[str] = set()
    for position, (includer, header) in enumerate(pairwise(way)):
        detours = [other for other in included[includer] if other != header]
        while detours:
            path = detours.pop()
            if path in position_of:
                furthest = max(furthest, position_of[path])
            elif path not in seen:
                seen.add(path)
                detours += included[path]
        if furthest <= position:
            yield _Link(includer, header)


class RemovalFinder:
    def __init__(self, estimator: Estimator, scale: Scale) -> None:
        self._estimator = estimator
        self._reach = estimator.reach
        self._scale = scale

    def best_for(self, file: str) -> Removal | None:
        changed = self._estimator.changed_with(file)
        headers_of = self._readers_with_headers(changed)
        if all(set(step.inputs[:1]) <= set(changed) for step in headers_of):
            return None  # a source, which spares us a scan of every file
        ways = _Ways(changed, self._estimator.includes)
        freed = self._steps_freed(ways, headers_of)
        # Of two that spare the same, the one nearer to the file is likelier to be needless.
        nearest_first = {link: freed[link] for link in ways.directives if link in freed}
        link = self._best_of(nearest_first, set(headers_of))
        if link is None:
            return None
        before = self._reach.of_files(changed)
        after = self._reach.of_steps(headers_of.keys() - freed[link])
        spared = (step for step in before.possible if step not in after)
        return self._removal(ways.directives[link], self._reach.cost(spared, before.certain))

    def _readers_with_headers(self, changed: Sequence[str]) -> dict[Edge, Sequence[str]]:
        """A compile's record leaves out what it got from a precompiled header."""
        readers = self._reach.readers_of(changed)
        found = {step: step.headers for step in readers}
        for step in readers:
            if step.is_precompiled_header:
                users = filter(_is_compile, self._reach.next_steps(step))
                found |= {user: [*user.headers, *step.headers] for user in users}
        return found

    def _steps_freed(
        self, ways: _Ways, headers_of: Mapping[Edge, Sequence[str]]
    ) -> dict[_Link, set[Edge]]:
        """By each directive that a user can edit, the steps that would not read the file."""
        names = self._estimator.names
        freed: dict[_Link, set[Edge]] = {}
        for step, headers in headers_of.items():
            if step.kind in (StepKind.COMPILE, StepKind.HELPER) and step.inputs:
                for link in ways.vital_links(step.inputs[0], headers):
                    freed.setdefault(link, set()).add(step)
        return {
            link: steps
            for link, steps in freed.items()
            if names.is_users(names.real[link.includer])
        }

    def _best_of(self, freed: Mapping[_Link, set[Edge]], readers: set[Edge]) -> _Link | None:
        """What follows the freed steps may run anyway, so their weight is only an upper bound."""
        whole = self._scale.weigh(readers)
        bounds = {link: self._scale.weigh(steps) for link, steps in freed.items()}
        best, most = None, 0
        for link in sorted(bounds, key=bounds.__getitem__, reverse=True):
            if bounds[link] <= most:
                break
            spared = whole - self._scale.weigh(readers - freed[link])
            if spared > most:
                best, most = link, spared
        return best

    def _removal(self, directive: Directive, spares: Cost) -> Removal:
        line = text_of(directive.includer).count("\n", 0, directive.offset) + 1
        header = f'"{directive.spelled}"' if directive.quoted else f"<{directive.spelled}>"
        return Removal(self._estimator.names.show(directive.includer), line, header, spares)


def _is_compile(step: Edge) -> bool:
    return step.kind == StepKind.COMPILE
