"""A mistake that is made many times is explained once, and none of its places is lost."""

import re
from dataclasses import replace

import pytest
from support import FILES, FIRST_LINE, WASTEFUL, Project

from buildguard.commands.fix import run_fix
from buildguard.commands.fix_filter import Filter
from buildguard.commands.lint import run_lint
from buildguard.fixes.options import Options
from buildguard.report.fix_format import account
from buildguard.report.formats import render
from buildguard.report.view import View
from buildguard.results.causes import Cause, CauseKind, Step, StepKind
from buildguard.results.findings import Category, Finding, Place, Severity
from buildguard.results.reports import Report, Scenario

COUNT = 8
LAST_LINE = FIRST_LINE + COUNT  # where the header with the most readers is written


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("repeats")
    names = [f"h{n}.h" for n in range(COUNT)]
    code = "".join(WASTEFUL.replace("config.h", name) for name in names) + WASTEFUL
    includes = "".join(f'#include "{name}"\n' for name in names)
    Project(root, root / "out").write({**FILES, "CMakeLists.txt": code, "other.c": includes})
    return str(root)


@pytest.fixture(scope="module")
def report(folder):
    return run_lint([folder])


def assert_costliest_first_and_each_with_its_file(text):
    assert re.search(r"CMakeLists.txt:(\d+)", text)[1] == str(LAST_LINE)
    assert f"the same mistake in {COUNT} more places" in text.lower()
    for n in range(COUNT):
        assert re.search(rf"CMakeLists.txt:{FIRST_LINE + n}\b.*/h{n}\.h", text)


@pytest.mark.parametrize("name", ["text", "markdown", "html"])
def test_lint_explains_once(report, folder, name):
    text = render(report, name, View(folder))
    assert text.count("on every CMake run") == 1
    assert_costliest_first_and_each_with_its_file(text)


def test_fix_explains_once(folder):
    text = account(run_fix([folder], Options(dry=True), Filter()), View(folder))
    assert text.count("write a staging file") == 1
    assert_costliest_first_and_each_with_its_file(text)


@pytest.mark.parametrize("name", ["concise", "json", "sarif", "github", "gitlab"])
def test_programs_get_one_entry_a_finding(report, folder, name):
    assert render(report, name, View(folder)).count(".h is rewritten on") == COUNT + 1


def test_verbose_shows_each_in_full(report, folder):
    assert render(report, "text", View(folder, verbose=True)).count("error[") == COUNT + 1


def test_a_place_keeps_what_is_true_only_of_it():
    usual = Finding("rule", Category.STALE, Severity.ERROR, "usual", Place("/p/a", 1), advice="do")
    findings = [
        usual,
        replace(usual, message="its own message", place=Place("/p/b", 1, message="its own label")),
        replace(usual, advice="its own recipe", measurement="its own measurement"),
        replace(usual, severity=Severity.WARNING),
    ]
    text = render(Report("lint", "/p", findings), "text", View("/p"))
    assert re.findall(r"its own (\w+)", text) == ["message", "label", "measurement", "recipe"]
    assert re.findall(r"(\w+)\[rule\]", text) == ["error", "warning"]


def test_an_audit_lists_every_cause_of_a_kind_and_counts_a_shared_step_once():
    link = Step(StepKind.LINK, "app", "app", 1, True)
    causes = [
        Cause(
            CauseKind.SAME_BYTES,
            Place("/p/CMakeLists.txt", n),
            files=[f"h{n}.h"],
            steps=[Step(StepKind.COMPILE, "app", f"{n}.o", n, True), link],
        )
        for n in range(1, 11)
    ]
    report = Report("audit", "/p", scenarios=[Scenario("reconfigure", [link], causes)])
    text = render(report, "text", View("/p"))
    assert "1. CMakeLists.txt:10 rewrites h10.h" in text
    assert re.findall(r"--> CMakeLists.txt:(\d): h\1\.h", text) == list("987654321")
    assert "cost of them all: 10 compiles, 1 link, 56.0 s" in text
