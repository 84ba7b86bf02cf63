"""The #include without which a change to a header would cost least."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain

from buildguard.analysis.queries.includes import Directive
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.dominators import Link
from buildguard.measure.impact.estimator import Estimator
from buildguard.measure.impact.include_ways import Ways
from buildguard.measure.impact.includes import text_of
from buildguard.measure.impact.weights import Followers, Scale
from buildguard.results.causes import StepKind
from buildguard.results.impact import Cost, Removal

_PREPROCESSING_KINDS = (StepKind.COMPILE, StepKind.HELPER)


class RemovalFinder:
    def __init__(self, estimator: Estimator, followers: Followers, scale: Scale) -> None:
        self._estimator = estimator
        self._reach = estimator.reach
        self._followers = followers
        self._scale = scale
        self._exceptions: dict[str, set[Edge]] = {}

    def best_for(self, files: Collection[str]) -> dict[str, Removal | None]:
        changed = {file: self._estimator.changed_with(file) for file in files}
        # All is scanned first, so that what is found about a header holds for every file.
        readers = self._readers_with_headers(list(chain.from_iterable(changed.values())))
        self._estimator.includes.scan(chain.from_iterable(readers.values()))
        self._exceptions.clear()
        return {file: self._best_for_change(changed[file]) for file in files}

    def _best_for_change(self, changed: Sequence[str]) -> Removal | None:
        headers_of = self._readers_with_headers(changed)
        ways = Ways(changed, self._estimator.includes)
        freed = self._steps_freed(ways, changed, headers_of)
        readers = set(headers_of)
        link = self._best_of(freed, readers)
        if link is None:
            return None
        spares = self._cost_spared(freed[link], others=readers - freed[link])
        return self._removal(self._directives(link)[0], spares)

    def _steps_freed(
        self, ways: Ways, changed: Sequence[str], headers_of: Mapping[Edge, Sequence[str]]
    ) -> dict[Link, set[Edge]]:
        """By directive, the steps that would not read the file without it."""
        exceptions = self._exceptions_on(ways)
        changed_paths = set(changed)
        freed: defaultdict[Link, set[Edge]] = defaultdict(set)
        for step, headers in headers_of.items():
            if step.kind not in _PREPROCESSING_KINDS or not step.inputs:
                continue
            source, *declared = step.inputs
            if not changed_paths.isdisjoint(declared):
                continue  # OBJECT_DEPENDS holds whatever is included
            is_plain = step not in exceptions and headers is step.headers
            if is_plain and not any(map(ways.included.__contains__, declared)):
                links: Iterable[Link] = ways.plain_vital_links(source)
            else:
                links = ways.vital_links(source, headers)
            for link in links:
                freed[link].add(step)
        # Of two that spare the same, the one nearer to the file is likelier to be needless.
        nearness = {path: position for position, path in enumerate(ways.included)}
        nearest_first = sorted(freed, key=lambda link: (nearness[link[1]], link[0]))
        return {link: freed[link] for link in nearest_first}

    def _exceptions_on(self, ways: Ways) -> set[Edge]:
        """The steps whose own includes have to be searched, since they differ from the text's."""
        for path in ways.included.keys() - self._exceptions.keys():
            self._exceptions[path] = self._exceptions_at(path)
        return set().union(*filter(None, map(self._exceptions.__getitem__, ways.included)))

    def _exceptions_at(self, header: str) -> set[Edge]:
        """An #if hides an #include from some steps, and a flag or a macro stands in for one."""
        readers = self._reach.readers_of([header])
        expected = self._reach.readers_of(self._estimator.includes.includers_of(header))
        differing = set(readers).symmetric_difference(expected)
        return {step for step in differing if step.inputs[:1] != [header]}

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
        """A flag leaves no directive, and of two for one header neither spares anything alone."""
        names = self._estimator.names
        includer, _ = link
        return names.is_users(names.real[includer]) and len(self._directives(link)) == 1

    def _directives(self, link: Link) -> list[Directive]:
        includer, header = link
        return self._estimator.includes.includers_of(header).get(includer, [])

    def _cost_spared(self, freed: set[Edge], others: set[Edge]) -> Cost:
        rebuild = self._reach.of_steps(freed)
        steps = rebuild.possible.keys() - others
        run_anyway = self._followers.among(steps, self._followers.bits_after(others))
        return self._reach.cost(steps - run_anyway, rebuild.certain)

    def _removal(self, directive: Directive, spares: Cost) -> Removal:
        line = text_of(directive.includer).count("\n", 0, directive.offset) + 1
        header = f'"{directive.spelled}"' if directive.quoted else f"<{directive.spelled}>"
        return Removal(self._estimator.names.show(directive.includer), line, header, spares)


def _is_compile(step: Edge) -> bool:
    return step.kind == StepKind.COMPILE
