"""Reports misses: as proof of a finding of the linter's, or else as a finding of their own."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from buildguard.analysis.model.source_tree import is_cmake_file
from buildguard.common import paths
from buildguard.common.phrases import files_listed, listed
from buildguard.measure.audit.audit_findings import audit_finding
from buildguard.measure.audit.missed.lines import Lines
from buildguard.measure.audit.missed.misses import Miss, MissKind
from buildguard.measure.audit.missed.step_inputs import is_attached_command
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.evidence.layout import Layout
from buildguard.measure.evidence.lint_knowledge import Line, line_of
from buildguard.results.causes import StepKind
from buildguard.results.findings import Category, Finding, Measured, Place, Role, Severity

_MISSED = "missed-rebuild"


class _Wording(NamedTuple):
    rule: str
    message: str
    measurement: str
    advice: str = ""  # where the rule's is too general


_WORDINGS = {
    MissKind.INPUT: _Wording(
        _MISSED,
        "a change to {files} does not run this step again",
        "{use} {purpose}",
    ),
    MissKind.EXTERNAL_SOURCE: _Wording(
        _MISSED,
        "a change to {files} does not build this external project again",
        "{use}",
        "add BUILD_ALWAYS ON, or name its sources with ExternalProject_Add_StepDependencies",
    ),
    MissKind.OUTPUT: _Wording(
        _MISSED,
        "this step writes {files} undeclared, so Ninja sees a change one build too late",
        "{program} wrote {file}, which goes into {other}",
        "name the files in BYPRODUCTS, or for an external project in BUILD_BYPRODUCTS",
    ),
    MissKind.ORDER: _Wording(
        "missing-order",
        "nothing makes this wait for {files}, so a parallel build is a race",
        "{use} {purpose}; {other_target} makes that file",
    ),
    MissKind.CONFIGURE_INPUT: _Wording(
        _MISSED,
        "CMake does not run again after a change to {files}",
        "{use}, and the result reaches {reached}",
        "add the files to the directory property CMAKE_CONFIGURE_DEPENDS",
    ),
    MissKind.COMMIT: _Wording(
        "unwatched-commit",
        "this asks for the commit, and a new commit does not run it again",
        "{program} read {file}",
    ),
    MissKind.UNREAD: _Wording(
        "unread-dependency",
        "this step depends on {files}, which it never reads",
        "no program opened {file} to make {output}",
    ),
}
_ADVICE_FOR_INPUT = {
    StepKind.CUSTOM: "add the files to DEPENDS, or have the command write a DEPFILE",
    StepKind.COMPILE: "add the files to the property OBJECT_DEPENDS of {sources}",
    StepKind.LINK: "add the files to the target's property LINK_DEPENDS",
}
# BUILD_ALWAYS does not repeat the steps before the build.
_ADVICE_FOR_EARLY_STEP = "give the files to that step with ExternalProject_Add_StepDependencies"
_OUTPUT_RULES = ("missing-byproducts", "undeclared-output")
_NOTES = (MissKind.COMMIT, MissKind.UNREAD)
# These matter even in fetched code, since the file is the project's.
_ABOUT_SOURCES = (MissKind.INPUT, MissKind.EXTERNAL_SOURCE, MissKind.CONFIGURE_INPUT)


class _Group(NamedTuple):
    kind: MissKind
    line: Line | None


def _by_remedy(misses: Iterable[Miss]) -> Iterable[list[Miss]]:
    """Together come those that one declaration would cure."""
    alike: dict[Hashable, list[Miss]] = {}
    for miss in misses:
        if miss.kind is MissKind.CONFIGURE_INPUT:
            key: Hashable = miss.path
        elif miss.kind is MissKind.OUTPUT:
            key = miss.culprit
        else:
            key = miss
        alike.setdefault(key, []).append(miss)
    return alike.values()


def _most_telling_first(miss: Miss) -> tuple[bool, bool, str]:
    return miss.program is None, is_cmake_file(miss.path), miss.path


def _is_before_the_build(miss: Miss) -> bool:
    step = miss.culprit
    return isinstance(step, Edge) and step.output.endswith(("-patch", "-configure"))


class MissReporter:
    def __init__(self, linted: Sequence[Finding], lines: Lines, layout: Layout) -> None:
        """`linted` includes the silenced findings, which silence their proof too."""
        self._lines = lines
        self._layout = layout
        self._linted: dict[Line, list[Finding]] = {}
        for finding in linted:
            if finding.category == Category.STALE:
                for line in set(map(line_of, finding.places)):
                    self._linted.setdefault(line, []).append(finding)

    def findings_for(self, misses: Iterable[Miss], levels: Collection[str]) -> list[Finding]:
        """`levels` are the rules whose severity the project has set."""
        groups: dict[_Group, list[Miss]] = {}
        for same in _by_remedy(filter(self._is_the_projects, misses)):
            known = [(finding, miss) for miss in same if (finding := self._linted_finding(miss))]
            for finding, miss in known:
                self._confirm(finding, miss, keeps_severity=finding.rule in levels)
            if not known:
                stack = self._lines.of(same[0])
                group = _Group(same[0].kind, line_of(stack[0]) if stack else None)
                groups.setdefault(group, []).extend(same)
        return list(map(self._finding, groups.values()))

    def _is_the_projects(self, miss: Miss) -> bool:
        if miss.kind in _ABOUT_SOURCES and self._layout.original(miss.path):
            return True
        return not (isinstance(miss.culprit, Edge) and self._lines.is_third_party(miss.culprit))

    def _linted_finding(self, miss: Miss) -> Finding | None:
        if miss.kind in _NOTES:
            return None
        shown = self._layout.show(miss.path)
        names = {shown, *paths.parents(shown), miss.other.target if miss.other else shown}
        stack = self._lines.of(miss)
        own_lines = [line_of(place) for place in stack[:1]]
        own_lines += [line_of(place) for place in stack if place.role is Role.TARGET]
        candidates = (each for line in own_lines for each in self._linted.get(line, ()))
        if miss.kind is MissKind.OUTPUT:  # the linter can only guess at a program's files
            return next((each for each in candidates if each.rule in _OUTPUT_RULES), None)
        return next((each for each in candidates if names.intersection(each.subjects)), None)

    def _confirm(self, finding: Finding, miss: Miss, keeps_severity: bool) -> None:
        if finding.measured == Measured.CONFIRMED:
            return
        finding.measured = Measured.CONFIRMED
        finding.measurement = self._measurement(miss)
        if finding.severity == Severity.NOTE:
            finding.check = _MISSED
        if not keeps_severity:
            finding.severity = Severity.ERROR

    def _finding(self, misses: list[Miss]) -> Finding:
        first = min(misses, key=_most_telling_first)
        wording = _WORDINGS[first.kind]
        files = sorted({self._layout.show(miss.path) for miss in misses})
        place, *callers = self._lines.of(misses[0]) or [
            Place(f"{self._layout.root}/CMakeLists.txt", 1)
        ]
        message = wording.message.format(files=files_listed(files))
        finding = audit_finding(wording.rule, message, place.labelled(""), files)
        finding.related = [*callers, *self._makers_line(first)]
        finding.measurement = self._measurement(first)
        finding.advice = self._advice(misses) or finding.advice
        finding.needs_build = True
        return finding

    def _makers_line(self, miss: Miss) -> list[Place]:
        if not miss.other or miss.kind is MissKind.OUTPUT:
            return []
        return [place.labelled("makes the file") for place in self._lines.of_step(miss.other)[:1]]

    def _advice(self, misses: list[Miss]) -> str:
        first = misses[0]
        if first.kind is MissKind.INPUT and isinstance(first.culprit, Edge):
            return _ADVICE_FOR_INPUT[first.culprit.kind].format(sources=self._sources_of(misses))
        if first.kind is MissKind.EXTERNAL_SOURCE and all(map(_is_before_the_build, misses)):
            return _ADVICE_FOR_EARLY_STEP
        if first.kind is MissKind.ORDER and isinstance(first.culprit, Edge):
            makers = sorted({miss.other.target for miss in misses if miss.other})
            if first.culprit.kind == StepKind.CUSTOM:
                return (
                    f"add the files to DEPENDS, with the target {listed(makers)} if it is another"
                )
            return f"make {first.culprit.target} wait for {listed(makers)} with add_dependencies"
        return _WORDINGS[first.kind].advice

    def _sources_of(self, misses: list[Miss]) -> str:
        steps = (miss.culprit for miss in misses if isinstance(miss.culprit, Edge))
        sources = {self._layout.show(path) for step in steps for path in step.inputs[:1]}
        return files_listed(sorted(sources))

    def _measurement(self, miss: Miss) -> str:
        show = self._layout.show
        step = miss.culprit if isinstance(miss.culprit, Edge) else None
        is_compile = step is not None and step.kind == StepKind.COMPILE
        unseen = "the compiler" if is_compile else "the step"
        program = f"`{miss.program.label}`" if miss.program else unseen
        file = show(miss.path)
        is_run = miss.program is not None and miss.program.name == paths.name(miss.path)
        runner = "the step" if step else "CMake"
        return _WORDINGS[miss.kind].measurement.format(
            program=program,
            file=file,
            use=f"{runner} ran {file}" if is_run else f"{program} read {file}",
            purpose=self._purpose(step, miss) if step else "",
            output=show(step.output) if step else "",
            other=show(miss.other.output) if miss.other else "",
            other_target=miss.other.target if miss.other else "",
            reached=show(miss.reached) if miss.reached else "the build's commands",
        )

    def _purpose(self, step: Edge, miss: Miss) -> str:
        if step.kind == StepKind.COMPILE:
            return f"to compile {self._sources_of([miss])}"
        if miss.program and is_attached_command(miss.program, step):
            return f"in a command that runs only when {step.target} is linked"
        return f"to make {self._layout.show(step.output)}"
