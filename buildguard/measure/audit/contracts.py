"""Checks the rebuild contracts of .buildguard.yaml against a build."""

from __future__ import annotations

import fnmatch
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from buildguard.analysis.queries.includes import directives
from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text
from buildguard.common.phrases import counted, listed, suggest
from buildguard.config.project_config import Config, EditContract, FolderContract
from buildguard.measure.audit.audit_findings import audit_finding
from buildguard.measure.audit.waste import JudgedRound
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.layout import line_text
from buildguard.measure.evidence.trace_file import Trace
from buildguard.results.causes import StepKind
from buildguard.results.findings import Finding, Place


def check_names(config: Config, graph: Graph) -> None:
    """A contract on a target that does not exist would always hold."""
    builds_code = (StepKind.COMPILE, StepKind.LINK)
    known = sorted({edge.target for edge in graph.edges if edge.kind in builds_code})
    for contract in config.contracts:
        if isinstance(contract, FolderContract) and not fnmatch.filter(known, contract.target):
            hint = suggest(contract.target, known)
            problem = f"this build has no target `{contract.target}`; {hint}"
            raise BuildguardError(f"{config.path}:{contract.line}: {problem}")


def _breach(
    config: Config, line: int, message: str, *, route: Sequence[str], subjects: list[str]
) -> Finding:
    text = line_text(config.path, line)
    indent = len(text) - len(text.lstrip(" -"))
    place = Place(config.path, line, column=indent + 1, message="the contract", text=text)
    finding = audit_finding("broken-contract", message, place, subjects)
    finding.measurement = " -> ".join(route)
    return finding


class FolderCheck:
    def __init__(self, config: Config, graph: Graph, blame: Blame, traces: Sequence[Trace]) -> None:
        self.config = config
        self.graph = graph
        self.layout = blame.layout
        self.linted = blame.linted
        self.traced = blame.traced(traces[-1]) if traces else None

    def breaches(self, contract: FolderContract, skipped: list[str]) -> Iterator[Finding]:
        objects = [
            edge.output
            for edge in self.graph.edges
            if edge.kind == StepKind.COMPILE and fnmatch.fnmatch(edge.target, contract.target)
        ]
        if unbuilt := sum(not os.path.exists(path) for path in objects):
            sources = counted(unbuilt, "unbuilt source")
            skipped.append(f"the contract on {contract.target}: the headers of {sources}")
        leads_to, origins = self._follow_back(objects)
        forbidden = [path for path in origins if self._is_forbidden(path, contract)]
        if forbidden:
            yield self._finding(contract, forbidden, route=_follow(forbidden[0], leads_to))

    def _follow_back(self, objects: list[str]) -> tuple[dict[str, str], list[str]]:
        """What each file behind the objects goes into, and those files that nothing generates."""
        leads_to = dict.fromkeys(objects, "")
        origins = []
        pending = deque(leads_to)
        while pending:
            path = pending.popleft()
            sources = self._made_from(path)
            if sources is None:
                origins.append(path)
                continue
            for source in sources:
                if source not in leads_to:
                    leads_to[source] = path
                    pending.append(source)
        return leads_to, origins

    def _made_from(self, path: str) -> list[str] | None:
        """None for a file that nothing generates."""
        if self.graph.is_built(path):
            edge = self.graph.producer[path]
            return [*self.graph.real_inputs(edge), *edge.headers]
        if self.layout.is_in_build(path) or self.layout.original(path):
            return self._configured_from(path)
        return None

    def _configured_from(self, path: str) -> list[str] | None:
        done = self.traced.done_to(path) if self.traced else []
        copies = [effect for _, effect in done if effect.source]
        copied = [copy.source + paths.real(path)[len(copy.path) :] for copy in copies]
        sources = [name for name in (*copied, *self.linted.made_from(path)) if name != path]
        is_written = any(call.name == "file" for call, _ in done)
        return sources if sources or is_written or self.layout.is_in_build(path) else None

    def _is_forbidden(self, path: str, contract: FolderContract) -> bool:
        original = self.layout.original(path)
        if not original or not os.path.isfile(path):
            return False
        name = paths.relative(original, self.config.folder)
        return not any(
            pattern == "." or paths.matches(name, pattern.removeprefix("./"))
            for pattern in contract.only_from
        )

    def _finding(self, contract: FolderContract, forbidden: list[str], route: list[str]) -> Finding:
        shown = list(map(self.layout.show, forbidden))
        allowed = listed(contract.only_from, 6)
        message = f"{listed(shown)} can recompile {contract.target}, which only {allowed} may"
        shown_route = list(map(self.layout.show, route))
        finding = _breach(self.config, contract.line, message, route=shown_route, subjects=shown)
        if include := self._include_of(header=route[0], product=route[1]):
            finding.related.append(include)
        return finding

    def _include_of(self, header: str, product: str) -> Place | None:
        if not self.graph.is_built(product):
            return None
        edge = self.graph.producer[product]
        if header not in edge.headers:
            return None
        for path in filter(self.layout.original, edge.reads):
            text = read_text(path)
            for directive in directives(path, text):
                if paths.name(directive.spelled) == paths.name(header):
                    line = text.count("\n", 0, directive.offset) + 1
                    return self.layout.place(path, line, "included here")
        return None


