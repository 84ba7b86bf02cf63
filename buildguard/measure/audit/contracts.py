"""Checks the rebuild contracts of .buildguard.yaml against a build."""

from __future__ import annotations

import fnmatch
import os
from collections import deque
from collections.abc import Iterator, Sequence

from buildguard.analysis.queries.includes import directives
from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text
from buildguard.common.phrases import counted, listed, suggest
from buildguard.config.project_config import Config, EditContract, FolderContract
from buildguard.measure.audit.verdicts import audit_finding
from buildguard.measure.audit.waste import Judged
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.trace_file import Trace
from buildguard.results.causes import StepKind
from buildguard.results.findings import Finding, Place


def check_names(config: Config, graph: Graph) -> None:
    """A contract on a target that does not exist would always hold."""
    known = sorted(
        {edge.target for edge in graph.edges if edge.kind in (StepKind.COMPILE, StepKind.LINK)}
    )
    for contract in config.contracts:
        if isinstance(contract, FolderContract) and not fnmatch.filter(known, contract.target):
            problem = (
                f"this build has no target `{contract.target}`; {suggest(contract.target, known)}"
            )
            raise BuildguardError(f"{config.path}:{contract.line}: {problem}")


def _breach(
    config: Config, line: int, message: str, route: Sequence[str], subjects: list[str]
) -> Finding:
    text = "".join(read_text(config.path).split("\n")[line - 1 : line]).rstrip("\r")
    place = Place(config.path, line, len(text) - len(text.lstrip(" -")) + 1, "the contract", text)
    finding = audit_finding("broken-contract", message, place, subjects)
    finding.measurement = " -> ".join(route)
    return finding


def _include_of(header: str, edge: Edge, layout: Layout) -> Iterator[Place]:
    for path in filter(layout.original, edge.reads if header in edge.headers else ()):
        text = read_text(path)
        for directive in directives(path, text):
            if paths.name(directive.spelled) == paths.name(header):
                line = text.count("\n", 0, directive.offset) + 1
                yield from filter(None, [layout.place(path, line, "included here")])
                return


class FolderCheck:
    def __init__(self, config: Config, graph: Graph, blame: Blame, traces: Sequence[Trace]) -> None:
        self.config, self.graph, self.layout, self.linted = (
            config,
            graph,
            blame.layout,
            blame.linted,
        )
        self.traced = blame.traced(traces[-1]) if traces else None

    def _made_from(self, path: str) -> list[str] | None:
        """None for a file that nothing generates."""
        if self.graph.is_built(path):
            edge = self.graph.producer[path]
            return [*self.graph.real_inputs(edge), *edge.headers]
        if not (self.layout.is_in_build(path) or self.layout.original(path)):
            return None
        done = self.traced.done_to(path) if self.traced else []
        copied = [
            effect.source + paths.real(path)[len(effect.path) :]
            for _, effect in done
            if effect.source
        ]
        sources = [name for name in (*copied, *self.linted.made_from(path)) if name != path]
        is_generated = (
            sources or self.layout.is_in_build(path) or any(call.name == "file" for call, _ in done)
        )
        return sources if is_generated else None

    def breaches(self, contract: FolderContract, skipped: list[str]) -> Iterator[Finding]:
        compiles = [
            e
            for e in self.graph.edges
            if e.kind == StepKind.COMPILE and fnmatch.fnmatch(e.target, contract.target)
        ]
        if unbuilt := sum(not os.path.exists(edge.output) for edge in compiles):
            skipped.append(
                f"the contract on {contract.target}: the headers of {counted(unbuilt, 'unbuilt source')}"
            )
        leads_to = {edge.output: "" for edge in compiles}
        pending, outside = deque(leads_to), list[str]()
        while pending:
            path = pending.popleft()
            sources = self._made_from(path)
            if (
                sources is None
                and (original := self.layout.original(path))
                and os.path.isfile(path)
            ):
                inside = paths.relative(original, self.config.folder)
                if not any(
                    paths.matches(inside, p.removeprefix("./")) or p == "."
                    for p in contract.only_from
                ):
                    outside.append(path)
            for source in sources or ():
                if source not in leads_to:
                    leads_to[source] = path
                    pending.append(source)
        if outside:
            route = [outside[0]]
            while leads_to[route[-1]]:
                route.append(leads_to[route[-1]])
            shown = list(map(self.layout.show, outside))
            message = f"{listed(shown)} can recompile {contract.target}, which only {listed(contract.only_from, 6)} may"
            finding = _breach(
                self.config, contract.line, message, list(map(self.layout.show, route)), shown
            )
            if self.graph.is_built(route[1]):
                finding.related += _include_of(route[0], self.graph.producer[route[1]], self.layout)
            yield finding


def _route(judged: Judged, edge: Edge, edited: str) -> list[str]:
    """From the edited file to a step, along the files that made each step run."""
    explanation, show = judged.explanation, judged.layout.show
    pending, seen = deque([[edge.output]]), {edge.output}
    route = [edge.output]
    while pending and route[0] != edited:
        route = pending.popleft()
        producer = explanation.graph.producer.get(route[0])
        for path in explanation.triggers.get(producer, ()) if producer else ():
            if path not in seen:
                seen.add(path)
                pending.append([path, *route])
    lead = [] if route[0] == edited else [show(edited), "CMake or a script"]
    return [*lead, *map(show, route)]


def edit_breaches(
    config: Config, contract: EditContract, judged: Judged, idle: Sequence[Judged]
) -> Iterator[Finding]:
    """`idle` are rounds with no change: what ran in those, the edit did not cause."""
    edited = judged.layout.measured(paths.real(paths.join(config.folder, contract.edit)))
    anyway = {edge.output for each in idle for edge in each.round.runs}
    reached = consequences(judged.round.graph, {edited: True})
    caused = [edge for edge in judged.round.runs if edge in reached or edge.output not in anyway]
    compiles = [edge for edge in caused if edge.kind == StepKind.COMPILE]
    allowed = {
        StepKind.COMPILE: contract.may_compile,
        StepKind.LINK: [*contract.may_compile, *contract.may_link],
    }
    for kind, patterns in allowed.items():
        wrong = [
            e
            for e in caused
            if e.kind == kind and not any(fnmatch.fnmatch(e.target, p) for p in patterns)
        ]
        if wrong:
            targets = list(dict.fromkeys(edge.target for edge in wrong))
            message = f"an edit to {contract.edit} makes {listed(targets)} {kind}, which the contract does not allow"
            yield _breach(config, contract.line, message, _route(judged, wrong[0], edited), targets)
            return
    if contract.max_compiles is not None and len(compiles) > contract.max_compiles:
        message = f"an edit to {contract.edit} costs {counted(len(compiles), 'compile')}, not {contract.max_compiles}"
        outputs = [judged.layout.show(edge.output) for edge in compiles]
        yield _breach(
            config,
            contract.line,
            f"{message} at most",
            _route(judged, compiles[-1], edited),
            outputs,
        )
