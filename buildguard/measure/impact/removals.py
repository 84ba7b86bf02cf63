"""The #include without which a change to a header would cost least."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain

from buildguard.analysis.queries.includes import Directive
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.estimator import Estimator
from buildguard.measure.impact.include_ways import Link, Ways
from buildguard.measure.impact.includes import text_of
from buildguard.measure.impact.weights import Followers, Scale
from buildguard.results.causes import StepKind
from buildguard.results.impact import Cost, Removal


class RemovalFinder:
    def __init__(self, estimator: Estimator, followers: Followers, scale: Scale) -> None:
        self._estimator = estimator
        self._reach = estimator.reach
        self._followers = followers
        self._scale = scale

    def best_for(self, file: str) -> Removal | None:
        changed = self._estimator.changed_with(file)
        headers_of = self._readers_with_headers(changed)
        includes = self._estimator.includes
        includes.scan(chain.from_iterable(headers_of.values()))
        ways = Ways(changed, includes)
        freed = _steps_freed(ways, headers_of)
        readers = set(headers_of)
        link = self._best_of(freed, readers)
        if link is None:
            return None
        spares = self._cost_spared(freed[link], others=readers - freed[link])
        return self._removal(ways.directives[link], spares)

    def _readers_with_headers(self, changed: Sequence[str]) -> dict[Edge, Sequence[str]]:
        """A compile's record leaves out what it got from a precompiled header."""
        readers = self._reach.readers_of(changed)
        found = {step: step.headers for step in readers}
        for step in readers:
            if step.is_precompiled_header:
                users = filter(_is_compile, self._reach.next_steps(step))
                found |= {user: [*user.headers, *step.headers] for user in users}
        return found

    def _best_of(self, freed: Mapping[Link, set[Edge]], readers: set[Edge]) -> Link | None:
        """What follows the freed steps may run anyway, so their weight is only an upper bound."""
        whole = self._scale.weigh(readers)
        bounds = {link: self._scale.weigh(steps) for link, steps in freed.items()}
        best, most = None, 0
        for link in filter(self._is_editable, sorted(bounds, key=bounds.__getitem__, reverse=True)):
            if bounds[link] <= most:
                break
            spared = whole - self._scale.weigh(readers - freed[link])
            if spared > most:
                best, most = link, spared
        return best

    def _is_editable(self, link: Link) -> bool:
        names = self._estimator.names
        return names.is_users(names.real[link.includer])

    def _cost_spared(self, freed: set[Edge], others: set[Edge]) -> Cost:
        rebuild = self._reach.of_steps(freed)
        steps = rebuild.possible.keys() - others
        run_anyway = self._followers.among(steps, self._followers.bits_after(others))
        return self._reach.cost(steps - run_anyway, rebuild.certain)

    def _removal(self, directive: Directive, spares: Cost) -> Removal:
        line = text_of(directive.includer).count("\n", 0, directive.offset) + 1
        header = f'"{directive.spelled}"' if directive.quoted else f"<{directive.spelled}>"
        return Removal(self._estimator.names.show(directive.includer), line, header, spares)


def _steps_freed(ways: Ways, headers_of: Mapping[Edge, Sequence[str]]) -> dict[Link, set[Edge]]:
    """By directive, the steps that would not read the file without it."""
    freed: dict[Link, set[Edge]] = {}
    for step, headers in headers_of.items():
        if step.kind in (StepKind.COMPILE, StepKind.HELPER) and step.inputs:
            for link in ways.vital_links(step.inputs[0], headers):
                freed.setdefault(link, set()).add(step)
    # Of two that spare the same, the one nearer to the file is likelier to be needless.
    return {link: freed[link] for link in ways.directives if link in freed}


def _is_compile(step: Edge) -> bool:
    return step.kind == StepKind.COMPILE
