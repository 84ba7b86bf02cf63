"""A report begins with the cost, and with a command that works as printed."""

import shlex
from dataclasses import replace

import pytest
from support import CLEAN, MAKE, WASTEFUL, Project

from buildguard.report.formats import render
from buildguard.report.invocation import Invocation
from buildguard.report.view import View
from buildguard.results.causes import Cause, CauseKind, Step, StepKind
from buildguard.results.findings import Category, Finding, Fix, Place, Safety, Severity
from buildguard.results.reports import Report, Scenario

GENERATED = (
    "execute_process(COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py\n"
    "  ${CMAKE_SOURCE_DIR}/size.txt -o ${CMAKE_BINARY_DIR}/config.h)\n"
)


def suggested(text):
    """The arguments of the command in the first paragraph."""
    program, *arguments = shlex.split(text.partition("\n\n")[0].splitlines()[-1])
    assert program == "buildguard"
    return arguments


def beside(made):
    return Project(made.source.parent, made.binary)


def test_lint_leads_with_an_estimate_and_a_fix_for_the_same_path(project):
    outside = beside(project(WASTEFUL, name="-it's here"))
    said = outside.buildguard("lint", "--", "-it's here", ok=(1,)).stdout
    assert said.startswith("Estimate, without a build: needless rebuilds from 1 line (about 2 sou")
    outside.buildguard(*suggested(said), ok=(0,))
    assert outside.buildguard("lint", "./-it's here", ok=(0,)).stdout.startswith("Checked")


def test_the_files_behind_a_glob_make_the_estimate_a_lower_bound(project):
    code = (
        "execute_process(COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py --out-dir gen\n"
        "  WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n"
        "file(GLOB made ${CMAKE_BINARY_DIR}/gen/*.c)\n"
        "add_library(made ${made})\n"
    )
    printed = project(code).buildguard("lint", ok=(1,)).stdout
    assert "(at least 1 source)" in printed
    assert "reach: 1 source or more (estimated)" in printed


def test_the_fix_concerns_only_the_findings_that_were_asked_for(project):
    old = WASTEFUL.replace("config.h", "other.h")
    made = project(CLEAN + old, {"other.c": '#include "other.h"\n'}).commit()
    made.write({"CMakeLists.txt": WASTEFUL + old})
    options = ["--base", "main", "--select", "unconditional-write"]
    assert suggested(made.buildguard("lint", *options).stdout) == ["fix", *options]
    assert made.buildguard("fix", *options, ok=(0,)).stdout.startswith("Fixed 1 finding")


def test_an_unsafe_rewrite_is_shown_before_it_is_made(project):
    made = project(GENERATED)
    review = suggested(made.buildguard("lint", ok=(1,)).stdout)
    assert review == ["fix", "--unsafe", "--diff"]
    said = made.buildguard(*suggested(made.buildguard(*review).stderr), ok=(0,)).stdout
    assert said.startswith("Fixed ")


def test_fix_points_to_the_rewrites_that_it_held_back(project):
    said = project(GENERATED).buildguard("fix", ok=(1,)).stdout
    assert suggested(said) == ["fix", "--unsafe", "--diff"]


def test_a_finding_without_a_rewrite_leads_to_its_rule(project):
    made = project(CLEAN, {"Broken.cmake": "message(\n"})
    said = made.buildguard("lint", ok=(1,)).stdout
    assert said.startswith("Next, deal with Broken.cmake:1 by hand")
    assert suggested(said) == ["rules", "syntax-error"]


def test_rewrites_are_offered_even_if_the_first_finding_has_none():
    first = Finding("rule", Category.WASTE, Severity.ERROR, "", Place("/p/a", 1), sources=9)
    second = replace(first, place=Place("/p/b", 1), sources=1, fix=Fix(Safety.SAFE, "title", ""))
    said = render(Report("lint", "/p", [first, second]), "text", View("/p"))
    assert "(for 1 of 2 findings); a:1 has to be changed by hand:" in said
    assert suggested(said) == ["fix"]


def test_an_audit_passes_its_build_options_on_but_not_to_a_shared_page(project, tmp_path):
    needs_option = 'if(NOT KEY STREQUAL "a secret")\n  message(FATAL_ERROR "no key")\nendif()\n'
    outside = beside(project(needs_option + WASTEFUL))
    options = ["-G", MAKE, "-D", "KEY=a secret", "--scenario", "reconfigure", "--no-trace"]
    outputs = ["--output", "page.md", "--output", "page.html"]
    said = outside.buildguard("audit", "src", *options, *outputs, ok=(1,)).stdout
    assert said.startswith("Waste: the build after a plain CMake re-run needlessly runs 2 compiles")
    assert "verified: " in outside.buildguard(*suggested(said), ok=(0,)).stdout
    for page in (outside.read("page.md"), outside.read("page.html")):
        assert "buildguard fix src" in page
        assert "KEY=" not in page


def audit_text(*, causes=(), findings=(), allowance=None):
    steps = [step for cause in causes for step in cause.steps]
    scenario = Scenario("noop", steps, list(causes), allowance=allowance)
    report = Report("audit", "/p", list(findings), [scenario])
    return render(report, "text", View("/p", invocation=Invocation(build=())))


def measured_cause(place):
    finding = Finding("measured-waste", Category.WASTE, Severity.ERROR, "", Place("/p/x", 1))
    finding.needs_build, finding.advice = True, "find the writer"
    steps = [Step(StepKind.COMPILE, "app", "a.o", 1, True)]
    return Cause(CauseKind.SAME_BYTES, place, files=["a.h"], steps=steps, finding=finding)


@pytest.mark.parametrize(
    ("place", "last_line"),
    [(Place("/p/x", 1), "    buildguard fix --unsafe --verify"), (None, "Next, find the writer.")],
)
def test_waste_that_only_a_build_shows(place, last_line):
    lead = audit_text(causes=[measured_cause(place)]).partition("\n\n")[0]
    assert lead.splitlines()[-1] == last_line


def test_allowed_waste_asks_for_nothing():
    assert "Next" not in audit_text(causes=[measured_cause(Place("/p/x", 1))], allowance=1)


def test_a_broken_contract_is_in_the_first_line():
    breach = Finding("broken-contract", Category.CONTRACT, Severity.ERROR, "", Place("/p/x", 1))
    assert audit_text(findings=[breach]).splitlines()[0].endswith("Broken contracts: 1.")
