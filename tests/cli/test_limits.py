"""Input past the limits is refused or reported as partly analysed. It is never called clean."""

import pytest
from lint_support import spelled_out
from support import CLEAN, WASTEFUL

from buildguard.commands.lint_report import gaps_in
from buildguard.common import limits, paths
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import survey

MEGABYTE = 1 << 20
DOUBLED = 'set(a "x;")\nforeach(i RANGE 17)\nset(a "${a}${a}")\nendforeach()\n'
PARTIAL = {
    "recursion": ("function(f)\nf()\nendfunction()\nf()", "recursion is deeper"),
    "forking recursion": ("macro(f)\nf()\nf()\nendmacro()\nf()", "limit on evaluation work"),
    "self-inclusion": ("include(${CMAKE_CURRENT_LIST_FILE})", "includes itself"),
    "endless loop": ("while(TRUE)\nendwhile()", "rounds of this loop"),
    "long range": ("foreach(i RANGE 99999999999)\nendforeach()", "rounds of this loop"),
    "nested loops": (
        "foreach(i RANGE 999)\n" * 4 + "set(a ${i})\n" + "endforeach()\n" * 4,
        "limit on evaluation work",
    ),
    "writes in nested loops": (
        "foreach(i RANGE 999)\nforeach(j RANGE 999)\nfile(APPEND $B/${i}.h ${j})\n"
        "endforeach()\nendforeach()",
        "limit on evaluation work",
    ),
    **{
        f"{name} in nested loops": (
            f"foreach(i RANGE 999)\nforeach(j RANGE 999)\n{body}\n" + "endforeach()\n" * 2,
            "limit",
        )
        for name, body in {
            "targets": "add_library(t${i}_${j} main.c)",
            "processes": "execute_process(COMMAND tool -o $B/${i}/${j})",
            "growing flags": 'set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} x" CACHE STRING "" FORCE)',
        }.items()
    },
    "doubling string": (
        'set(a x)\nforeach(i RANGE 99)\nset(a "${a}${a}")\nendforeach()',
        "a value grew",
    ),
    "doubling list": (
        "set(a x)\nforeach(i RANGE 99)\nlist(APPEND a ${a})\nendforeach()",
        "a value grew",
    ),
    "many long arguments": (DOUBLED + "set(b" + " ${a}" * 5000 + ")", "a value grew"),
    "long repeat": ("string(REPEAT x 99999999999 a)", "a value grew"),
}
REFUSED = {
    "nested blocks": ("if(a)\n" * 5000 + "endif()\n" * 5000, "nested deeper"),
    "unclosed quote": ('set(a "' + "x" * MEGABYTE, "never closed"),
    "quotes": ("set(a " + '"' * (MEGABYTE + 1), "never closed"),
    "brackets": ("set(a " + "[=[ " * (MEGABYTE // 4), "never closed"),
    "bracket comments": ("#[[" * (MEGABYTE // 3), "never closed"),
    "parentheses": ("set(a " + "(" * MEGABYTE, "no closing parenthesis"),
    "large file": ("#" * (limits.FILE_BYTES + 1), "larger than the limit"),
}
SURVIVED = {
    "nested references": "set(a " + "${" * 5000 + "b" + "}" * 5000 + ")",
    "nested parentheses": "if(" + "(" * 900 + "a" + ")" * 900 + ")\nendif()",
    "nested expressions": "add_library(b " + "$<1:" * 5000 + "b.c" + ">" * 5000 + ")",
    "long chain of arms": "if(a0)\n"
    + "".join(f"elseif(a{n})\nset(b {n})\n" for n in range(3000))
    + "endif()",
    "exploding choices": "".join(
        f'if(c{n})\nset(a "${{a}}{n}${{a}}")\nendif()\n' for n in range(60)
    )
    + "file(TOUCH ${a})",
    "backtracking pattern": 'string(REGEX MATCH "(a+)+$" b "' + "a" * 60 + '!")',
    "long option": "execute_process(COMMAND tool --" + "a_" * 60 + "! x)",
    "backtracking glob": "file(GLOB a " + "*a" * 30 + ")",
    "long shell line": 'execute_process(COMMAND sh -c "' + "a 'b " * 20_000 + '")',
    "large number": "math(EXPR a 9**9**9)\nif(" + "9" * 9000 + " EQUAL 1)\nendif()",
    "evaluation of itself": 'set(a [[cmake_language(EVAL CODE "${a}")]])\n'
    'cmake_language(EVAL CODE "${a}")',
    "commands that need each other": "add_custom_command(OUTPUT a.c COMMAND cp b.c a.c DEPENDS "
    "$B/b.c)\n"
    "add_custom_command(OUTPUT b.c COMMAND cp a.c b.c DEPENDS $B/a.c)\n"
    "target_sources(app PRIVATE a.c)",
    "long chain of copies": "".join(
        f"file(COPY $B/{n}/a.h DESTINATION {n + 1})\n" for n in range(3000)
    )
    + "file(WRITE $B/0/a.h x)",
}


def lint(project, code):
    made = project(WASTEFUL + "include(Odd.cmake)\n", {"Odd.cmake": spelled_out(code)})
    found = survey(paths.real(made.source))
    findings = {item.finding.rule: item.finding for item in reversed(diagnose(found)[0])}
    assert "unconditional-write" in findings
    return findings, " ".join(gaps_in(found))


@pytest.mark.parametrize(("code", "gap"), PARTIAL.values(), ids=PARTIAL)
def test_says_that_the_analysis_is_partial(project, monkeypatch, code, gap):
    monkeypatch.setattr(limits, "WORK", limits.WORK // 10)  # the same path, in a tenth of the time
    assert gap in lint(project, code)[1]


@pytest.mark.parametrize(("code", "message"), REFUSED.values(), ids=REFUSED)
def test_refuses_the_file_and_analyses_the_rest(project, code, message):
    assert message in lint(project, code)[0]["syntax-error"].message


@pytest.mark.parametrize("code", SURVIVED.values(), ids=SURVIVED)
def test_survives(project, code):
    assert "syntax-error" not in lint(project, code)[0]


def test_the_report_shows_that_it_is_partial(project):
    assert (
        "rounds of this loop"
        in project(CLEAN + "while(TRUE)\nendwhile()\n").buildguard("lint", ok=(0, 1, 2)).stdout
    )


def test_refuses_aliases_that_explode(project):
    levels = "".join(f"  - &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    made = project(CLEAN, {".buildguard.yaml": f"exclude:\n  - &a0 [x]\n{levels}"})
    assert ".buildguard.yaml" in made.buildguard("lint", ok=(2,)).stderr
