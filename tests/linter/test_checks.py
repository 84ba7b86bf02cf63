"""Every case in lint_cases/ is linted, and real builds show that its marks tell the truth.

Building them all takes minutes, so a plain run builds a sample. Set BUILD_ALL_CASES=1 after
adding or changing one.
"""

import os
import re
import time

import pytest
from lint_support import findings, loud, read_cases
from support import NINJA, call

from buildguard.config import catalog

CASES = list(read_cases())
each_case = pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
BUILDABLE = [case for case in CASES if case.remark != "not built"]
BUILT = BUILDABLE if os.environ.get("BUILD_ALL_CASES") else BUILDABLE[::10]


def categories(expected):
    return {catalog.rule(rule).category for rule, _, _ in expected}


@each_case
def test_linter_reports_the_marked_lines_and_no_others(project, case):
    made = project(files=case.files)
    expected = case.expected(made.source)
    # A wasteful case need not take care to be free of missed rebuilds too.
    assert loud(made.source, "waste" if categories(expected) == {"waste"} else None) == expected


def steps(made):
    """How many steps a build takes, other than the custom targets that always run."""
    log = call("ninja", cwd=made.binary).stdout
    return len(re.findall(r"Building \w+ object|Linking|Generating|Re-running CMake", log))


@pytest.mark.parametrize("case", BUILT, ids=[case.name for case in BUILT])
def test_real_builds_agree_with_the_marks(project, case):
    made = project(files=case.files)
    text = "".join(case.files.values())
    expected = case.expected(made.source)
    uses_git = "git" in text.lower()
    if uses_git:
        made.commit()
    made.configure(NINJA, "-DCMAKE_C_COMPILER_FORCED=ON")
    steps(made)
    if case.remark.startswith("edit "):
        name = case.remark.removeprefix("edit ")
        time.sleep(0.02)
        (made.source / name).write_text(made.read(name).replace("8", "9"))
        steps(made)
        assert made.output() == ("8" if expected else "9")
        return
    if uses_git and "GIT_REPOSITORY" not in text:
        made.commit()
    time.sleep(1.1 if re.search(r"TIMESTAMP|date |\((COPY|INSTALL) ", text) else 0.02)
    if all(rule != "reconfigure-loop" for rule, _, _ in expected):
        call("cmake", ".", cwd=made.binary)
    if any(rule == "overwritten-output" for rule, _, _ in expected):
        steps(made)
        assert made.output() != "8"
    else:
        # The one source that shows the commit, and the link.
        needed = 2 if "version.c" in text else 0
        assert (steps(made) > needed or steps(made) > 0) == bool(expected)


def test_a_script_that_names_the_cache_is_not_taken_to_renew_it(project):
    code = (
        "add_custom_target(dist ALL COMMAND python3 ${CMAKE_SOURCE_DIR}/copy.py"
        " ${CMAKE_BINARY_DIR}/CMakeCache.txt ${CMAKE_BINARY_DIR}/dist)"
    )
    made = project(code, {"copy.py": "import shutil, sys\nshutil.copy(*sys.argv[1:])\n"})
    assert "reconfigure-loop" not in {finding.rule for finding in findings(made.source)}
