"""One project's findings, and what builds add to them, wherever those ran."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from buildguard.commands.audit.request import Request
from buildguard.commands.checks_run import audit_checks
from buildguard.commands.lint_report import attach_fixes, gaps_in
from buildguard.common import paths
from buildguard.config.project_config import SCENARIOS, EditContract, FolderContract
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import Survey
from buildguard.measure.audit import contracts, verdicts
from buildguard.measure.audit.foreign_sources import foreign_sources
from buildguard.measure.audit.missed.check import MissedRebuilds
from buildguard.measure.audit.scenarios import Scenarios
from buildguard.measure.blame.causes import source_file_of
from buildguard.measure.blame.culprits import Blame
from buildguard.measure.buildsystem.graph import Graph
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import LintKnowledge
from buildguard.measure.evidence.trace_file import Trace
from buildguard.measure.evidence.wrapper import Wrapper
from buildguard.results.causes import StepKind
from buildguard.results.reports import EDIT_PREFIX, Report, ScenarioKind


class Audit:
    def __init__(self, found: Survey, layout: Layout, wrapper: Wrapper | None = None) -> None:
        self.survey, self.config, self.layout = found, found.config, layout
        self.diagnoses, silenced = diagnose(found)
        self.blame = Blame(LintKnowledge(found, self.diagnoses + silenced, layout), wrapper)
        self._linted = [item.finding for item in (*self.diagnoses, *silenced)]
        self.silenced = [item.finding for item in silenced]
        self.missed: MissedRebuilds | None = None  # None without a trace
        findings = [item.finding for item in self.diagnoses]
        self.report = Report(
            "audit", layout.root, findings, files=len(found.files), silenced=len(silenced)
        )

    def add_scenarios(self, scenarios: Scenarios, request: Request, edits: Sequence[str]) -> None:
        report = self.report
        report.scenarios, report.drift = scenarios.results, scenarios.drift
        report.skipped += scenarios.skipped
        wanted = (
            [*request.wanted_scenarios, ScenarioKind.EDIT] if edits else request.wanted_scenarios
        )
        if left_out := [name for name in SCENARIOS if name not in wanted]:
            report.skipped.append(f"{', '.join(left_out)}: not asked for")
        for contract in self.config.contracts:
            if isinstance(contract, EditContract):
                self._check_edit_contract(contract, scenarios)

    def add_missed_rebuilds(self, scenarios: Scenarios, *, cold: bool) -> None:
        """`cold` says that the build began in an empty folder."""
        lab = scenarios.lab
        if lab.tracer.problem:
            self.skip_missed_rebuilds(lab.tracer.problem)
            return
        self.missed = MissedRebuilds(lab, self.blame, scenarios.run_on_every_build, cold=cold)
        self.report.findings += self.missed.findings(self._linted)
        self.report.is_traced = True

    def skip_missed_rebuilds(self, why: str) -> None:
        self.report.skipped.append(f"missed rebuilds, and who really wrote each file, since {why}")

    def _check_edit_contract(self, contract: EditContract, scenarios: Scenarios) -> None:
        edited = paths.real(paths.join(self.config.folder, contract.edit))
        rounds = scenarios.rounds.get(EDIT_PREFIX + paths.relative(edited, self.layout.root))
        if rounds:
            idle = scenarios.rounds.get(ScenarioKind.NOOP, [])
            for breach in contracts.edit_breaches(self.config, contract, rounds[0], idle):
                self.report.findings.append(replace(breach, needs_build=True))
        else:
            self.report.skipped.append(f"the contract on an edit to {contract.edit}")

    def conclude(
        self, graph: Graph, traces: Sequence[Trace], targets: Sequence[str], *, cold: bool
    ) -> None:
        """`cold` says that the build began in an empty folder."""
        report, blame = self.report, self.blame
        compiles = [edge for edge in graph.needed if edge.kind == StepKind.COMPILE]
        report.sources = len(compiles)
        report.source_files = sorted(source_file_of(edge, self.layout) for edge in compiles)
        verdicts.apply_allowances(report.scenarios, self.config.audit.allow)
        check = contracts.FolderCheck(self.config, graph, blame, traces)
        for contract in self.config.contracts:
            if isinstance(contract, FolderContract):
                report.findings += check.breaches(contract, report.skipped)
        report.findings += foreign_sources(graph, blame, traces)
        verdicts.confirm(report, self.config.rules)
        verdicts.refute(
            self.diagnoses, report, graph, self.layout, lambda p: blame.is_traced(p, traces), cold
        )
        verdicts.apply_settings(report, self.survey)
        report.checks = audit_checks(self.config, is_traced=report.is_traced)
        if targets:
            report.skipped.append(f"the targets that {', '.join(targets)} does not need")
        if not traces:
            report.skipped.append(
                "CMake's trace (it needs 3.17, and a cmake found on PATH); lines come from "
                "the linter"
            )
        report.skipped += gaps_in(self.survey)

    def report_with_fixes(self) -> Report:
        attach_fixes(self.diagnoses, self.report.root)
        return self.report
