"""The format for editors."""

import re
import shutil

import pytest
from support import BUILDGUARD, FIRST_LINE, REPOSITORY, WASTEFUL, call

from buildguard.report.formats import render
from buildguard.report.view import View
from buildguard.results.causes import Cause, CauseKind, Step, StepKind
from buildguard.results.findings import Category, Finding, Place, Severity
from buildguard.results.reports import Report, Scenario


@pytest.mark.skipif(not shutil.which("vim"), reason="needs vim")
@pytest.mark.parametrize("settings", ["default", "the manual's"])
def test_vim_opens_the_line(project, tmp_path, settings):
    project("  " + WASTEFUL, name="my project")
    manual = (REPOSITORY / "docs/reports.md").read_text("utf-8")
    [advised] = re.findall(r"```vim\n(.*?)```", manual, re.S)
    script = [
        advised if settings != "default" else "set makeprg=buildguard\\ lint\\ --format\\ concise",
        f"let &makeprg = substitute(&makeprg, '^buildguard', '{' '.join(BUILDGUARD)}', '')",
        "silent make my\\ project",
        "let valid = filter(getqflist(), 'v:val.valid')",
        "call writefile([len(valid), expand('%'), line('.'), col('.')], 'opened')",
        "qall!",
    ]
    (tmp_path / "try.vim").write_text("\n".join(script))
    call("vim", "-N", "-u", "NONE", "-i", "NONE", "-n", "-es", "-S", "try.vim", cwd=tmp_path)
    opened = (tmp_path / "opened").read_text().splitlines()
    assert opened == ["1", "my project/CMakeLists.txt", str(FIRST_LINE), "3"]


def test_what_was_not_checked_goes_to_stderr(project):
    done = project().buildguard("lint", "--format", "concise", "size.txt", ok=(0,))
    assert done.stdout == ""
    assert "Not checked: size.txt" in done.stderr


def finding_at(path, message="message"):
    return Finding("rule", Category.WASTE, Severity.ERROR, message, Place(path, 1))


def test_no_text_of_the_users_breaks_the_line():
    odd = "a\nb\rc\td\x1be\x85f\u2028g"
    text = render(Report("lint", "/p", [finding_at(f"/p/{odd}", odd)]), "concise", View("/p"))
    assert text.removesuffix("\n").isprintable()


@pytest.mark.parametrize(
    ("allowance", "notes", "severities"),
    [(None, False, ["error"]), (1, False, []), (1, True, ["note"])],
)
def test_a_cause_whose_finding_is_silenced_has_a_line(allowance, notes, severities):
    steps = [Step(StepKind.COMPILE, "app", "a.o", None, True)]
    cause = Cause(CauseKind.SAME_BYTES, Place("/p/a", 7), files=["a.h"], steps=steps)
    cause.finding = finding_at("/p/b")
    report = Report(
        "audit", "/p", scenarios=[Scenario("noop", steps, [cause], allowance=allowance)]
    )
    message = "this line rewrites a.h with the same bytes; measured: 1 compile"
    lines = render(report, "concise", View("/p/sub", notes)).splitlines()
    assert lines == [f"../a:7:1: {severity}: {message} [rule]" for severity in severities]
