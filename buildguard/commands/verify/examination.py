"""From a finished build of one version to its trial: a whole audit, and then the probes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from buildguard.analysis.model.facts import Fact
from buildguard.commands.audit.request import Request
from buildguard.commands.audit.result import Audit
from buildguard.commands.verify.probes import Prober
from buildguard.commands.verify.trial import (
    Cost,
    FirstBuild,
    Probe,
    Product,
    Repeats,
    Trial,
    Verdicts,
    Version,
)
from buildguard.common import paths
from buildguard.config.project_config import SCENARIOS
from buildguard.measure.audit import facts
from buildguard.measure.audit.missed.unseen_steps import UnseenSteps
from buildguard.measure.audit.scenarios import Scenarios
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.evidence.lint_knowledge import line_of
from buildguard.measure.evidence.snapshot import state_of
from buildguard.measure.labs.lab import Lab
from buildguard.measure.labs.runner import BuildFailed
from buildguard.results.causes import StepKind
from buildguard.results.findings import Category, Finding, Measured, Severity
from buildguard.results.reports import ScenarioKind

# The build system itself differs with the CMake code, and Make leaves some files that its graph
# does not name.
_NOT_GENERATED = re.compile(
    r"/(?:CMakeFiles|\.git|\.cmake|__pycache__)/"
    r"|/(?:CMakeCache\.txt|Makefile|compile_commands\.json|CTestTestfile\.cmake"
    r"|\.ninja_\w+|[^/]*\.(?:ninja|d|log))$"
)
_EXTERNAL_STAMP = re.compile(r"-stamp/[^/]+$")  # a step that runs every time has none
_COMPILE_OR_LINK = (StepKind.COMPILE, StepKind.LINK)


def _compiles_and_links(edges: Iterable[Edge]) -> list[Edge]:
    return [edge for edge in edges if edge.kind in _COMPILE_OR_LINK]


def _commands(graph: Graph) -> dict[str, str]:
    return {edge.output: edge.command for edge in _compiles_and_links(graph.needed)}


def _digest(path: str) -> bytes | None:
    state = state_of(path)
    return state.digest if state else None


def _stands(finding: Finding) -> bool:
    is_repairable_kind = finding.category != Category.CONTRACT
    return finding.stands and finding.severity != Severity.NOTE and is_repairable_kind


class Examination:
    def __init__(self, lab: Lab, audit: Audit, version: Version, *, cold: bool) -> None:
        """`cold` says that the build began in an empty folder, so that every step really ran."""
        self._lab = lab
        self._layout = lab.layout
        self._audit = audit
        self._version = version
        self._cold = cold
        self._scenarios = Scenarios(lab, audit.blame)

    def trial(self, files: Iterable[str]) -> Trial:
        """`files` are all that the lab knows of."""
        first_build = self._first_build(files)
        first_commands = _commands(self._lab.graph)
        self._run_audit()
        repeats = self._repeats(first_commands)
        verdicts = self._verdicts()
        prober = Prober(self._lab, first_build.digests.keys(), repeats.unsteady)
        if self._version.texts:
            stale = prober.stale_after(self._version.probes, self._version.never_restored)
        else:
            stale = self._control(prober, repeats.renewed & first_build.read_files)
        return Trial(first_build, repeats, verdicts, stale)

    def _control(self, prober: Prober, renewed: set[str]) -> dict[Probe, set[str]]:
        """Which files do not come back in the original, of all that a rewrite may concern."""
        planned = (path for probe in self._version.probes for path in probe.outputs)
        probe = Probe(outputs=(*planned, *renewed))
        try:
            return prober.stale_after([probe], spared=set())
        except BuildFailed as failure:
            failure.drop_log()
            self._lab.progress.say(
                "The original does not recover from damage to its generated files"
            )
            return {probe: set(probe.outputs)}

    # The first build

    def _first_build(self, files: Iterable[str]) -> FirstBuild:
        graph = self._lab.graph
        in_model = self._layout.in_model
        steps = _compiles_and_links(graph.needed)
        digests = {in_model(path): _digest(path) for path in self._comparable(files)}
        calls = (call for trace in self._lab.traces[:1] for call in trace.calls())
        return FirstBuild(
            digests={path: digest for path, digest in digests.items() if digest},
            products={in_model(edge.output): self._product(edge) for edge in steps},
            read_files=set(map(in_model, graph.read_files | graph.configure_inputs)),
            lines_run={(in_model(call.file), call.line) for call in calls},
        )

    def _comparable(self, files: Iterable[str]) -> Iterator[str]:
        graph = self._lab.graph
        compiled = {path for edge in _compiles_and_links(graph.edges) for path in edge.outputs}
        for path in files:
            name = self._layout.in_model(path).removeprefix(self._layout.root)
            if (
                not self._is_the_projects(path)
                or paths.real(path) in compiled
                or os.path.isdir(path)
            ):
                continue
            is_generated = path in graph.read_files or not _NOT_GENERATED.search(name)
            if is_generated and not _EXTERNAL_STAMP.search(name):
                yield path

    def _product(self, edge: Edge) -> Product:
        if edge.kind != StepKind.COMPILE or not edge.inputs:
            return Product(edge.command, source="", digest=None)
        is_comparable = self._cold and not edge.is_precompiled_header
        digest = _digest(edge.output) if is_comparable else None
        in_model = self._layout.in_model
        generated = frozenset(map(in_model, self._new_headers.intersection(edge.headers)))
        return Product(edge.command, in_model(edge.inputs[0]), digest, generated)

    @cached_property
    def _new_headers(self) -> set[str]:
        own = filter(self._is_the_projects, self._lab.graph.read_files)
        return {path for path in own if not self._lab.is_as_found(path)}

    def _is_the_projects(self, path: str) -> bool:
        return self._layout.is_in_build(path) or bool(self._layout.original(path))

    # The audit

    def _run_audit(self) -> None:
        lab = self._lab
        audit = self._audit
        edits = self._version.edits
        self._scenarios.run(SCENARIOS, edits)
        audit.add_scenarios(self._scenarios, Request(), edits)
        if not self._cold:
            audit.report.skipped += UnseenSteps(lab).run()
        audit.add_missed_rebuilds(self._scenarios, cold=self._cold)
        audit.conclude(lab.graph, lab.traces, lab.folders[0].targets, cold=self._cold)

    def _repeats(self, first_commands: dict[str, str]) -> Repeats:
        kinds = (ScenarioKind.NOOP, ScenarioKind.RECONFIGURE)
        rounds = [judged.round for kind in kinds for judged in self._scenarios.rounds[kind]]
        phases = (phase for each in rounds for phase in (each.configured, each.built))
        changes = [change for phase in phases for change in phase.values()]
        in_model = self._layout.in_model
        last_commands = _commands(rounds[-1].graph)
        return Repeats(
            last_commands={in_model(output): text for output, text in last_commands.items()},
            renewed={in_model(change.path) for change in changes},
            unsteady={in_model(change.path) for change in changes if not change.same_bytes},
            commands_change=any(_commands(each.graph) != first_commands for each in rounds),
        )

    def _verdicts(self) -> Verdicts:
        report = self._audit.report
        standing = list(filter(_stands, report.findings))
        rounds = [judged for own in self._scenarios.rounds.values() for judged in own]
        wasted = (edge.output for judged in rounds for edge in judged.waste)
        return Verdicts(
            costs={scenario.name: Cost.of(scenario) for scenario in report.scenarios},
            wasted_steps=set(map(self._layout.in_model, wasted)),
            facts=self._facts_behind(standing, facts.of_waste(rounds)),
            standing=standing,
            refuted=[each for each in report.findings if each.measured == Measured.REFUTED],
            report=report,
        )

    def _facts_behind(
        self, standing: list[Finding], of_waste: Iterable[facts.PlacedFact]
    ) -> list[Fact]:
        """What the project has silenced or allowed is not to be rewritten."""
        audit = self._audit
        placed = list(of_waste)
        if audit.missed:
            placed += facts.of_misses(audit.missed, audit.blame.linted)
        reported = {line_of(place) for finding in standing for place in finding.places}
        reported -= {line_of(finding.place) for finding in audit.silenced}
        return list(dict.fromkeys(fact for fact, place in placed if line_of(place) in reported))