def _follow(start: str, leads_to: Mapping[str, str]) -> list[str]:
    route = [start]
    while following := leads_to[route[-1]]:
        route.append(following)
    return route


def edit_breaches(
    config: Config, contract: EditContract, judged: JudgedRound, idle: Sequence[JudgedRound]
) -> Iterator[Finding]:
    """`idle` are rounds with no change: what ran in those, the edit did not cause."""
    edited = judged.layout.measured(paths.real(paths.join(config.folder, contract.edit)))
    caused = _caused_steps(edited, judged, idle)

    def breach(what: str, step: Edge, subjects: list[str]) -> Finding:
        message = f"an edit to {contract.edit} {what}"
        route = _route(judged, step, edited)
        return _breach(config, contract.line, message, route=route, subjects=subjects)

    compiles = [edge for edge in caused if edge.kind == StepKind.COMPILE]
    if wrong := _forbidden_steps(caused, contract):
        targets = list(dict.fromkeys(edge.target for edge in wrong))
        what = f"makes {listed(targets)} {wrong[0].kind}, which the contract does not allow"
        yield breach(what, wrong[0], targets)
    elif contract.max_compiles is not None and len(compiles) > contract.max_compiles:
        what = f"costs {counted(len(compiles), 'compile')}, not {contract.max_compiles} at most"
        outputs = [judged.layout.show(edge.output) for edge in compiles]
        yield breach(what, compiles[-1], outputs)


def _caused_steps(edited: str, judged: JudgedRound, idle: Sequence[JudgedRound]) -> list[Edge]:
    anyway = {edge.output for each in idle for edge in each.round.runs}
    reached = consequences(judged.round.graph, {edited: True})
    return [edge for edge in judged.round.runs if edge in reached or edge.output not in anyway]


def _forbidden_steps(steps: list[Edge], contract: EditContract) -> list[Edge]:
    """The compiles that the contract forbids, or else the links."""

    def outside(kind: StepKind, patterns: Sequence[str]) -> list[Edge]:
        of_kind = (edge for edge in steps if edge.kind == kind)
        return [edge for edge in of_kind if not _matches_any(edge.target, patterns)]

    may_link = [*contract.may_compile, *contract.may_link]
    return outside(StepKind.COMPILE, contract.may_compile) or outside(StepKind.LINK, may_link)


def _matches_any(target: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatch(target, pattern) for pattern in patterns)


def _route(judged: JudgedRound, edge: Edge, edited: str) -> list[str]:
    """From the edited file to a step, along the files that made each step run."""
    route = [edge.output]
    pending = deque([route])
    seen = {edge.output}
    while pending and route[0] != edited:
        route = pending.popleft()
        producer = judged.round.graph.producer.get(route[0])
        triggers = judged.explanation.triggers.get(producer, []) if producer else []
        for path in triggers:
            if path not in seen:
                seen.add(path)
                pending.append([path, *route])
    shown = list(map(judged.layout.show, route))
    if route[0] == edited:
        return shown
    return [judged.layout.show(edited), "CMake or a script", *shown]
